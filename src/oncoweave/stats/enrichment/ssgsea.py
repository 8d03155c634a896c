"""Single-sample gene set enrichment (Barbie et al. 2009)."""

from collections.abc import Sequence

import numpy as np

from oncoweave.stats.arrays import Floats, Ints
from oncoweave.stats.jit import leaf_kernel
from oncoweave.stats.ordering import ascending_order


def ssgsea(values: Floats, sets: Sequence[Ints], *, round_ranks: bool = True) -> Floats:
    """Scores (sets x samples) of `values` (genes x samples), not rescaled across samples.

    As in GSVA 1.46, a gene's weight is the fourth root of its mean rank rounded down, and genes that then
    tie are walked in row order. A sample's gaps are left out of its ranking. ESTIMATE does not round.
    """
    members, bounds = np.concatenate(sets), np.cumsum([0, *map(len, sets)])
    # Ranks are held doubled, so that a tie's mean rank is a whole number.
    ranks = np.arange(2 * len(values) + 1) / 2
    roots = (np.floor(ranks) if round_ranks else ranks) ** 0.25
    samples = np.require(values.T, np.float64, ["C", "W"])
    scores = np.full((len(samples), len(sets)), np.nan)
    for row, own in zip(samples, scores, strict=True):
        rank, height, next_height = np.zeros((3, len(ranks)), dtype=np.int32)
        _score(row, ascending_order(row), roots, members, bounds, rank, height, next_height, own)
    return scores.T


@leaf_kernel
def _score(
    values: Floats,
    ascending: Ints,
    roots: Floats,
    members: Ints,
    bounds: Ints,
    rank: Ints,
    height: Ints,
    next_height: Ints,
    scores: Floats,
) -> None:
    """The running sum's total is the set's weighted mean height less the other genes' mean height."""
    genes = len(values)
    while genes and np.isnan(values[ascending[genes - 1]]):
        genes -= 1
    start = 0
    for stop in range(1, genes + 1):
        if stop == genes or values[ascending[stop]] != values[ascending[start]]:
            shared = start + 1 + stop
            for place in range(start, stop):
                rank[ascending[place]] = shared
            next_height[shared] = stop
            start = stop
    for gene in range(len(values)):
        if rank[gene]:
            height[gene] = next_height[rank[gene]]
            next_height[rank[gene]] -= 1
    for number in range(len(scores)):
        size, weight, weighted, plain = 0, 0.0, 0.0, 0.0
        for member in range(bounds[number], bounds[number + 1]):
            gene = members[member]
            size += 1 if rank[gene] else 0
            weight += roots[rank[gene]]
            weighted += roots[rank[gene]] * height[gene]
            plain += height[gene]
        if 0 < size < genes:
            scores[number] = weighted / weight - (genes * (genes + 1) / 2 - plain) / (genes - size)
