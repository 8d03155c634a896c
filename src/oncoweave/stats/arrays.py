"""Array types, and moments that pass over gaps without warnings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def divide(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """`top / bottom`, NaN where `bottom` is not positive."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), np.nan)
    np.divide(top, bottom, out=result, where=bottom > 0)
    return result


def row_moments(values: Floats) -> tuple[Floats, Floats]:
    """Mean and SD (n - 1) of each row's observed values. A constant row's SD is exactly 0."""
    values = np.ascontiguousarray(values)
    if not values.shape[1]:
        return np.full(len(values), np.nan), np.full(len(values), np.nan)
    seen = ~np.isnan(values)
    count = seen.sum(axis=1)
    first = values[np.arange(len(values)), seen.argmax(axis=1)]
    shifted = np.where(seen, values - first[:, None], 0.0)
    offset = divide(shifted.sum(axis=1), count)
    centred = np.where(seen, shifted - offset[:, None], 0.0)
    return first + offset, np.sqrt(divide((centred * centred).sum(axis=1), count - 1))


def standardise(values: Floats, mean: Floats, sd: Floats) -> Floats:
    """Rows as z-scores, with gaps and constant rows at 0."""
    scores = divide(values - mean[:, None], sd[:, None])
    scores[np.isnan(scores)] = 0.0
    return scores


def centre_within(values: Floats, groups: Ints) -> Floats:
    """Each row less its mean within each group of columns."""
    centred = np.empty_like(values)
    for group in np.unique(groups):
        members = groups == group
        centred[:, members] = values[:, members] - row_moments(values[:, members])[0][:, None]
    return centred
