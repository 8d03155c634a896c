"""Least squares for many responses at once, each with predictors of its own, from their inner products.

`rows` is responses by variables by patients, each free of the covariates and of length 1. An absent variable is zeros.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import fdtrc

from oncoweave.stats.arrays import Bools, Floats, Ints, divide
from oncoweave.stats.inverse import inverses

RIDGE = 1e-10
_MOST_INFLATION = 1e6


@dataclass(frozen=True)
class Gram:
    """Responses by variables by variables. Once it is made, nothing costs more with more patients."""

    products: Floats

    @classmethod
    def of(cls, rows: Floats) -> Self:
        products = np.empty((*rows.shape[:-1], rows.shape[-2]))
        if products.size:
            # For an array times its own transpose, numpy takes a routine that is three times as slow on so few rows.
            products[..., :-1, :] = rows[..., :-1, :] @ rows.swapaxes(-1, -2)
            products[..., -1, :-1] = products[..., :-1, -1]
            products[..., -1, -1] = np.vecdot(rows[..., -1, :], rows[..., -1, :])
        return cls(products)

    @cached_property
    def present(self) -> Bools:
        """Responses by variables."""
        return np.asarray(np.einsum("...ii->...i", self.products) > 0)

    @cached_property
    def solvable(self) -> Floats:
        """The products with 1 on the diagonal for absent variables, so that they can be solved for, as zero."""
        products = self.products.copy()
        np.einsum("...ii->...i", products)[~self.present] = 1
        return products

    def take(self, variables: Ints) -> Self:
        return type(self)(self.products.take(variables, axis=-1).take(variables, axis=-2))

    def without(self, absent: Bools) -> Self:
        """Make absent some of the first variables of each response."""
        if not absent.any():
            return self
        kept = np.ones(self.products.shape[:-1], dtype=bool)
        kept[..., : absent.shape[-1]] = ~absent
        return type(self)(self.products * kept[..., None] * kept[..., None, :])

    def collinear(self, count: int | None = None) -> Bools:
        """Say which of the first `count` variables the others of them reproduce."""
        products = self.solvable[..., :count, :count]
        inverse = inverses(products + RIDGE * np.eye(products.shape[-1]))
        return np.asarray(np.einsum("...ii->...i", inverse) > _MOST_INFLATION)

    def fit(self, used: Bools) -> tuple[Floats, Floats]:
        """Regress the last variable on those that are `used`. Return the coefficients and the residual squares."""
        chosen, coefficients = np.flatnonzero(used), np.zeros((len(self.products), len(used)))
        with_response = self.products[:, chosen, -1]
        slopes = np.einsum("gij,gj->gi", inverses(self.solvable[:, chosen[:, None], chosen]), with_response)
        coefficients[:, chosen] = slopes
        return coefficients, np.maximum(self.products[:, -1, -1] - np.sum(slopes * with_response, axis=1), 0)

    def drop_one_p(self, blocks: Ints, df: int) -> Floats:
        """Return responses by blocks: the F test of each block given all the other predictors. NaN if it is absent.

        `blocks` numbers the first variables, which are the predictors; -1 marks one that is not tested. Each further
        variable is a form of the response, and the largest of their p-values is given.
        """
        count = len(blocks)
        inverse, with_responses = inverses(self.solvable[:, :count, :count]), self.products[:, :count, count:]
        slopes, present = inverse @ with_responses, self.present[:, :count]
        squares = np.einsum("gii->gi", self.solvable)[:, count:]
        full = np.maximum(squares - np.sum(slopes * with_responses, axis=1), 1e-16)
        left, p = df - present.sum(axis=1), []
        for block in range(blocks.max() + 1):
            members = np.flatnonzero(blocks == block)
            own_slopes, terms = slopes[:, members], present[:, members].sum(axis=1)
            gain = np.sum(own_slopes * (inverses(inverse[:, members[:, None], members]) @ own_slopes), axis=1)
            p.append(fdtrc(terms, left, divide(np.maximum(gain / full, 0).min(axis=1) * left, terms)))
        return np.column_stack(p)


@dataclass(frozen=True)
class Adjusted:
    """Responses with their own predictors removed, against which shared predictors can be tried."""

    basis: Floats
    """Responses by predictors by patients, orthonormal but for absent rows."""
    residuals: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Adjusted":
        """The last of the rows is the response."""
        basis = np.linalg.inv(np.linalg.cholesky(Gram.of(rows[:, :-1]).solvable)) @ rows[:, :-1]
        return cls(basis, rows[:, -1] - (rows[:, -1:] @ basis.swapaxes(1, 2) @ basis)[:, 0])

    @cached_property
    def _present(self) -> Bools:
        return np.asarray(self.basis.any(axis=2))

    def unexplained(self, df: int) -> Floats:
        """One less the adjusted R-squared."""
        return np.asarray(np.sum(self.residuals**2, axis=1) * df / (df - self._present.sum(axis=1)))

    def partial_correlations(self, shared: Floats) -> Floats:
        """Responses by `shared` rows of length 1; 0 where nothing is left of either."""
        # One product, since `shared` may be too large for the processor's cache.
        products = np.vstack([self.residuals, self.basis.swapaxes(0, 1)[self._present.T]]) @ shared.T
        inner, *overlaps = np.split(products, np.cumsum([len(self.basis), *self._present.sum(axis=0)[:-1]]))
        left = np.ones(inner.shape)
        for has_it, overlap in zip(self._present.T, overlaps, strict=True):
            left[slice(None) if has_it.all() else has_it] -= np.square(overlap, out=overlap)
        left *= np.sum(self.residuals**2, axis=1)[:, None]
        left[left <= 1e-12] = np.inf
        return np.asarray(inner / np.sqrt(left, out=left))

    def gains(self, blocks: Floats, df: int) -> Floats:
        """Responses by `blocks` (blocks by rows by patients): the adjusted R-squared that each one adds.

        Each block is made orthonormal, so that only a system as small as the own predictors is left to solve.
        """
        count, size, patients = blocks.shape
        gram = Gram.of(blocks)
        flat = (np.linalg.inv(np.linalg.cholesky(gram.solvable + RIDGE * np.eye(size))) @ blocks).reshape(-1, patients)
        overlap = np.zeros((self.basis.shape[1], len(self.basis), count * size))
        overlap.swapaxes(0, 1)[self._present] = self.basis[self._present] @ flat.T
        # The rows are the own predictors and then the residuals, each as far as it lies within each block.
        within = np.concatenate([overlap, [self.residuals @ flat.T]]).reshape(-1, len(self.basis), count, size)
        products = np.einsum("agbs,cgbs->acgb", within, within)
        for _ in range(self.basis.shape[1]):
            products = products[1:, 1:] + products[1:, :1] * (products[:1, 1:] / (1 - products[0, 0]))
        explained = products[0, 0]
        before, left = np.sum(self.residuals**2, axis=1)[:, None], df - self._present.sum(axis=1)[:, None]
        return np.asarray(df * (before / left - (before - explained) / (left - gram.present.sum(axis=1))))


def held_out_r2(rows: Floats, gram: Gram, residuals: Floats, covariates: Floats) -> Floats:
    """The share of the covariates' leave-one-out error that the predictors remove. The last row is the response."""
    base = 1 - np.sum(covariates**2, axis=0)
    own = np.einsum("gvp,gvp->gp", rows[:, :-1], inverses(gram.solvable[:, :-1, :-1]) @ rows[:, :-1])
    # A patient who is alone in a batch cannot be predicted from the others.
    counted = base - own > 1e-8
    errors = [
        np.sum((top / np.where(counted, bottom, np.inf)) ** 2, axis=1)
        for top, bottom in ((residuals, base - own), (rows[:, -1], base))
    ]
    return 1 - divide(*errors)
