"""Spearman's correlation of many profiles with one vector of weights, dense or sparse."""

from typing import Any

import numpy as np

from oncoweave.stats.arrays import Floats, Ints
from oncoweave.stats.inference.rank_tests import average_ranks
from oncoweave.stats.jit import leaf_kernel
from oncoweave.stats.ordering import ascending_order


def unit_ranks(weights: Floats) -> Floats:
    """Ranks, centred and scaled to a length of 1; zeros if all tie."""
    centred = average_ranks(weights)[0] - (len(weights) + 1) / 2
    return np.asarray(centred / (np.linalg.norm(centred) or 1.0))


def rank_scores(values: Floats, weights: Floats) -> Floats:
    """One score for each column of `values` (features x samples). A gap leaves both rankings."""
    ranks, scores = unit_ranks(weights), np.full(values.shape[1], np.nan)
    for sample, profile in enumerate(np.require(values.T, np.float64, ["C", "W"])):
        gaps = np.isnan(profile)
        if not gaps.any():
            scores[sample] = _correlate(profile, ascending_order(profile), ranks, 0)
        elif not gaps.all():
            seen = profile[~gaps]
            scores[sample] = _correlate(seen, ascending_order(seen), unit_ranks(weights[~gaps]), 0)
    return scores


def sparse_rank_scores(rows: Any, weights: Floats) -> Floats:
    """One score for each row of a CSR matrix whose stored values are all above zero."""
    ranks, scores = unit_ranks(weights), np.empty(rows.shape[0])
    data = rows.data.astype(np.float64)
    for row, (start, stop) in enumerate(zip(rows.indptr[:-1].tolist(), rows.indptr[1:].tolist(), strict=True)):
        stored = data[start:stop]
        zeros = len(weights) - len(stored)
        scores[row] = _correlate(stored, np.argsort(stored), ranks[rows.indices[start:stop]], zeros)
    return scores


@leaf_kernel
def _correlate(values: Floats, ascending: Ints, ranks: Floats, zeros: int) -> float:
    """`zeros` more values tie below these. `ranks` sum to 0 over all, so ranks can be counted from that tie's."""
    product, ties, partner, start = 0.0, float(zeros) * zeros * zeros - zeros, 0.0, 0
    for stop in range(1, len(values) + 1):
        partner += ranks[ascending[stop - 1]]
        if stop == len(values) or values[ascending[stop]] != values[ascending[start]]:
            run = float(stop - start)
            product += partner * (zeros + start + stop) / 2
            ties += run * run * run - run
            partner, start = 0.0, stop
    count = float(len(values) + zeros)
    squares = (count * count * count - count - ties) / 12
    return product / np.sqrt(squares) if squares > 0 else np.nan
