"""One Cox model for each feature, with Efron's ties.

Features sit side by side in tiles, so that the processor fits several with each instruction. Each lane
stops on its own, so a feature's result does not depend on its neighbours.
"""

from collections.abc import Sequence

import numpy as np

from oncoweave.stats.arrays import Floats, Ints
from oncoweave.stats.jit import inner_kernel, leaf_kernel, part_of_a_loop, prefetch, vector_exp
from oncoweave.stats.moments import first_seen, row_moments, sums_about
from oncoweave.stats.survival.cox import Estimates, fit_cox
from oncoweave.stats.survival.outcome import RiskSets, Survival

_LANES = 64
_CACHE_LINE = 64
_MAX_STEPS = 30
_MAX_STEP = 3.0
_NO_INFORMATION = 1e-9
# The size of the last step. The error left in z is of the order of its square.
_EXACT = 2e-5
_FOR_RANKING = 1e-2
# A longer step is the last too, if the likelihood is so near a cubic that the error in z is under this.
_LONGEST_LAST, _Z_ERROR = 5e-4, 2e-8

# Offsets into one work array. With constant offsets the compiler needs no checks for overlap.
_MEAN, _SCALE = 0, _LANES
_BETA, _RUNNING, _LOW, _HIGH, _LAST_BETA, _LAST_SKEW = (row * _LANES for row in range(2, 8))
_SCORE, _INFORMATION, _SKEW, _AT_RISK = (row * _LANES for row in range(8, 12))
_TIED = _AT_RISK + 4 * _LANES
_TIES = _TIED + 4 * _LANES
_WORK = _TIES + _LANES


def cox_screen(values: Floats, outcome: Survival, covariates: Floats | None = None) -> Estimates:
    """Fit each row of `values` (features x patients), beside `covariates` (terms x patients) if given.

    A patient with a gap is left out of that feature's model. A feature is NaN if it is constant or its
    likelihood has no maximum.
    """
    if covariates is not None and len(covariates):
        return _screen_adjusted(values, outcome, covariates)
    values, tile, work, fits = _workspace(values, 1)
    _fit_tiles(values, outcome.risk_sets, _EXACT, tile, work, fits[0])
    return Estimates(*_by_feature(fits, len(values))[:, 0])


def screen_subsets(values: Floats, subsets: Sequence[RiskSets]) -> Floats:
    """Wald z (subsets x features) in each subset of patients, to about three digits: enough to rank by."""
    values, tile, work, fits = _workspace(values, len(subsets))
    for number in range(fits.shape[1]):
        rows = values[number * _LANES : (number + 1) * _LANES]
        for subset, sets in enumerate(subsets):
            _fit_tiles(rows[:0] if subset else rows, sets, _FOR_RANKING, tile, work, fits[subset, number : number + 1])
    return Estimates(*_by_feature(fits, len(values))).z


def _screen_adjusted(values: Floats, outcome: Survival, covariates: Floats) -> Estimates:
    coefficient, se = np.full((2, len(values)), np.nan)
    for feature in np.flatnonzero(row_moments(values)[1] > 0):
        seen = ~np.isnan(values[feature])
        # Last, so that a feature which only repeats the covariates is the term that drops out.
        terms = np.vstack([covariates, values[feature]])
        fit = fit_cox(terms, outcome) if seen.all() else fit_cox(terms[:, seen], outcome[seen])
        coefficient[feature], se[feature] = fit.coefficient[-1], fit.se[-1]
    return Estimates(coefficient, se)


