"""Inverses of small matrices that are symmetric and positive, such as the inner products of a model's terms."""

import numpy as np

from oncoweave.stats.arrays import Floats
from oncoweave.stats.jit import inner_kernel, leaf_kernel


def inverses(matrices: Floats) -> Floats:
    """Invert each of a stack. For so few terms LAPACK's calls would cost several times the arithmetic."""
    inverted = np.array(matrices, dtype=np.float64, order="C")
    if inverted.size:
        _invert_each(inverted.reshape(-1, *inverted.shape[-2:]), np.zeros(inverted.shape[-1]))
    return inverted


@leaf_kernel
def _invert_each(matrices: Floats, floor: Floats) -> None:
    for number in range(len(matrices)):
        invert(matrices[number], floor)


@inner_kernel
def invert(matrix: Floats, floor: Floats) -> None:
    """Gauss-Jordan inverse, in place. A term whose pivot is not above its floor gets zeros."""
    terms = len(matrix)
    for k in range(terms):
        pivot = matrix[k, k]
        scale = 1.0 / pivot if pivot > floor[k] else 0.0
        matrix[k, k] = 1.0
        for j in range(terms):
            matrix[k, j] *= scale
        for i in range(terms):
            if i != k:
                factor = matrix[i, k]
                matrix[i, k] = 0.0
                for j in range(terms):
                    matrix[i, j] -= factor * matrix[k, j]
