"""Preranked gene set enrichment (Subramanian et al. 2005), against shuffled gene labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oncoweave.stats.arrays import Floats, Ints, divide
from oncoweave.stats.inference.multiple_testing import benjamini_hochberg
from oncoweave.stats.inference.resampling import permutation_p
from oncoweave.stats.jit import leaf_kernel

_PLACES_AT_ONCE = 2**18


@dataclass(frozen=True)
class Enrichment:
    """One entry for each set. `leading_edge` indexes the statistic, most extreme first."""

    es: Floats
    nes: Floats
    p: Floats
    q: Floats
    family_wise_p: Floats
    pooled_p: Floats
    """The p-value of NES among the shuffles of all the sets, which is finer than a set's own shuffles allow."""
    leading_edge: list[Ints]


def gsea(statistic: Floats, sets: Sequence[Ints], rng: np.random.Generator, *, permutations: int = 2000) -> Enrichment:
    """Test each set (distinct indices into `statistic`, not all of them). Ties keep their input order.

    Each shuffle is applied to all sets at once, so the family-wise p allows for their overlap.
    """
    order = np.argsort(-statistic, kind="stable")
    weight = np.abs(statistic[order])
    place, bounds = np.argsort(order), np.cumsum([0, *map(len, sets)])
    positions = np.concatenate([np.sort(place[members]) for members in sets])
    es, peaks = _scores(weight, positions, bounds)
    null = _shuffled_scores(weight, sets, permutations, rng)
    up, down = null >= 0, null <= 0
    up_mean = divide((null * up).sum(axis=0), up.sum(axis=0))
    down_mean = divide(-(null * down).sum(axis=0), down.sum(axis=0))
    nes = divide(es, np.where(es >= 0, up_mean, down_mean))
    as_extreme = np.where(es >= 0, null >= es, null <= es).sum(axis=0)
    p = np.minimum(permutation_p(as_extreme, np.where(es >= 0, up, down).sum(axis=0)), 1)
    null_nes = np.nan_to_num(divide(np.abs(null), np.where(up, up_mean, down_mean)))
    largest = null_nes.max(axis=1)
    pooled_p = np.where(es >= 0, _tail_p(nes, null_nes[up]), _tail_p(-nes, null_nes[down]))
    family_wise = permutation_p((largest[:, None] >= np.abs(nes)).sum(axis=0), permutations)
    edges: list[Ints] = [
        order[positions[start : peak + 1] if score >= 0 else positions[peak:stop][::-1]]
        for score, peak, start, stop in zip(es, peaks, bounds[:-1], bounds[1:], strict=True)
    ]
    # Its floor is lower than that of p, which counts only the shuffles of one sign.
    family_wise = np.where(np.isnan(nes), np.nan, np.maximum(family_wise, p))
    return Enrichment(es, nes, p, benjamini_hochberg(p), family_wise, pooled_p, edges)


def _shuffled_scores(weight: Floats, sets: Sequence[Ints], permutations: int, rng: np.random.Generator) -> Floats:
    """Return shuffles by sets. Only the genes that are in some set need a place, and sets of one size go together."""
    genes, sizes = np.unique(np.concatenate(sets)), np.array([len(members) for members in sets])
    groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
    members = [np.searchsorted(genes, np.array([sets[number] for number in group.tolist()])) for group in groups]
    null, at_once = np.empty((permutations, len(sets))), max(_PLACES_AT_ONCE // len(genes), 1)
    for start in range(0, permutations, at_once):
        shuffles = null[start : start + at_once]
        places = random_sets(len(weight), len(genes), len(shuffles), rng)
        for group, own in zip(groups, members, strict=True):
            scores = scores_at(weight, places.take(own, axis=1).reshape(-1, own.shape[1]))
            shuffles[:, group] = scores.reshape(len(shuffles), len(group))
    return null


def _tail_p(observed: Floats, null: Floats) -> Floats:
    as_extreme = len(null) - np.searchsorted(np.sort(null), observed)
    return np.where(np.isnan(observed), np.nan, permutation_p(as_extreme, len(null)))


def scores_at(weight: Floats, places: Sequence[Ints] | Ints) -> Floats:
    """The enrichment score of each set of places in a ranking that has these weights."""
    if isinstance(places, np.ndarray):
        positions, bounds = np.sort(places).ravel(), np.arange(len(places) + 1) * places.shape[1]
    else:
        positions, bounds = np.concatenate([np.sort(one) for one in places]), np.cumsum([0, *map(len, places)])
    return _scores(np.ascontiguousarray(weight, dtype=np.float64), positions, bounds)[0]


def random_sets(items: int, size: int, count: int, rng: np.random.Generator) -> Ints:
    """`count` rows of `size` distinct numbers under `items`, each in random order."""
    drawn = np.empty((count, size), dtype=np.int32)
    _partial_shuffles(np.arange(items, dtype=np.int32), rng.random((count, size)), drawn)
    return drawn


@leaf_kernel
def _partial_shuffles(deck: Ints, uniforms: Floats, drawn: Ints) -> None:
    for row in range(len(uniforms)):
        for k in range(uniforms.shape[1]):
            # numba would test a signed index for being negative.
            other = np.uint64(k + int(uniforms[row, k] * (len(deck) - k)))
            deck[k], deck[other] = deck[other], deck[k]
            drawn[row, k] = deck[k]


def _scores(weight: Floats, positions: Ints, bounds: Ints) -> tuple[Floats, Ints]:
    """The running sum's furthest point from zero, and the member at which it falls."""
    scores, peaks = np.zeros(len(bounds) - 1), np.zeros(len(bounds) - 1, dtype=np.int64)
    _fill_scores(weight, positions.astype(np.int32, copy=False).view(np.uint32), bounds, scores, peaks)
    return scores, peaks


@leaf_kernel
def _fill_scores(weight: Floats, positions: Ints, bounds: Ints, scores: Floats, peaks: Ints) -> None:
    for number in range(len(scores)):
        start, stop = bounds[number], bounds[number + 1]
        places, total = positions[start:stop], 0.0
        for place in places:
            total += weight[place]
        miss = 1.0 / (len(weight) - (stop - start))
        hits, top, bottom, top_at, bottom_at = 0.0, -np.inf, np.inf, start, start
        for before, place in enumerate(places):
            misses = (place - before) * miss
            if hits - misses < bottom:
                bottom, bottom_at = hits - misses, start + before
            hits += weight[place] / total if total > 0 else 1.0 / (stop - start)
            if hits - misses > top:
                top, top_at = hits - misses, start + before
        if top > -bottom:
            scores[number], peaks[number] = top, top_at
        elif top < -bottom:
            scores[number], peaks[number] = bottom, bottom_at
        else:
            peaks[number] = start - 1
