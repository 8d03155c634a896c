"""Whether the features tell anything about the outcome that the clinic does not.

A gain in the C-index is a blunt test of that: a true effect must be large to move it beyond its interval.
"""

from functools import partial

import numpy as np
from scipy.linalg import orth

from oncoweave.engine.folds import random_stream, shuffled_within
from oncoweave.engine.runner import Matrix, Runner
from oncoweave.prepare.design import Design, indicators
from oncoweave.stats.arrays import Floats, Ints, divide
from oncoweave.stats.moments import row_moments, standardise
from oncoweave.stats.survival.cox import fit_cox, martingale_residuals
from oncoweave.stats.survival.outcome import Survival

PERMUTATIONS = 499
# Just enough to keep a level with no events finite.
_RIDGE = 0.1
_NOTHING_LEFT = 1e-9


def added_information_p(scores: Matrix, clinical: Design, outcome: Survival, seed: int, runner: Runner) -> float:
    """Return the permutation p that no feature goes with the clinical Cox model's martingale residuals.

    Each feature's partial correlation with them is squared. The sum finds many small effects and the maximum a few
    large ones, so the statistic is the smaller of their two p-values. Residuals are shuffled within strata.
    """
    terms = standardise(clinical.values, *row_moments(clinical.values))
    coefficients = np.nan_to_num(fit_cox(terms, outcome, ridge=_RIDGE).coefficient)
    residuals = martingale_residuals(coefficients @ terms, outcome)
    rng, patients = random_stream(seed, "added information"), np.arange(len(outcome))
    orders = [patients, *(shuffled_within(patients, outcome.strata, rng) for _ in range(PERMUTATIONS))]

    known = orth(np.column_stack([indicators(outcome.strata), terms.T]))
    task = partial(_sums_and_maxima, _unit_remainders(residuals[np.array(orders)], known), known)
    sums, maxima = np.zeros((2, len(orders)))
    for block_sums, block_maxima in runner.map_blocks(
        task, scores, "Testing what the features add to the clinical variables"
    ):
        sums += block_sums
        maxima = np.maximum(maxima, block_maxima)
    # A shuffle's rank is the count of those that are at least as large.
    ranks = [np.searchsorted(np.sort(row), row, side="right") for row in -np.array([sums, maxima]).round(9)]
    best_ranks = np.min(ranks, axis=0)
    return float(np.mean(best_ranks <= best_ranks[0]))


def _unit_remainders(rows: Floats, known: Floats) -> Floats:
    """Return what the orthonormal columns of `known` leave of each row, at a length of 1, or 0 if nothing is left."""
    remainders = rows - (rows @ known) @ known.T
    lengths = np.linalg.norm(remainders, axis=1, keepdims=True)
    return np.asarray(remainders * np.nan_to_num(divide(np.ones(1), np.where(lengths > _NOTHING_LEFT, lengths, 0))))


def _sums_and_maxima(residuals: Floats, known: Floats, values: Floats, _: Ints) -> tuple[Floats, Floats]:
    squares = residuals @ _unit_remainders(values, known).T
    np.square(squares, out=squares)
    return squares.sum(axis=1), squares.max(axis=1)
