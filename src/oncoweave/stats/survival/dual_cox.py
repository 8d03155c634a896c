"""Cox regression with a Gaussian prior on the patients' scores, for many training sets at once.

With `S` the prior covariance of the scores `f = S a`, it maximises `loglik(f) - a'S a / 2`, with Breslow's ties. For
`S = Z'Z / penalty` that is ridge regression on the rows of `Z`, at a cost that does not depend on their number.
Arrays are training sets by patients. The kernels' indices are unsigned, since numba tests others for being negative.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oncoweave.stats.arrays import Bools, Floats
from oncoweave.stats.jit import inner_kernel, leaf_kernel, summing_kernel, vector_exp
from oncoweave.stats.survival.outcome import RiskSets, Survival

_TOLERANCE = 1e-9
_MAX_STEPS = 500
_MAX_HALVINGS = 30
_ROUNDING = 1e-9
# Far below any hazard. It keeps 0 / 0 out where a training set has nobody at risk.
_TINY = 1e-300


@dataclass(frozen=True)
class DualFits:
    """The best fit to each training set."""

    dual: Floats
    """`a`, which is 0 outside the training set."""
    scores: Floats
    """`f`, for every patient."""
    expected: Floats
    """Each training patient's expected number of events."""
    objective: Floats


def fit_dual_cox(
    times_prior: Callable[[Floats], Floats], inside: Bools, outcome: Survival, tolerance: float = _TOLERANCE
) -> DualFits:
    """Fit each row of `inside`, which marks a training set, by conjugate gradients with `S` as the preconditioner.

    `times_prior` multiplies each row of an array by that set's `S`. No row depends on an outcome outside its set.
    """
    sets, inside = outcome.risk_sets, np.ascontiguousarray(inside)
    dual, scores, dual_way, score_way, last_ascent, gradient, hazards, expected = np.zeros((8, *inside.shape))
    objective, last_size = np.full(len(inside), -np.inf), np.full(len(inside), np.inf)
    state = (dual, scores, dual_way, score_way, gradient, hazards, expected, objective)
    jumps, no_ascent = np.empty(len(sets.stop)), np.zeros(len(inside))
    _advance(last_ascent, no_ascent, no_ascent > 0, *state, inside, outcome.event, sets, jumps)
    for _ in range(_MAX_STEPS):
        ascent = np.ascontiguousarray(times_prior(gradient))
        size = _dot(gradient, ascent)
        is_moving = size > tolerance
        if not is_moving.any():
            break
        # Polak and Ribiere's direction.
        carried = np.maximum(size - _dot(gradient, last_ascent), 0) / last_size
        _advance(ascent, carried, is_moving, *state, inside, outcome.event, sets, jumps)
        last_ascent, last_size = ascent, np.maximum(size, tolerance)
    return DualFits(dual.copy(), scores.copy(), expected.copy(), objective)


def _dot(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", left, right))


@summing_kernel
def _inner(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@leaf_kernel
def _advance(
    ascents: Floats,
    carried: Floats,
    is_moving: Bools,
    duals: Floats,
    all_scores: Floats,
    dual_ways: Floats,
    score_ways: Floats,
    gradients: Floats,
    all_hazards: Floats,
    all_expected: Floats,
    objectives: Floats,
    insides: Bools,
    event: Bools,
    sets: RiskSets,
    jumps: Floats,
) -> None:
    """Take one Newton step along each moving set's new direction. A set with no objective yet is only evaluated."""
    for row in range(len(duals)):
        dual, scores, dual_way, score_way = duals[row], all_scores[row], dual_ways[row], score_ways[row]
        gradient, hazards, expected, inside = gradients[row], all_hazards[row], all_expected[row], insides[row]
        step = 0.0
        if is_moving[row]:
            for i in range(len(dual)):
                dual_way[i] = gradient[i] + carried[row] * dual_way[i]
                score_way[i] = ascents[row, i] + carried[row] * score_way[i]
            curvature = _curvature(score_way, hazards, expected, inside, sets) + _inner(dual_way, score_way)
            step = _inner(gradient, score_way) / curvature
        elif objectives[row] > -np.inf:
            continue
        change, objective = step, -np.inf
        for _ in range(_MAX_HALVINGS):
            for i in range(len(dual)):
                dual[i] += change * dual_way[i]
                scores[i] += change * score_way[i]
            objective = _evaluate(scores, inside, sets, hazards, expected, jumps) - _inner(dual, scores) / 2
            if objective >= objectives[row] - _ROUNDING:
                break
            step /= 2
            change = -step
        objectives[row] = objective
        for i in range(len(dual)):
            gradient[i] = (inside[i] & event[i]) - expected[i] - dual[i]


@inner_kernel
def _evaluate(scores: Floats, inside: Bools, sets: RiskSets, hazards: Floats, expected: Floats, jumps: Floats) -> float:
    """Return the set's log likelihood, and fill in its patients' relative hazards and expected events."""
    order, first, first_event, stop, opens = sets
    for patient in range(len(scores)):
        hazards[patient] = vector_exp(scores[patient]) * inside[patient]
    likelihood, at_risk, product = 0.0, 0.0, 1.0
    for t in range(len(stop)):
        at_risk = 0.0 if opens[t] else at_risk
        for i in range(first[t], stop[t]):
            at_risk += hazards[np.uint64(order[np.uint64(i)])]
        events = 0.0
        for i in range(first_event[t], stop[t]):
            # A branch would often be mispredicted, and one log serves many events.
            counts = inside[order[i]]
            events += counts
            likelihood += scores[order[i]] * counts
            product *= at_risk * counts + (1 - counts)
            if not 1e-100 < product < 1e100:
                likelihood -= np.log(product)
                product = 1.0
        jumps[t] = events / (at_risk + _TINY)
    cumulative = 0.0
    for t in range(len(stop) - 1, -1, -1):
        cumulative += jumps[t]
        for i in range(first[t], stop[t]):
            member = np.uint64(order[np.uint64(i)])
            expected[member] = hazards[member] * cumulative
        cumulative = 0.0 if opens[t] else cumulative
    return float(likelihood - np.log(product))


@inner_kernel
def _curvature(way: Floats, hazards: Floats, expected: Floats, inside: Bools, sets: RiskSets) -> float:
    """Minus the log likelihood's second derivative along `way`: its variance in each event's risk set."""
    order, first, first_event, stop, opens = sets
    at_risk = weighted = total = 0.0
    for t in range(len(stop)):
        if opens[t]:
            at_risk = weighted = 0.0
        for i in range(first[t], stop[t]):
            patient = np.uint64(order[np.uint64(i)])
            at_risk += hazards[patient]
            weighted += hazards[patient] * way[patient]
            total += expected[patient] * way[patient] * way[patient]
        mean = weighted / (at_risk + _TINY)
        for i in range(first_event[t], stop[t]):
            total -= mean * mean * inside[order[i]]
    return total
