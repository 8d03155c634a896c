"""Normal scores from nine quantiles: as robust as ranks, and short enough to keep in a model."""

import numpy as np
from scipy.special import ndtri

from oncoweave.stats.arrays import Floats
from oncoweave.stats.jit import leaf_kernel

SHARES = np.array([0.025, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.975])
"""The share of the patients at or below each knot."""
KNOT_SCORES = ndtri(SHARES)


def knots_of(values: Floats) -> Floats:
    """Return each row's quantiles at `SHARES`, passing over gaps. A row with no values gets NaN.

    Where all nine are equal, as for a rare mutation, the outer two are the row's least and greatest values.
    """
    # Gaps sort last.
    ordered = np.sort(values, axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=1) - 1, 0)[:, None]
    places = last * SHARES
    below = np.take_along_axis(ordered, np.floor(places).astype(np.int64), axis=1)
    above = np.take_along_axis(ordered, np.ceil(places).astype(np.int64), axis=1)
    knots = below + (places % 1) * (above - below)

    all_equal = knots[:, 0] == knots[:, -1]
    knots[all_equal, 0] = ordered[all_equal, 0]
    knots[all_equal, -1] = ordered[all_equal, last[all_equal, 0]]
    return np.asarray(knots)


def normal_scores(values: Floats, knots: Floats) -> Floats:
    """Interpolate each row of `values` between its `knots`, which stand for `KNOT_SCORES`.

    A value beyond the outer knots gets their score, equal knots share the mean of theirs, and a gap gets 0.
    """
    heights = knot_scores(knots)
    widths = np.diff(knots, axis=1)
    slopes = np.divide(np.diff(heights, axis=1), widths, out=np.zeros_like(widths), where=widths > 0)
    rows = np.require(values, np.float64, ["C", "W"])
    scores = np.empty(rows.shape)
    _add_ramps(rows, np.nan_to_num(knots), heights[:, 0].copy(), slopes, scores)
    return scores


def knot_scores(knots: Floats) -> Floats:
    """Return the normal score of each knot. All are 0 in a row that is constant or has no values."""
    is_equal = knots[:, :, None] == knots[:, None, :]
    scores = (is_equal * KNOT_SCORES).sum(axis=2) / np.maximum(is_equal.sum(axis=2), 1)
    return np.where(knots[:, :1] < knots[:, -1:], scores, 0.0)


@leaf_kernel
def _add_ramps(values: Floats, knots: Floats, lowest: Floats, slopes: Floats, scores: Floats) -> None:
    """A broken line is a sum of ramps, one between each two knots. That needs no search, so it vectorises."""
    features, samples = values.shape
    for row in range(features):
        for i in range(samples):
            scores[row, i] = lowest[row]
        for k in range(slopes.shape[1]):
            start, stop, slope = knots[row, k], knots[row, k + 1], slopes[row, k]
            for i in range(samples):
                value = values[row, i]
                value = value if value > start else start
                value = value if value < stop else stop
                scores[row, i] += slope * (value - start)
        for i in range(samples):
            if values[row, i] != values[row, i]:
                scores[row, i] = 0.0
