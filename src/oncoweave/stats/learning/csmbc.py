"""Complete Specificity Margin Based Clustering (Krishnan et al.): the values that only one class takes.

A class's exclusive region is whatever lies outside the range of every other class. That is the paper's
inclusion and exclusion of overlaps, without listing them. Many labellings are searched at once, since folds
and permutations share each feature's sort.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import gammaln

from oncoweave.stats.arrays import Bools, Floats, Ints
from oncoweave.stats.jit import inner_kernel, kernel, leaf_kernel
from oncoweave.stats.ordering import ascending_order

LEFT_OUT = -1
# A tail's score is counted in whole numbers, of which a member of the class is worth this many.
_WORTH = 256
_ROOM_FOR_REGIONS = 2**14
_NONE = np.zeros((0, 0), dtype=np.int32)


@dataclass(frozen=True)
class Searches:
    """Each looks for one class's regions under one labelling."""

    labels: Ints
    """Searches by patients: classes from 0, or LEFT_OUT."""
    targets: Ints
    tolerated: Ints
    """Patients of other classes that a tail may hold. The paper's rule is 0."""
    least_evidence: Floats
    """The -log p that a region must reach."""


@dataclass(frozen=True)
class Regions:
    """Open intervals of values. A tail has one infinite end."""

    row: Ints
    search: Ints
    low: Floats
    high: Floats
    carriers: Ints
    """The class's patients inside."""


def log_factorials(largest: int) -> Floats:
    return np.asarray(gammaln(np.arange(largest + 1) + 1.0))


@leaf_kernel
def evidence(hits: int, misses: int, members: int, others: int, table: Floats) -> float:
    """-log of the chance that `hits + misses` patients drawn at random include `hits` members or more."""
    drawn, total = hits + misses, members + others
    if hits * total <= drawn * members:
        # No more members than expected: this is no evidence, and the sum below could overflow.
        return 0.0
    first = table[members] - table[hits] - table[members - hits]
    first += table[others] - table[misses] - table[others - misses]
    first -= table[total] - table[drawn] - table[total - drawn]
    term, tail = 1.0, 1.0
    for step in range(min(misses, members - hits)):
        term *= (members - hits - step) * (misses - step) / ((hits + step + 1) * (others - misses + step + 1))
        tail += term
    return float(-first - np.log(tail))


def evidences(hits: Ints, misses: Ints, members: Ints, others: Ints, table: Floats) -> Floats:
    """`evidence` of each of several regions."""
    found = np.empty(len(hits))
    _fill_evidences(hits, misses, members, others, table, found)
    return found


@leaf_kernel
def _fill_evidences(hits: Ints, misses: Ints, members: Ints, others: Ints, table: Floats, found: Floats) -> None:
    for region in range(len(hits)):
        found[region] = evidence(hits[region], misses[region], members[region], others[region], table)


class RegionFinder:
    """Finds regions block by block. Values that are NaN, and patients LEFT_OUT, count for no class.

    With tolerance, a tail ends at whichever tolerated patient gives the most evidence. A region needs a
    measured patient of another class to bound it. Gaps between two other classes tolerate nobody.
    """

    def __init__(self, searches: Searches) -> None:
        labels = np.ascontiguousarray(searches.labels, dtype=np.int16)
        member = labels == searches.targets[:, None]
        other = (labels != LEFT_OUT) & ~member
        table = log_factorials(labels.shape[1])
        sizes = np.column_stack([member.sum(axis=1), other.sum(axis=1)])
        least = np.asarray(searches.least_evidence, dtype=np.float64)
        settings = np.zeros((4, len(labels)), dtype=np.int32)
        settings[0], settings[1] = searches.targets, searches.tolerated
        _set_bars(sizes, settings[1], least, table, settings[2], settings[3])
        self._roles = np.ascontiguousarray(np.array([member.T, other.T]), dtype=np.int8)
        self._classes = int(labels.max(initial=LEFT_OUT)) + 1
        self._fixed = (labels, settings, sizes, least, table)

    def regions(
        self, values: Floats, *, upper_only: bool = False, allowed: Bools | None = None, floor: Ints | None = None
    ) -> Regions:
        """`allowed` is rows by searches. With a `floor`, a region must reach it for one of its carriers."""
        floor = _NONE if floor is None else floor.astype(np.int32, copy=False)
        row, search, low, high, carriers = self._run(values, upper_only, allowed, floor, _NONE).T
        return Regions(row.astype(np.int64), search.astype(np.int64), low, high, carriers.astype(np.int64))

    def most_carriers(self, values: Floats, *, upper_only: bool = False, allowed: Bools | None = None) -> Ints:
        """Searches by patients: the carriers of the largest region that holds each patient."""
        most = np.zeros(self._fixed[0].shape, dtype=np.int32)
        self._run(values, upper_only, allowed, _NONE, most)
        return most

    def _run(self, values: Floats, upper_only: bool, allowed: Bools | None, floor: Ints, most: Ints) -> Floats:
        values = np.ascontiguousarray(values, dtype=np.float32)
        if allowed is None:
            allowed = np.ones((len(values), len(self._fixed[0])), dtype=bool)
        measured = np.count_nonzero(~np.isnan(values), axis=1)
        given = (values, ascending_order(values), measured, np.ascontiguousarray(allowed), floor, most, *self._fixed)
        searches, row = allowed.shape[1], 0
        parts: list[Floats] = [np.empty((0, 5))]
        work = np.empty((3, searches), dtype=np.int32)
        while row < len(values):
            found = np.empty((_ROOM_FOR_REGIONS + 2 * searches, 5))
            row, count = _search_tails(row, upper_only, self._roles, work, found, *given)
            parts.append(found[:count])
        if self._classes > 2 and not upper_only:
            parts.append(_search_gaps(self._classes, *given))
        regions = np.concatenate(parts)
        return regions[np.argsort(regions[:, 0], kind="stable")]


