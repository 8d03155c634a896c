"""Linear models for each feature, with Smyth's (2004) moderated t.

`fit_linear` takes any block of features; `moderate` then shares information across all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, polygamma, stdtr

from oncoweave.stats.arrays import Floats, divide
from oncoweave.stats.moments import row_moments


@dataclass(frozen=True)
class LinearFits:
    """Coefficients (features x terms) and, for the last term, the SE at a residual variance of 1."""

    coefficients: Floats
    unscaled_se: Floats
    variance: Floats
    df: Floats
    mean: Floats

    @staticmethod
    def join(blocks: Sequence["LinearFits"]) -> "LinearFits":
        columns = zip(*(vars(block).values() for block in blocks), strict=True)
        return LinearFits(*(np.concatenate(column) for column in columns))


@dataclass(frozen=True)
class ModeratedTests:
    """Tests of the design's last term, and the prior on variances that they used."""

    effect: Floats
    se: Floats
    df: Floats
    t: Floats
    p: Floats
    prior_variance: float
    prior_df: float


def fit_linear(values: Floats, design: Floats, weights: Floats | None = None) -> LinearFits:
    """Least squares of each row of `values` on `design` (samples x terms). Gaps are left out.

    Where gaps leave the last term undetermined, it is NaN.
    """
    seen = ~np.isnan(values)
    observed = values if seen.all() else np.where(seen, values, 0.0)
    weight = seen if weights is None else np.where(seen, weights, 0.0)
    samples, terms = design.shape
    products = (design[:, :, None] * design[:, None, :]).reshape(samples, -1)
    # Rows without weights or gaps have the same normal equations, which are solved once.
    alike = seen.all(axis=1) & (weights is None)
    stand_in = np.where(alike, np.argmax(alike) if alike.any() else 0, np.arange(len(values)))
    distinct, own_equations = np.unique(stand_in, return_inverse=True)
    normal = (weight[distinct] @ products).reshape(-1, terms, terms)
    strengths, directions = np.linalg.eigh(normal)
    kept = strengths > 1e-12 * strengths[:, -1:]
    inverse = (directions * (kept / np.where(kept, strengths, 1.0))[:, None, :]) @ directions.mT
    undetermined = ((directions[:, -1, :] ** 2 * ~kept).sum(axis=1) > 1e-8)[own_equations]
    inverse, rank = inverse[own_equations], kept.sum(axis=1)[own_equations]
    weighted = observed if weights is None else weight * observed
    coefficients = (inverse @ (weighted @ design)[:, :, None])[:, :, 0]
    residuals = coefficients @ design.T
    residuals -= observed
    df = (seen.sum(axis=1) - rank).astype(np.float64)
    coefficients[undetermined, -1] = np.nan
    variance = divide(np.einsum("ij,ij->i", weight * residuals, residuals), df)
    unscaled_se = np.where(undetermined, np.nan, np.sqrt(inverse[:, -1, -1]))
    return LinearFits(coefficients, unscaled_se, variance, df, row_moments(values)[0])


def moderate(fits: LinearFits) -> ModeratedTests:
    """Shrink each variance towards a prior fitted to them all, and test the last term."""
    informative = fits.df > 0
    prior_variance, prior_df = _fit_prior(fits.variance[informative], fits.df[informative])
    effect = fits.coefficients[:, -1]
    se = fits.unscaled_se * np.sqrt(shrunk_variance(fits.variance, fits.df, prior_variance, prior_df))
    t = divide(effect, se)
    df = np.minimum(fits.df + prior_df, fits.df.sum())
    return ModeratedTests(effect, se, df, t, np.asarray(2 * stdtr(df, -np.abs(t))), prior_variance, prior_df)


def shrunk_variance(variance: Floats, df: Floats, prior_variance: float, prior_df: float) -> Floats:
    """Return the mean of each variance and the prior's, weighted by their degrees of freedom."""
    if np.isinf(prior_df):
        return np.full(variance.shape, prior_variance)
    own = np.where(df > 0, df * variance, 0.0)
    return divide(prior_df * prior_variance + own, prior_df + df)


def _fit_prior(variance: Floats, df: Floats) -> tuple[float, float]:
    """Match the first two moments of the log variances to a scaled F distribution."""
    if len(variance) < 2:
        return 0.0, 0.0
    # A constant feature has no log variance; limma floors it in the same way.
    variance = np.maximum(variance, 1e-5 * (np.median(variance) or 1.0))
    logs = np.log(variance) - digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - polygamma(1, df / 2).mean()
    if excess <= 1e-12:
        return float(variance.mean()), np.inf
    half_df = _inverse_trigamma(excess)
    return float(np.exp(logs.mean() + digamma(half_df) - np.log(half_df))), float(2 * half_df)


def _inverse_trigamma(value: float) -> float:
    """Solve by Newton's method on the reciprocal, which is convex and nearly a line (Smyth 2004, appendix)."""
    # scipy's root finders take longer to import than a whole comparison to fit.
    root = 0.5 + 1 / value
    while True:
        trigamma = polygamma(1, root)
        step = trigamma * (1 - trigamma / value) / polygamma(2, root)
        root += step
        if not -step > 1e-12 * root:
            return float(root)
