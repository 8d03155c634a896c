"""One pass over the features, which finds the pool that each fit of the weighted panel chooses from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import chdtri

from oncoweave.analyses.signature.assays import TrackMatrix
from oncoweave.analyses.signature.event_types import CONTINUOUS, NEED_NORMALS, EventType, type_title
from oncoweave.analyses.signature.study import CaseControlStudy, Part
from oncoweave.engine.runner import Runner
from oncoweave.stats.arrays import Bools, Floats, Ints, divide
from oncoweave.stats.moments import centre_within, row_moments, standardise

POOL = 100
"""The features of each type that a fit may choose from."""
MOST_SDS = 5.0
"""A value that is further from the mean counts as this far, so that one outlier cannot decide a call."""
# A state is scaled as if a tenth of the patients or more had it. Otherwise two lucky carriers would look decisive.
_LEAST_SD_OF_A_STATE = 0.3
_FEWEST_FOR_A_CLASS = 25
_PASSENGER_P = 0.05


@dataclass(frozen=True)
class Pools:
    """The tracks that any fit may choose."""

    tracks: pd.DataFrame
    values: Floats
    is_level: Bools
    rows: dict[Part, Ints]
    """Those of each fit, in rising order."""


def scaling(values: Floats, is_level: Bools | bool) -> tuple[Floats, Floats]:
    """Return the mean and SD by which each row is standardised."""
    means, sds = row_moments(values)
    return means, np.where(is_level, sds, np.maximum(sds, _LEAST_SD_OF_A_STATE))


def z_scores(values: Floats, means: Floats, sds: Floats) -> Floats:
    """Standardise each row. A gap takes the mean."""
    return standardise(values, means, sds).clip(-MOST_SDS, MOST_SDS)


def find_pools(study: CaseControlStudy, runner: Runner) -> Pools:
    """Keep, for each part of the patients, the tracks of each type that go most with a class within the strata."""
    # A functional event only joins two features that are there already.
    kinds = [kind for kind in study.tracks if kind not in NEED_NORMALS] or list(study.tracks)
    marked = len(study.outcome.marked)
    tracks, parts_of, rows_of = [], [], []
    tracks_kept = 0
    for kind in kinds:
        task, least = _test_of(study, kind)
        matrix = TrackMatrix(study.assays, study.tracks[kind])
        blocks = runner.map_blocks(task, matrix, f"Screening {type_title(kind)}")
        rows, columns = _strongest(blocks, max(POOL // marked, _FEWEST_FOR_A_CLASS), least)
        kept, places = np.unique(rows, return_inverse=True)
        tracks.append(study.tracks[kind].iloc[kept])
        parts_of.append(columns // marked)
        rows_of.append(places + tracks_kept)
        tracks_kept += len(kept)

    table, parts, rows = pd.concat(tracks, ignore_index=True), np.concatenate(parts_of), np.concatenate(rows_of)
    by_part = {part: np.unique(rows[parts == number]) for number, part in enumerate(study.training)}
    return Pools(table, study.assays.values(table), table["type"].isin(CONTINUOUS).to_numpy(), by_part)


def _test_of(study: CaseControlStudy, kind: EventType) -> tuple[Callable[[Floats, Ints], tuple[Ints, Floats]], float]:
    """Return the task that gives a type's statistics, and the least that admits a track to a pool."""
    bands = study.strata.by_burden
    if kind != "mutation" or bands is None:
        return partial(_score_statistics, _residuals(study, study.strata.numbers), kind in CONTINUOUS), 0.0
    # Where the outcome goes with mutation burden, any passenger marks it. So a mutation must prove that it is more.
    least = chdtri(1, _PASSENGER_P / len(study.tracks[kind]) / len(study.outcome.marked))
    return partial(_statistics_beyond_burden, _residuals(study, bands), bands), float(least)


def _residuals(study: CaseControlStudy, strata: Ints) -> Floats:
    """Return each patient's membership less their stratum's, with a column of unit length for each part and class."""
    columns = []
    for training in study.training.values():
        sizes = np.maximum(np.bincount(strata, training), 1)
        for target in range(len(study.outcome.marked)):
            is_member = (study.labels == target) & training
            columns.append((is_member - (np.bincount(strata, is_member) / sizes)[strata]) * training)
    residuals = np.column_stack(columns)
    return np.nan_to_num(divide(residuals, np.linalg.norm(residuals, axis=0)))


def _score_statistics(residuals: Floats, is_level: bool, values: Floats, rows: Ints) -> tuple[Ints, Floats]:
    """The scale is that of all the patients, which owes nothing to the outcome and spares a pass for each part."""
    values = values.astype(np.float64)
    statistics = (z_scores(values, *scaling(values, is_level)) @ residuals) ** 2
    # Rounded, so that the last digits of a block's sums cannot break a tie.
    return rows, statistics.round(6)


def _statistics_beyond_burden(residuals: Floats, bands: Ints, values: Floats, rows: Ints) -> tuple[Ints, Floats]:
    """A mutation varies more where the burden is high, so its variance is taken from the patients who count."""
    centred = np.nan_to_num(centre_within(values.astype(np.float64), bands))
    statistics = divide((centred @ residuals) ** 2, centred**2 @ residuals**2)
    return rows, np.nan_to_num(statistics).round(6)


def _strongest(blocks: Iterable[tuple[Ints, Floats]], count: int, least: float) -> tuple[Ints, Ints]:
    """Return the rows and columns of each column's `count` largest statistics above `least`. Earlier rows win ties."""
    rows: Ints = np.empty(0, dtype=np.int64)
    columns: Ints = np.empty(0, dtype=np.int64)
    statistics: Floats = np.empty(0)
    floors, held = np.full(1, least), 0
    for block_rows, block in blocks:
        floors = np.broadcast_to(floors, block.shape[1]).copy()
        row, column = np.nonzero(block > floors)
        if len(row) > count * len(floors):
            row, column = np.nonzero((block > floors) & (block >= np.partition(block, -count, axis=0)[-count]))
        rows, columns = np.append(rows, block_rows[row]), np.append(columns, column)
        statistics = np.append(statistics, block[row, column])
        # Few rows of a later block pass the floors, so many blocks can share one sort.
        if len(rows) > 2 * held:
            rows, columns, statistics = _leading(rows, columns, statistics, count, floors)
            held = len(rows)
    return _leading(rows, columns, statistics, count, floors)[:2]


def _leading(rows: Ints, columns: Ints, statistics: Floats, count: int, floors: Floats) -> tuple[Ints, Ints, Floats]:
    """Keep each column's `count` largest statistics, and raise the floor of a full column to the least of them."""
    order = np.lexsort((rows, -statistics, columns))
    places = np.arange(len(order)) - np.searchsorted(columns[order], columns[order])
    last = order[places == count - 1]
    floors[columns[last]] = statistics[last]
    kept = order[places < count]
    return rows[kept], columns[kept], statistics[kept]