@leaf_kernel
def _set_bars(sizes: Ints, tolerated: Ints, least: Floats, table: Floats, bars: Ints, costs: Ints) -> None:
    """For each search, the score that a tail needs, and what each patient of another class takes from its score.

    They are set so that no tail with enough evidence falls short. Nearly all other tails do, and a score costs far less
    than evidence, whose sum grows with the patients.
    """
    for search in range(len(sizes)):
        hits, members, others = 1, sizes[search, 0], sizes[search, 1]
        for misses in range(min(tolerated[search], others) + 1):
            while hits <= members and evidence(hits, misses, members, others, table) < least[search]:
                hits += 1
            if not misses:
                bars[search] = _WORTH * hits
                continue
            cost = (_WORTH * hits - bars[search]) // misses
            costs[search] = cost if misses == 1 or cost < costs[search] else costs[search]


@leaf_kernel
def _search_tails(
    first_row: int,
    upper_only: bool,
    roles: Ints,
    work: Ints,
    found: Floats,
    values: Floats,
    order: Ints,
    measured: Ints,
    allowed: Bools,
    floor: Ints,
    most: Ints,
    labels: Ints,
    settings: Ints,
    sizes: Ints,
    least: Floats,
    table: Floats,
) -> tuple[int, int]:
    """Fill `found` while it has room for a row's tails. Return the next row, and the number of regions."""
    targets, tolerated, bars, costs = settings[0], settings[1], settings[2], settings[3]
    reach, count = work[0], 0
    for row in range(first_row, len(values)):
        if count + 2 * len(labels) > len(found):
            return row, count
        x, rising = values[row], order[row, : measured[row]]
        for side in range(1 if upper_only else 2):
            walk = rising[:: 1 if side else -1]
            _reach(x, walk, roles, tolerated, costs, reach, work[1], work[2])
            for k in range(len(labels)):
                if reach[k] < bars[k] or not allowed[row, k]:
                    continue
                hits, depth, strength = _tail(x, walk, labels, k, settings, sizes, table)
                if hits and strength >= least[k] and _wanted(walk, 0, depth, hits, labels, k, targets[k], floor, most):
                    found[count, 0], found[count, 1], found[count, 4] = row, k, hits
                    found[count, 2] = -np.inf if side else x[walk[depth]]
                    found[count, 3] = x[walk[depth]] if side else np.inf
                    count += 1
    return len(values), count


@kernel
def _search_gaps(
    classes: int,
    values: Floats,
    order: Ints,
    measured: Ints,
    allowed: Bools,
    floor: Ints,
    most: Ints,
    labels: Ints,
    settings: Ints,
    sizes: Ints,
    least: Floats,
    table: Floats,
) -> Floats:
    """The regions between two other classes. A study of two classes has none, and never compiles this."""
    found = [(0.0, 0.0, 0.0, 0.0, 0.0)][:0]
    targets, seen = settings[0], np.zeros(classes, dtype=np.bool_)
    for row in range(len(values)):
        x, rising = values[row], order[row, : measured[row]]
        for k in range(len(labels)):
            if allowed[row, k] and not _others_overlap(x, rising, labels, k, targets[k], seen):
                for start, end, hits in _gaps(x, rising, labels[k], targets[k], classes):
                    strong = evidence(hits, 0, sizes[k, 0], sizes[k, 1], table) >= least[k]
                    if strong and _wanted(rising, start, end, hits, labels, k, targets[k], floor, most):
                        low, high = np.float64(x[rising[start - 1]]), np.float64(x[rising[end]])
                        found.append((float(row), float(k), low, high, float(hits)))
    packed = np.empty((len(found), 5))
    for number, region in enumerate(found):
        for column in range(5):
            packed[number, column] = region[column]
    return packed