def _workspace(values: Floats, subsets: int) -> tuple[Floats, Floats, Floats, Floats]:
    """The values as kernels take them, a tile, the work array, and room for the fits."""
    features, patients = values.shape
    tile, fits = _aligned(patients * _LANES).reshape(-1, _LANES), np.empty((subsets, -(-features // _LANES), 2, _LANES))
    return np.require(values, np.float64, ["C", "W"]), tile, _aligned(_WORK), fits


def _by_feature(fits: Floats, features: int) -> Floats:
    """Coefficients and standard errors, each subsets by features."""
    return np.moveaxis(fits, 2, 0).reshape(2, len(fits), fits.shape[1] * _LANES)[:, :, :features]


def _aligned(size: int) -> Floats:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    padded = np.empty(size + 8)
    start = -padded.ctypes.data % _CACHE_LINE // 8
    return padded[start : start + size]


@leaf_kernel
def _fit_tiles(values: Floats, sets: RiskSets, tolerance: float, tile: Floats, work: Floats, fits: Floats) -> None:
    """Fit each tile of `values`, or with no values the tile that is loaded.

    It is one call, since threads would queue for the interpreter between tiles.
    """
    for number in range(len(fits)):
        if len(values):
            _load_tile(values[number * _LANES : (number + 1) * _LANES], tile, work)
        for lane in range(_LANES):
            work[_BETA + lane], work[_RUNNING + lane] = 0.0, 1.0
            work[_LOW + lane], work[_HIGH + lane] = -np.inf, np.inf
            work[_LAST_BETA + lane] = work[_LAST_SKEW + lane] = np.nan
            fits[number, 0, lane] = fits[number, 1, lane] = np.nan
        for attempt in range(_MAX_STEPS):
            _derivatives(tile, sets, work, attempt == 0)
            if not _step(work, attempt == 0, tolerance, fits[number]):
                break


@inner_kernel
def _load_tile(rows: Floats, tile: Floats, work: Floats) -> None:
    """Standardise and transpose, one cache line of the tile at a time. Spare lanes repeat the last feature.

    Each lane's 1 / SD is kept, which is 0 if it is constant.
    """
    last, means, scales = len(rows) - 1, work[_MEAN:], work[_SCALE:]
    for start in range(0, _LANES, 8):
        for lane in range(start, start + 8):
            row = rows[min(lane, last)]
            origin = first_seen(row)
            count, total, squares = sums_about(row, origin)
            variance = (squares - total * total / count) / (count - 1)
            means[lane] = origin + total / count
            scales[lane] = 1 / np.sqrt(variance) if variance > 0 else 0.0
        next_rows = np.int64(rows.ctypes.data) + (start + 8) * rows.strides[0]
        for i in range(rows.shape[1]):
            prefetch(next_rows + _CACHE_LINE * i)
            for offset in range(8):
                # numba would test a signed index for being negative.
                place, value = np.uint64(start + offset), rows[np.uint64(min(start + offset, last)), i]
                tile[i, place] = (value - means[place]) * scales[place]


@part_of_a_loop
def _add_patient(work: Floats, sums: int, value: float, at_zero: bool, lane: int) -> None:
    """Add the patient's hazard times 1, x, x^2 and x^3 to the four rows from `sums`."""
    seen = value == value
    x = value if seen else 0.0
    term = 1.0 if seen else 0.0
    if not at_zero:
        term *= vector_exp(work[_BETA + lane] * x)
    work[sums + lane] += term
    work[sums + _LANES + lane] += term * x
    work[sums + 2 * _LANES + lane] += term * x * x
    work[sums + 3 * _LANES + lane] += term * x * x * x


@part_of_a_loop
def _add_event(work: Floats, value: float, lane: int) -> None:
    """Add an event's value, and the moments of x over the risk set."""
    seen = value == value
    inverse = 1.0 / work[_AT_RISK + lane]
    mean = work[_AT_RISK + _LANES + lane] * inverse
    second = work[_AT_RISK + 2 * _LANES + lane] * inverse
    third = work[_AT_RISK + 3 * _LANES + lane] * inverse
    variance = second - mean * mean
    work[_SCORE + lane] += value - mean if seen else 0.0
    work[_INFORMATION + lane] += variance if seen else 0.0
    work[_SKEW + lane] += third - mean * (second + 2.0 * variance) if seen else 0.0


@part_of_a_loop
def _add_tied_events(work: Floats, tile: Floats, patients: Ints, at_zero: bool) -> None:
    """Efron's rule: each of the events brings an equal share of them all into the risk set."""
    for cell in range(_TIED, _WORK):
        work[cell] = 0.0
    for i in patients:
        for lane in range(_LANES):
            _add_patient(work, _TIED, tile[i, lane], at_zero, lane)
            work[_TIES + lane] += 1.0 if tile[i, lane] == tile[i, lane] else 0.0
    for i in patients:
        for lane in range(_LANES):
            share = 1.0 / work[_TIES + lane] if tile[i, lane] == tile[i, lane] else 0.0
            for row in range(4):
                work[_AT_RISK + row * _LANES + lane] += share * work[_TIED + row * _LANES + lane]
            _add_event(work, tile[i, lane], lane)


@inner_kernel
def _derivatives(tile: Floats, sets: RiskSets, work: Floats, at_zero: bool) -> None:
    """The first three derivatives of each lane's log likelihood at its beta."""
    order, first, first_event, stop, opens = sets
    for cell in range(_SCORE, _AT_RISK):
        work[cell] = 0.0
    for t in range(len(stop)):
        if opens[t]:
            for cell in range(_AT_RISK, _TIED):
                work[cell] = 0.0
        is_tied = stop[t] - first_event[t] > 1
        for position in range(first[t], first_event[t] if is_tied else stop[t]):
            i = order[position]
            for lane in range(_LANES):
                _add_patient(work, _AT_RISK, tile[i, lane], at_zero, lane)
        if is_tied:
            _add_tied_events(work, tile, order[first_event[t] : stop[t]], at_zero)
            continue
        i = order[first_event[t]]
        for lane in range(_LANES):
            _add_event(work, tile[i, lane], lane)


@inner_kernel
def _step(work: Floats, at_zero: bool, tolerance: float, fits: Floats) -> bool:
    """Take a step of Halley's method in each lane, and say whether any goes on.

    The score falls as beta rises, so its sign brackets the root.
    """
    goes_on = False
    for lane in range(_LANES):
        beta, score = work[_BETA + lane], work[_SCORE + lane]
        information, skew = work[_INFORMATION + lane], work[_SKEW + lane]
        flat = not information > _NO_INFORMATION
        if not work[_RUNNING + lane] or (flat and (at_zero or abs(score) < 1e-6)):
            work[_RUNNING + lane] = 0.0
            continue
        step = score / information / min(max(1.0 + 0.5 * score * skew / (information * information), 0.5), 4.0)
        step = np.copysign(_MAX_STEP, score) if flat else step
        bend = (skew - work[_LAST_SKEW + lane]) / (beta - work[_LAST_BETA + lane])
        work[_LAST_BETA + lane], work[_LAST_SKEW + lane] = beta, skew
        error = step * step * (abs(bend) + skew * skew / information) * abs(beta) / (4 * np.sqrt(information))
        if abs(step) < tolerance or (abs(step) < _LONGEST_LAST and error < _Z_ERROR):
            work[_RUNNING + lane] = 0.0
            fits[0, lane] = (beta + step) * work[_SCALE + lane]
            fits[1, lane] = work[_SCALE + lane] / np.sqrt(information * np.exp(skew * step / information))
            continue
        work[(_LOW if step > 0 else _HIGH) + lane] = beta
        low, high = work[_LOW + lane], work[_HIGH + lane]
        beta += min(max(step, -_MAX_STEP), _MAX_STEP)
        work[_BETA + lane] = beta if low < beta < high else 0.5 * (low + high)
        goes_on = True
    return goes_on
