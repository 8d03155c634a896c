"""Multivariable Cox regression."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from oncoweave.stats.arrays import Floats
from oncoweave.stats.inverse import invert
from oncoweave.stats.jit import kernel, summing_kernel
from oncoweave.stats.survival.outcome import RiskSets, Survival
from oncoweave.stats.survival.partial_likelihood import evaluate, information

_MAX_STEPS = 30
_SINGULAR = 1e-10
# A term whose last step moved the log hazard by a mean square above this has no finite estimate.
_UNSETTLED = 1e-8


@dataclass(frozen=True)
class Estimates:
    """Log hazard ratios with their standard errors; NaN where there is no finite estimate."""

    coefficient: Floats
    se: Floats

    @property
    def z(self) -> Floats:
        return self.coefficient / self.se

    @property
    def p(self) -> Floats:
        return np.asarray(2 * ndtr(-np.abs(self.z)))

    def hazard_ratios(self, per: Floats | float = 1.0) -> tuple[Floats, Floats, Floats]:
        """The hazard ratio for a change of `per`, and its 95% limits."""
        margin = ndtri(0.975) * self.se
        with np.errstate(over="ignore"):
            low, ratio, high = (np.exp((self.coefficient + side * margin) * per) for side in (-1, 0, 1))
        return ratio, low, high


@dataclass(frozen=True)
class CoxModel:
    estimates: Estimates
    coefficient: Floats
    """Where the search stopped, finite even for terms that have no estimate."""
    covariance: Floats
    log_likelihood: float


def fit_cox(x: Floats, outcome: Survival, *, ridge: float = 0.0, efron: bool = True) -> Estimates:
    """Fit `x` (terms x patients, no gaps), less `ridge / 2` times the sum of squared coefficients.

    A term is NaN if it is constant, repeats earlier terms, or has a likelihood with no maximum.
    """
    if not len(x) or not outcome.events:
        return Estimates(np.full(len(x), np.nan), np.full(len(x), np.nan))
    return fit_cox_model(x, outcome, ridge=ridge, efron=efron).estimates


def fit_cox_model(x: Floats, outcome: Survival, *, ridge: float = 0.0, efron: bool = True) -> CoxModel:
    """As `fit_cox`, with the covariance and the likelihood. It needs an event; `x` may have no terms."""
    sets = outcome.risk_sets
    if not len(x):
        none = np.empty(0)
        return CoxModel(Estimates(none, none), none, np.empty((0, 0)), evaluate(np.zeros(len(outcome)), sets, efron)[0])
    rows = np.ascontiguousarray(x.T[sets.order], dtype=np.float64)
    rows -= rows.mean(axis=0)
    squares, (beta, step) = np.einsum("ij,ij->j", rows, rows), np.zeros((2, len(x)))
    covariance, log_likelihood = _newton(rows, sets, float(ridge), efron, _SINGULAR * squares, beta, step)
    variances = covariance.diagonal()
    se = np.sqrt(np.where((variances > 0) & ~(step**2 * squares > _UNSETTLED * len(rows)), variances, np.nan))
    return CoxModel(Estimates(np.where(np.isnan(se), np.nan, beta), se), beta, covariance, log_likelihood)


def martingale_residuals(predictor: Floats, outcome: Survival) -> Floats:
    """Observed less expected events of each patient under a linear predictor, with Efron's ties."""
    sets = outcome.risk_sets
    residuals = np.empty(len(outcome))
    residuals[sets.order] = evaluate(predictor[sets.order] - predictor.mean(), sets, True)[2]
    return residuals


@summing_kernel
def _multiply(matrix: Floats, vector: Floats, product: Floats) -> None:
    """Each form of np.dot takes long to compile."""
    for i in range(len(matrix)):
        total = 0.0
        for j in range(len(vector)):
            total += matrix[i, j] * vector[j]
        product[i] = total


@kernel
def _newton(
    x: Floats, sets: RiskSets, ridge: float, efron: bool, floor: Floats, beta: Floats, step: Floats
) -> tuple[Floats, float]:
    """Move `beta` to the maximum, leaving its last `step`. Return its covariance and the log likelihood."""
    patients, terms = x.shape
    predictor, gradient = np.empty(patients), np.empty(terms)
    covariance: Floats = np.empty((terms, terms))
    best, penalty = -np.inf, 0.0
    for _ in range(_MAX_STEPS):
        _multiply(x, beta, predictor)
        log_likelihood, hazard, residual = evaluate(predictor, sets, efron)
        is_better = log_likelihood - penalty >= best - 1e-9
        if is_better:
            best = log_likelihood - penalty
            covariance = information(x, hazard, residual, sets, efron)
            for j in range(terms):
                covariance[j, j] += ridge
                gradient[j] = -ridge * beta[j]
            for i in range(patients):
                for j in range(terms):
                    gradient[j] += residual[i] * x[i, j]
            invert(covariance, floor)
            _multiply(covariance, gradient, step)
        gain = penalty = 0.0
        for j in range(terms):
            step[j] *= 1.0 if is_better else 0.5
            beta[j] += step[j] if is_better else -step[j]
            gain += step[j] * gradient[j]
            penalty += 0.5 * ridge * beta[j] * beta[j]
        if is_better and gain < 1e-14:
            break
    return covariance, best
