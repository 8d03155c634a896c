"""A file's measurements as features by samples, held in a scratch file so that they need not fit in memory."""

import mmap
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oncoweave.cohort.layer import Stored
from oncoweave.engine.memory_check import check_memory
from oncoweave.engine.runner import block_rows, spans
from oncoweave.errors import InputError, some
from oncoweave.stats.arrays import Floats, Ints
from oncoweave.vocabulary import Build, Scale

_HELD_BYTES = 2**26
_TILE_CELLS = 2**24


@dataclass(frozen=True)
class RawMatrix:
    """A file's matrix under the file's own names."""

    source: str
    corner: str
    """The name of the column that held the features."""
    features: list[str]
    other_ids: list[str]
    """Each feature's ids from further columns, joined by `|`."""
    labels: list[str]
    values: Stored
    transposed: bool = False
    unlisted_are_zero: bool = False
    scale: Scale | None = None
    """Set where the format states it."""
    build: Build | None = None
    rows_are_probes: bool = False
    """True if the features' own ids are an array's, however much they look like Entrez ids."""


class ScratchRows:
    """Rows gathered in a nameless temporary file, so that a matrix need not fit in memory."""

    def __init__(self, width: int) -> None:
        self._width, self._count = width, 0

    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, rows: Floats | Stored) -> None:
        check_memory()
        with np.errstate(over="ignore"):
            self._file.write(np.ascontiguousarray(rows, dtype=np.float32).data)
        self._count += len(rows)

    def array(self) -> Stored:
        """It outlives the file's handle."""
        self._file.flush()
        shape = (self._count, self._width)
        return np.asarray(np.memmap(self._file, np.float32, "r+", shape=shape)) if all(shape) else np.empty(shape, "f4")


def release(values: Stored) -> None:
    """Hand a large scratch array's pages back to the system; they are read again when next needed."""
    owner: object = values
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and len(owner) > _HELD_BYTES and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


def scratch_array(rows: int, columns: int) -> Stored:
    """A writable array of gaps, backed by a temporary file."""
    with ScratchRows(columns) as scratch:
        for block in spans(rows, block_rows(columns)):
            scratch.add(np.full((len(block), columns), np.nan, dtype=np.float32))
        return scratch.array()


def transposed(values: Stored) -> Stored:
    """The array turned. A large one is copied tile by tile, since each of its columns touches every page."""
    if values.nbytes <= _HELD_BYTES:
        return values.T
    rows, columns = values.shape
    rows_a_tile, columns_a_tile = max(_TILE_CELLS // columns, 1), max(2 * _TILE_CELLS // rows, 1)
    with ScratchRows(rows) as scratch:
        for left in range(0, columns, columns_a_tile):
            slab = np.empty((min(columns_a_tile, columns - left), rows), dtype=np.float32)
            for top in range(0, rows, rows_a_tile):
                slab[:, top : top + rows_a_tile] = values[top : top + rows_a_tile, left : left + columns_a_tile].T
                release(values)
            scratch.add(slab)
        return scratch.array()


def take_rows(values: Stored, rows: Ints) -> Stored:
    """A writable copy of some rows."""
    with ScratchRows(values.shape[1]) as scratch:
        for block in spans(len(rows), block_rows(values.shape[1])):
            scratch.add(values[rows[block]])
            release(values)
        return scratch.array()


def stack_samples(matrices: Iterable[RawMatrix], source: str) -> RawMatrix:
    """Files of one sample each, side by side. A feature that a file lacks is a gap."""
    places: dict[tuple[str, str, int], int] = {}
    layouts: list[Ints] = []
    labels, scales, previous = [], set(), None
    with ScratchRows(1) as scratch:
        for raw in matrices:
            if previous is None or (raw.features, raw.other_ids) != (previous.features, previous.other_ids):
                layout = np.array([places.setdefault(key, len(places)) for key in _row_keys(raw)], dtype=np.int64)
            layouts.append(layout)
            labels.append(raw.labels[0])
            scales.add(raw.scale)
            scratch.add(raw.values[:, :1])
            previous = raw
        cells = scratch.array()[:, 0]
    start = 0
    with ScratchRows(len(places)) as scratch:
        for own in layouts:
            row = np.full((1, len(places)), np.nan, dtype=np.float32)
            row[0, own] = cells[start : start + len(own)]
            scratch.add(row)
            release(cells)
            start += len(own)
        values = transposed(scratch.array())
    features, other_ids = [key[0] for key in places], [key[1] for key in places]
    corner = previous.corner if previous else ""
    scale = scales.pop() if len(scales) == 1 else None
    return RawMatrix(source, corner, features, other_ids, labels, values, scale=scale)


def _row_keys(raw: RawMatrix) -> Iterator[tuple[str, str, int]]:
    """Each row's ids, and how many rows before it had the same."""
    seen: dict[tuple[str, str], int] = {}
    for ids in zip(raw.features, raw.other_ids, strict=True):
        seen[ids] = seen.get(ids, -1) + 1
        yield *ids, seen[ids]


def refuse_repeats(labels: Sequence[str], source: str) -> None:
    repeated = sorted(label for label, count in Counter(labels).items() if label and count > 1)
    if repeated:
        raise InputError(f"{source} has duplicate sample ids: {some(repeated)}. Rename or remove the repeats.")
