"""Array types, and a division that gives gaps without warnings."""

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
