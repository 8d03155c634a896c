"""Harrell's C-index."""

import numpy as np

from oncoweave.stats.arrays import Floats, Ints
from oncoweave.stats.inference.resampling import Interval, permutation_p
from oncoweave.stats.jit import inner_kernel, leaf_kernel
from oncoweave.stats.survival.outcome import RiskSets, Survival


def c_index(risk: Floats, outcome: Survival) -> float:
    """The share of comparable pairs in which the patient with the higher risk has the earlier event.

    A pair is comparable if both are in one stratum and one has an event while the other is still followed.
    Two events at one time are not; equal risks count a half. NaN if there is no such pair.
    """
    sets = outcome.risk_sets
    ordered = risk[sets.order]
    tree = np.empty(len(ordered) + 1, dtype=np.int64)
    agreeing, pairs = _count_pairs(np.searchsorted(np.sort(ordered), ordered) + 1, sets, tree)
    return agreeing / pairs if pairs else np.nan


def bootstrap_c_index(risk: Floats, outcome: Survival, rng: np.random.Generator, draws: int = 1000) -> Interval:
    """The C-index of a fixed score, with a percentile interval from resampling patients."""
    samples = (rng.integers(len(risk), size=len(risk)) for _ in range(draws))
    values = np.array([c_index(risk[patients], outcome[patients]) for patients in samples])
    values = values[~np.isnan(values)]
    low, high = np.quantile(values, [0.025, 0.975]) if len(values) else (np.nan, np.nan)
    p = permutation_p(np.sum(values <= 0.5), len(values))
    return Interval(c_index(risk, outcome), float(low), float(high), float(p))


@inner_kernel
def _count_below(tree: Ints, rank: int) -> int:
    count, node = 0, rank - 1
    while node > 0:
        count += tree[node]
        node -= node & -node
    return count


@inner_kernel
def _insert(tree: Ints, ranks: Ints) -> None:
    for node in ranks:
        while node < len(tree):
            tree[node] += 1
            node += node & -node


@leaf_kernel
def _count_pairs(ranks: Ints, sets: RiskSets, tree: Ints) -> tuple[float, int]:
    """A Fenwick tree holds the ranks of those who outlast each event."""
    agreeing, pairs, stratum_start = 0.0, 0, 0
    for t in range(len(sets.stop)):
        if sets.opens[t]:
            for node in range(len(tree)):
                tree[node] = 0
            stratum_start = sets.first[t]
        _insert(tree, ranks[sets.first[t] : sets.first_event[t]])
        failing = ranks[sets.first_event[t] : sets.stop[t]]
        for rank in failing:
            agreeing += 0.5 * (_count_below(tree, rank) + _count_below(tree, rank + 1))
        pairs += len(failing) * (sets.first_event[t] - stratum_start)
        _insert(tree, failing)
    return agreeing, pairs
