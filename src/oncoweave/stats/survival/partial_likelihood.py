"""Cox's partial likelihood and its derivatives. Rows are patients, already in risk-set order."""

import numpy as np

from oncoweave.stats.arrays import Floats
from oncoweave.stats.jit import kernel, vector_exp
from oncoweave.stats.survival.outcome import RiskSets


@kernel
def evaluate(predictor: Floats, sets: RiskSets, efron: bool) -> tuple[float, Floats, Floats]:
    """The log likelihood, each patient's relative hazard, and each one's martingale residual."""
    patients, times = len(predictor), len(sets.stop)
    hazard = np.empty(patients)
    for i in range(patients):
        hazard[i] = vector_exp(predictor[i])
    jump, own_jump = np.zeros(times), np.zeros(times)
    log_likelihood, at_risk, product = 0.0, 0.0, 1.0
    for t in range(times):
        if sets.opens[t]:
            at_risk = 0.0
        for i in range(sets.first[t], sets.first_event[t]):
            at_risk += hazard[i]
        failing = 0.0
        for i in range(sets.first_event[t], sets.stop[t]):
            failing += hazard[i]
            log_likelihood += predictor[i]
        at_risk += failing
        ties = sets.stop[t] - sets.first_event[t]
        for tie in range(ties):
            gone = tie / ties if efron else 0.0
            total = at_risk - gone * failing
            jump[t] += 1.0 / total
            own_jump[t] += (1.0 - gone) / total
            # One log for many events.
            product *= total
            if not 1e-100 < product < 1e100:
                log_likelihood -= np.log(product)
                product = 1.0
    residual = np.zeros(patients)
    cumulative = 0.0
    for t in range(times - 1, -1, -1):
        for i in range(sets.first_event[t], sets.stop[t]):
            residual[i] = 1.0 - hazard[i] * (cumulative + own_jump[t])
        cumulative += jump[t]
        for i in range(sets.first[t], sets.first_event[t]):
            residual[i] = -hazard[i] * cumulative
        if sets.opens[t]:
            cumulative = 0.0
    return log_likelihood - np.log(product), hazard, residual


@kernel
def information(x: Floats, hazard: Floats, residual: Floats, sets: RiskSets, efron: bool) -> Floats:
    """Minus the Hessian: the sum over events of the risk set's weighted covariance of `x`."""
    patients, terms = x.shape
    means = np.empty((patients, terms))
    weighted = np.zeros((patients, terms))
    total, failing_total = np.zeros(terms), np.zeros(terms)
    at_risk, events = 0.0, 0
    for t in range(len(sets.stop)):
        if sets.opens[t]:
            at_risk = 0.0
            total[:] = 0.0
        failing = 0.0
        failing_total[:] = 0.0
        for i in range(sets.first[t], sets.stop[t]):
            fails = 1.0 if i >= sets.first_event[t] else 0.0
            weight, expected = hazard[i], fails - residual[i]
            at_risk += weight
            failing += fails * weight
            for j in range(terms):
                weighted[i, j] = expected * x[i, j]
                total[j] += weight * x[i, j]
                failing_total[j] += fails * weight * x[i, j]
        ties = sets.stop[t] - sets.first_event[t]
        for tie in range(ties):
            gone = tie / ties if efron else 0.0
            inverse = 1.0 / (at_risk - gone * failing)
            for j in range(terms):
                means[events, j] = (total[j] - gone * failing_total[j]) * inverse
            events += 1
    # np.dot takes far longer to compile if it must make its own output.
    result, correction = np.zeros((terms, terms)), np.zeros((terms, terms))
    if events and terms:
        np.dot(x.T, weighted, result)
        np.dot(means[:events].T, means[:events], correction)
    for j in range(terms):
        for k in range(terms):
            result[j, k] -= correction[j, k]
    return result
