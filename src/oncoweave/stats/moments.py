"""Moments of rows, passing over gaps without warnings."""

import numpy as np

from oncoweave.stats.arrays import Floats, Ints
from oncoweave.stats.jit import inner_kernel, leaf_kernel, summing_kernel


def row_moments(values: Floats) -> tuple[Floats, Floats]:
    """Mean and SD (n - 1) of each row's observed values. A constant row's SD is exactly 0."""
    means, sds = np.full((2, len(values)), np.nan)
    _fill_moments(np.require(values, np.float64, ["C", "W"]), means, sds)
    return means, sds


@leaf_kernel
def _fill_moments(values: Floats, means: Floats, sds: Floats) -> None:
    for row in range(len(values)):
        origin = first_seen(values[row])
        count, total, _ = sums_about(values[row], origin)
        means[row] = origin + total / count
        sds[row] = np.sqrt(sums_about(values[row], means[row])[2] / (count - 1)) if count > 1 else np.nan


@inner_kernel
def first_seen(values: Floats) -> float:
    """The first value that is no gap. Measuring from it makes a constant row exactly 0."""
    for value in values:
        if value == value:
            return float(value)
    return np.nan


@summing_kernel
def sums_about(values: Floats, origin: float) -> tuple[float, float, float]:
    """The number of values that are no gap, and the sums of their distances and squared distances from `origin`."""
    count = total = squares = 0.0
    for i in range(len(values)):
        distance = values[i] - origin
        seen = distance == distance
        distance = distance if seen else 0.0
        count += 1.0 if seen else 0.0
        total += distance
        squares += distance * distance
    return count, total, squares


def standardise(values: Floats, mean: Floats, sd: Floats) -> Floats:
    """Rows as z-scores, with gaps and constant rows at 0."""
    scores: Floats = (values - mean[:, None]).astype(np.float64, copy=False)
    scores /= np.where(sd > 0, sd, np.nan)[:, None]
    scores[np.isnan(scores)] = 0.0
    return scores


def centre_within(values: Floats, groups: Ints) -> Floats:
    """Each row less its mean within each group of columns."""
    if not len(groups) or groups.min() == groups.max():
        return np.asarray(values - row_moments(values)[0][:, None])
    labels, numbers = np.unique(groups, return_inverse=True)
    means = np.column_stack([row_moments(values.compress(groups == label, axis=1))[0] for label in labels])
    return np.asarray(values - means.take(numbers, axis=1))
