"""Array types, a division that gives gaps without warnings, and a quick choice of columns."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Cell = TypeVar("Cell", bound=np.generic)


def divide(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """`top / bottom`, NaN where `bottom` is not positive."""
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), np.nan)
    np.divide(top, bottom, out=result, where=bottom > 0)
    return result


def columns_of(values: NDArray[Cell], columns: Ints) -> NDArray[Cell]:
    """Return these columns, which must be in range. If they are all, in order, that is `values` itself."""
    if np.array_equal(columns, np.arange(values.shape[1])):
        return values
    # This mode checks each position fastest.
    return values.take(columns, axis=1, mode="wrap")
