"""P-values from a few null draws of many statistics."""

import numpy as np

from oncoweave.stats.arrays import Floats, divide
from oncoweave.stats.inference.resampling import permutation_p
from oncoweave.stats.moments import row_moments

FEWEST_DRAWS = 10
_BUNCHING = 10


def pooled_null_p(observed: Floats, null: Floats, overlap: float = 0) -> Floats:
    """Upper-tail p of each statistic, given its row of null draws, in which NaN is passed over.

    The statistic is studentised by its draws, and each draw by the others. All rows' draws then form one
    reference, which reaches the small p-values that an FDR needs. One column's extremes come in bunches, so p
    is at least a tenth of any single column's tail: a list at an FDR of 5% is then twice as long as any null one.
    Draws that share an `overlap` of their material resemble each other more than they do the statistic.
    """
    count = np.count_nonzero(~np.isnan(null), axis=1)
    mean, sd = row_moments(null)
    usable = ~np.isnan(observed) & (count >= FEWEST_DRAWS) & (sd > 1e-12)
    size, mean, sd = count[usable], mean[usable], sd[usable]
    scores = (observed[usable] - mean) / (sd * np.sqrt((1 + overlap) / (1 - overlap) + 1 / size))
    inside, size = (null[usable] - mean[:, None]) / sd[:, None], size[:, None]
    left_out = inside * np.sqrt(divide(size * (size - 2), np.maximum((size - 1) ** 2 - size * inside**2, 1e-12)))
    columns = [np.sort(column[~np.isnan(column)]) for column in left_out.T]
    # A search is several times as fast for values that come in order.
    order = np.argsort(scores)
    beyond = np.array([len(column) - np.searchsorted(column, scores[order]) for column in columns], ndmin=2)
    p = np.full(len(observed), np.nan)
    if usable.any():
        pooled = permutation_p(beyond.sum(axis=0), size.sum())
        p[np.flatnonzero(usable)[order]] = np.maximum(pooled, beyond.max(axis=0) / (_BUNCHING * len(scores)))
    return p