@inner_kernel
def _reach(
    x: Floats, walk: Ints, roles: Ints, tolerated: Ints, costs: Ints, reach: Ints, scores: Ints, misses: Ints
) -> None:
    """The best score of each search in one tail. It has no branches, so it is vectorised."""
    for k in range(len(reach)):
        reach[k] = scores[k] = misses[k] = 0
    for patient in walk:
        if x[patient] == x[walk[-1]]:
            return
        member, other, going = roles[0, patient], roles[1, patient], False
        for k in range(len(reach)):
            misses[k] += other[k]
            within = misses[k] <= tolerated[k]
            change = np.int32(_WORTH * member[k] - costs[k] * other[k])
            score = np.int32(scores[k] + (change if within else np.int32(0)))
            scores[k], reach[k] = score, max(reach[k], score)
            going |= within
        if not going:
            return


@inner_kernel
def _tail(
    x: Floats, walk: Ints, labels: Ints, k: int, settings: Ints, sizes: Ints, table: Floats
) -> tuple[int, int, float]:
    """The best tail's members, length and evidence. It stops short of the ties of another class's patient."""
    target, tolerated, bar, cost = settings[0, k], settings[1, k], settings[2, k], settings[3, k]
    best = (0, 0, -1.0)
    hits = misses = tied_from = hits_before = misses_before = 0
    for depth in range(len(walk)):
        if x[walk[depth]] != x[walk[tied_from]]:
            tied_from, hits_before, misses_before = depth, hits, misses
        label = labels[k, walk[depth]]
        if label == target:
            hits += 1
        elif label != LEFT_OUT:
            if _WORTH * hits_before - cost * misses_before >= bar:
                strength = evidence(hits_before, misses_before, sizes[k, 0], sizes[k, 1], table)
                best = (hits_before, tied_from, strength) if strength > best[2] else best
            misses += 1
            if misses > tolerated:
                break
    return best


@inner_kernel
def _wanted(
    walk: Ints, start: int, end: int, hits: int, labels: Ints, k: int, target: int, floor: Ints, most: Ints
) -> bool:
    """Records the region in `most` if that is being measured, and otherwise holds it against the floor."""
    if not len(floor) and not len(most):
        return True
    for depth in range(start, end):
        patient = walk[depth]
        if labels[k, patient] == target:
            if len(most):
                most[k, patient] = max(most[k, patient], hits)
            elif hits >= floor[k, patient]:
                return True
    return False


@inner_kernel
def _others_overlap(x: Floats, rising: Ints, labels: Ints, k: int, target: int, seen: Bools) -> bool:
    """True if every other class begins before any ends, so that no gap lies between them."""
    last_start = first_end = np.nan
    for side in range(2):
        for label in range(len(seen)):
            seen[label] = False
        waiting = len(seen) - 1
        for depth in range(len(rising)):
            patient = rising[-1 - depth if side else depth]
            label = labels[k, patient]
            if label != target and label != LEFT_OUT and not seen[label]:
                seen[label], waiting = True, waiting - 1
                last_start, first_end = (last_start, x[patient]) if side else (x[patient], first_end)
                if not waiting:
                    break
    return not last_start > first_end


@kernel
def _gaps(x: Floats, rising: Ints, labels: Ints, target: int, classes: int) -> Any:
    """Start, end and members of each stretch of `rising` that lies between other classes' ranges."""
    ends = np.zeros(classes, dtype=np.int64)
    for label in range(classes):
        ends[label] = -1
    for depth, patient in enumerate(rising):
        if labels[patient] != LEFT_OUT:
            ends[labels[patient]] = depth
    gaps, covered = [(0, 0, 0)][:0], -1
    for depth, patient in enumerate(rising):
        if labels[patient] == target or labels[patient] == LEFT_OUT:
            continue
        if 0 <= covered < depth:
            start, end = covered + 1, depth
            while start < end and x[rising[start]] == x[rising[covered]]:
                start += 1
            while start < end and x[rising[end - 1]] == x[patient]:
                end -= 1
            hits = 0
            for inside in range(start, end):
                hits += labels[rising[inside]] == target
            if hits:
                gaps.append((start, end, hits))
        covered = max(covered, ends[labels[patient]])
    return gaps
