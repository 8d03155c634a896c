"""Reading some features of some samples from a layer's shards."""

import os
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from io import FileIO
from pathlib import Path
from typing import Any, Self

import numpy as np

from oncoweave.cohort.layer import SampleReader, Stored
from oncoweave.cohort.shards import blosc, shard_file
from oncoweave.cohort.store_files import Stamp, read_into, stamp_of, values_file
from oncoweave.stats.arrays import Ints, columns_of

# Reading through a gap of this size costs less than a further call to the system.
_SKIPPED_BYTES = 2**13


class _Chunks:
    """Where the chunks of one file lie, and which of them have passed their checksums."""

    def __init__(self, checksums: str) -> None:
        *self._checksums, self._index_checksum = np.frombuffer(bytes.fromhex(checksums), ">u4")
        self._index: Ints | None = None
        self.passed = np.zeros(len(self._checksums), dtype=bool)

    def read(self, file: FileIO, chunk: int) -> memoryview:
        if self._index is None:
            size = 16 * len(self._checksums)
            index = _checked(file, os.fstat(file.fileno()).st_size - size, size, self._index_checksum)
            self._index = np.frombuffer(index, "<i8").reshape(-1, 2)
        offset, size = self._index[chunk].tolist()
        content = _checked(file, offset, size, self._checksums[chunk])
        self.passed[chunk] = True
        return content


@lru_cache(maxsize=2**12)
def _chunks_of(checksums: str, _stamp: Stamp) -> _Chunks:
    """A chunk is checked whole when first touched, and again if its file changes."""
    return _Chunks(checksums)


def _checked(file: FileIO, offset: int, size: int, checksum: int) -> memoryview:
    if offset < 0:
        raise ValueError("cut short")
    content = np.empty(size, dtype=np.uint8).data
    read_into(content, file, offset)
    if zlib.crc32(content) != checksum:
        raise ValueError("not as it was written")
    return content


@dataclass(frozen=True, eq=False)
class ShardReader(SampleReader):
    """Small enough to send to a worker."""

    store: Path
    checksum: str
    layer: str
    chunk_rows: int
    compressed: bool
    widths: Ints
    """The number of samples in each shard."""
    chunk_checksums: tuple[str, ...]
    places: Ints

    @classmethod
    def of(cls, store: Path, checksum: str, layer: str, description: dict[str, Any]) -> Self:
        shards = description["shards"]
        return cls(
            store.resolve(),
            checksum,
            layer,
            description["chunk_rows"],
            description["compressed"],
            widths=np.array([len(shard["samples"]) for shard in shards]),
            chunk_checksums=tuple(shard["crc32"] for shard in shards),
            places=np.argsort(np.concatenate([shard["samples"] for shard in shards])),
        )

    @cached_property
    def _shard_of_sample(self) -> Ints:
        return np.repeat(np.arange(len(self.widths)), self.widths)[self.places]

    def of_samples(self, features: Ints, samples: Ints) -> Stored:
        if not (len(features) and len(samples)):
            return np.empty((len(features), len(samples)), dtype=np.float32)
        rows, order = np.unique(features, return_inverse=True)
        shards = self._shard_of_sample[samples]
        is_needed = np.bincount(shards, minlength=len(self.widths)) > 0
        chunks = np.unique(rows // self.chunk_rows)
        parts = [self._read_shard(number, rows, chunks) for number in np.flatnonzero(is_needed).tolist()]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

        # Each sample moves left by the shards before its own that were not read.
        columns = self.places[samples] - np.cumsum(self.widths * ~is_needed)[shards]
        values = columns_of(values, columns)
        return values if np.array_equal(rows, features) else values[order]

    def _read_shard(self, number: int, rows: Ints, wanted: Ints) -> Stored:
        """Return ascending `rows`, which lie in the `wanted` chunks."""
        width = int(self.widths[number])
        with values_file(self.store, shard_file(self.layer, number), self.checksum) as file:
            chunks = _chunks_of(self.chunk_checksums[number], stamp_of(os.fstat(file.fileno())))
            if not self.compressed:
                for chunk in wanted[~chunks.passed[wanted]].tolist():
                    chunks.read(file, chunk)
                return plain_rows(file, rows, width)

            values = np.empty((len(rows), width), dtype=np.float32)
            ends = np.searchsorted(rows, (wanted + 1) * self.chunk_rows).tolist()
            decode = blosc().decode
            for chunk, start, end in zip(wanted.tolist(), [0, *ends[:-1]], ends, strict=True):
                whole = np.frombuffer(decode(chunks.read(file, chunk)), "<f4").reshape(-1, width)
                values[start:end] = whole[rows[start:end] % self.chunk_rows]
            return values


def plain_rows(file: FileIO, rows: Ints, width: int) -> Stored:
    """Read ascending rows of a file of float32. Those that lie close together are read in one stretch."""
    row_bytes = 4 * width
    if rows[-1] - rows[0] + 1 == len(rows):
        values = np.empty((len(rows), width), dtype="<f4")
        read_into(values.data.cast("B"), file, int(rows[0]) * row_bytes)
        return values

    steps = np.diff(rows)
    is_far = (steps - 1) * row_bytes > _SKIPPED_BYTES
    places = np.concatenate([[0], np.cumsum(np.where(is_far, 1, steps))])
    firsts = np.concatenate([[0], np.flatnonzero(is_far) + 1])
    values = np.empty((places[-1] + 1, width), dtype="<f4")
    buffer = values.data.cast("B")
    starts = (places[firsts] * row_bytes).tolist()
    for offset, start, end in zip((rows[firsts] * row_bytes).tolist(), starts, [*starts[1:], len(buffer)], strict=True):
        read_into(buffer[start:end], file, offset)
    return values if len(values) == len(rows) else values[places]
