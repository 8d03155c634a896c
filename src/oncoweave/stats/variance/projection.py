"""Removing covariates by projection. Rows are variables and columns are patients."""

import numpy as np

from oncoweave.stats.arrays import Floats

_RANK_TOLERANCE = 1e-9


def unit_rows(values: Floats, before: Floats | None = None) -> Floats:
    """Rows of length 1. A row that is only the rounding error left of its row in `before` becomes zeros."""
    length = _lengths(values)
    floor = 0 if before is None else _RANK_TOLERANCE * _lengths(before)
    return np.asarray(values * np.divide(1, length, out=np.zeros_like(length), where=length > floor))


def _lengths(values: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...n,...n->...", values, values))[..., None])


def orthonormal_basis(terms: Floats) -> Floats:
    """Orthonormal rows that span `terms`; fewer of them if some terms are redundant."""
    _, sizes, rows = np.linalg.svd(unit_rows(terms), full_matrices=False)
    return np.asarray(rows[sizes > _RANK_TOLERANCE])


def residuals(values: Floats, basis: Floats) -> Floats:
    flat = values.reshape(-1, values.shape[-1])
    fitted = (flat @ basis.T) @ basis
    return np.asarray(np.subtract(flat, fitted, out=fitted).reshape(values.shape))


def unit_residuals(values: Floats, basis: Floats) -> Floats:
    """What the basis leaves of each row, at length 1; zeros if it leaves nothing."""
    return unit_rows(residuals(values, basis), values)
