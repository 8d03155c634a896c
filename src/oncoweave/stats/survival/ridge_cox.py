"""Ridge Cox regression with no tuning: fits at four penalties, averaged by how well each explains the outcomes.

The features enter through their kernel `K`, scaled to a mean diagonal of 1. The scores' prior covariance is `g K`, so
`g` is the prior variance of the log hazard. Arrays are training sets by patients.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import spotrf
from scipy.special import softmax

from oncoweave.stats.arrays import Bools, Floats, Ints
from oncoweave.stats.survival.dual_cox import DualFits, fit_dual_cox
from oncoweave.stats.survival.outcome import Survival

VARIANCES = (0.05, 0.2, 0.6, 2.0)
# The evidence costs the cube of the patients. It estimates `g`, which a sample of this many tells well enough.
MOST_FOR_EVIDENCE = 1500
_NEGLIGIBLE_SHARE = 0.01
# With a kernel in single precision, each patient's log hazard is fitted to about three decimals.
_SINGLE_TOLERANCE_A_PATIENT = 1e-7
_FEWEST_EXPECTED = 1e-12


@dataclass(frozen=True)
class Terms:
    """A few further terms beside the kernel, such as the clinic's."""

    values: Floats
    """Terms by patients, with no gaps."""
    variances: Floats
    """The prior variance of each coefficient, as training sets by terms. At 0 a term is left out."""

    def take(self, rows: Ints, patients: Ints) -> "Terms":
        return Terms(self.values[:, patients], self.variances[rows])

    def coefficients(self, dual: Floats) -> Floats:
        return np.asarray(dual @ self.values.T * self.variances)


@dataclass(frozen=True)
class RidgeFits:
    """The fit to each training set."""

    scores: Floats
    """The log relative hazard of every patient, in the training set or not."""
    loadings: Floats
    """The features' part of the scores is `loadings @ K`."""
    coefficients: Floats
    """Those of the further terms."""
    shares: Floats
    """The weight of each of `VARIANCES`."""


def fit_ridge_cox(kernel: Floats, inside: Bools, outcome: Survival, terms: Terms | None = None) -> RidgeFits:
    """Fit each row of `inside`, which marks a training set, and average over `VARIANCES` by their Laplace evidence."""
    rows, patients = np.arange(len(inside)), np.arange(len(outcome))
    terms = terms or Terms(np.zeros((0, len(patients))), np.zeros((len(rows), 0)))
    if len(patients) <= MOST_FOR_EVIDENCE:
        fits = [_fit(variance, kernel, terms, inside, outcome) for variance in VARIANCES]
        shares = softmax(_evidence(kernel, terms, fits), axis=1)
    else:
        sample = np.linspace(0, len(patients) - 1, MOST_FOR_EVIDENCE).astype(np.int64)
        sampled = np.ascontiguousarray(inside[:, sample])
        shares = fit_ridge_cox(
            kernel[np.ix_(sample, sample)], sampled, outcome[sample], terms.take(rows, sample)
        ).shares
        shares[shares < _NEGLIGIBLE_SHARE] = 0
        shares /= shares.sum(axis=1, keepdims=True)
        # A set that is emptied takes no steps.
        needed = [inside & (share > 0)[:, None] for share in shares.T]
        fits = [_fit(variance, kernel, terms, sets, outcome) for variance, sets in zip(VARIANCES, needed, strict=True)]

    duals = np.array([fit.dual for fit in fits])
    return RidgeFits(
        scores=np.einsum("sg,gsp->sp", shares, np.array([fit.scores for fit in fits])),
        loadings=np.einsum("sg,gsp->sp", shares * VARIANCES, duals),
        coefficients=terms.coefficients(np.einsum("sg,gsp->sp", shares, duals)),
        shares=shares,
    )


def fit_terms_alone(terms: Terms, inside: Bools, outcome: Survival) -> Floats:
    """Return each training set's ridge coefficients of the terms, with no kernel beside them."""
    fits = fit_dual_cox(lambda rows: terms.coefficients(rows) @ terms.values, inside, outcome)
    return terms.coefficients(fits.dual)


def _fit(variance: float, kernel: Floats, terms: Terms, inside: Bools, outcome: Survival) -> DualFits:
    is_used = inside.any(axis=1)
    used = slice(None) if is_used.all() else is_used

    def times_prior(rows: Floats) -> Floats:
        product = np.zeros(rows.shape)
        product[used] = (variance * rows[used]).astype(kernel.dtype, copy=False) @ kernel
        if len(terms.values):
            product += terms.coefficients(rows) @ terms.values
        return product

    if kernel.dtype == np.float32:
        return fit_dual_cox(times_prior, inside, outcome, _SINGLE_TOLERANCE_A_PATIENT * len(outcome))
    return fit_dual_cox(times_prior, inside, outcome)


def _evidence(kernel: Floats, terms: Terms, fits: list[DualFits]) -> Floats:
    """Return training sets by `VARIANCES`: Laplace's log marginal likelihood of each fit.

    With `S` the prior covariance and `W` the expected events as the Hessian's diagonal, that takes off half of
    `log det(I + W S) = log det(W) + log det(S + 1/W)`. The matrix is well enough conditioned for single precision.
    """
    evidence, single = np.transpose([fit.objective for fit in fits]), kernel.astype(np.float32, copy=False)
    for row in range(len(evidence)):
        at_risk = np.flatnonzero(fits[0].expected[row] > 0)
        among = single.take(at_risk, axis=0).take(at_risk, axis=1)
        scaled = (np.sqrt(terms.variances[row])[:, None] * terms.values[:, at_risk]).astype(np.float32)
        of_terms = np.dot(scaled.T, scaled.copy()) if len(scaled) else None
        for number, (variance, fit) in enumerate(zip(VARIANCES, fits, strict=True)):
            expected = np.maximum(fit.expected[row, at_risk], _FEWEST_EXPECTED)
            matrix = variance * among
            if of_terms is not None:
                matrix += of_terms
            np.einsum("ii->i", matrix)[:] += 1 / expected
            factor = spotrf(matrix.T, lower=True, clean=False, overwrite_a=True)[0]
            evidence[row, number] -= np.log(np.diagonal(factor) * np.sqrt(expected)).sum()
    return evidence
