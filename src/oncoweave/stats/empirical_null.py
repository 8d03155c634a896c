"""P-values from a few null draws of many statistics."""

import numpy as np

from oncoweave.stats.arrays import Floats, divide, row_moments

FEWEST_DRAWS = 10


def pooled_null_p(observed: Floats, null: Floats) -> Floats:
    """Upper-tail p of each statistic, given its row of null draws, in which NaN is passed over.

    The statistic is studentised by its draws, and each draw by the others. All rows' draws then form one
    reference, which reaches the small p-values that an FDR needs.
    """
    count = np.count_nonzero(~np.isnan(null), axis=1)
    mean, sd = row_moments(null)
    usable = ~np.isnan(observed) & (count >= FEWEST_DRAWS) & (sd > 1e-12)
    size, mean, sd = count[usable], mean[usable], sd[usable]
    scores = (observed[usable] - mean) / (sd * np.sqrt(1 + 1 / size))
    inside, size = (null[usable] - mean[:, None]) / sd[:, None], size[:, None]
    left_out = inside * np.sqrt(divide(size * (size - 2), np.maximum((size - 1) ** 2 - size * inside**2, 1e-12)))
    reference = np.sort(left_out[~np.isnan(left_out)])
    p = np.full(len(observed), np.nan)
    p[usable] = (1 + len(reference) - np.searchsorted(reference, scores)) / (1 + len(reference))
    return p
