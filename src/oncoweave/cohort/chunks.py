"""A layer's values on disk: a zarr array of float32, chunked by feature, with a checksum on each chunk.

A gene's probes lie all over an array. So measurements, which hardly compress, are stored plain and read by the row;
only calls are compressed. zarr would read whole chunks, and a missing one as gaps, so chunks are read here.
"""

import os
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numcodecs
import numpy as np
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec

from oncoweave.cohort.layer import Layer, Stored
from oncoweave.engine.output import MANIFEST, read_json
from oncoweave.engine.progress import with_progress
from oncoweave.engine.runner import block_rows
from oncoweave.errors import StoreError
from oncoweave.stats.arrays import Ints

_CALLS = ("binary", "gistic", "dosage")


def write_chunks(group: zarr.Group, layer: Layer) -> None:
    features, samples = layer.shape
    array = group.create_array(
        layer.name,
        shape=layer.shape,
        chunks=(min(block_rows(samples), features), samples),
        dtype="float32",
        fill_value=np.nan,
        compressors=[*[BloscCodec(cname="lz4", shuffle="shuffle")] * (layer.scale in _CALLS), Crc32cCodec()],
        config={"write_empty_chunks": True},
        dimension_names=("feature", "sample"),
    )
    blocks = -(-features // block_rows(samples))
    for rows, values in with_progress(layer.blocks(), f"Writing {layer.name}", blocks):
        array[rows[0] : rows[-1] + 1] = values


@dataclass(frozen=True)
class ChunkReader:
    """Small enough to send to a worker."""

    store: Path
    checksum: str
    layer: str
    chunk: tuple[int, ...]
    compressed: bool

    @classmethod
    def of(cls, store: Path, checksum: str, layer: str) -> Self:
        array = zarr.open_array(store.resolve() / "layers", path=layer, mode="r")
        compressed = any(isinstance(codec, BloscCodec) for codec in array.compressors)
        return cls(store.resolve(), checksum, layer, array.chunks, compressed)

    def __call__(self, features: Ints) -> Stored:
        wanted, places = np.unique(features, return_inverse=True)
        values = np.empty((len(wanted), self.chunk[1]), dtype="<f4")
        chunks, rows = np.divmod(wanted, self.chunk[0])
        try:
            for start, stop in _runs(chunks, 0):
                self._fill(values[start:stop], f"layers/{self.layer}/c/{chunks[start]}/0", rows[start:stop])
        finally:
            # A store that was replaced meanwhile explains any fault, and may have given another cohort's values.
            self._require_same_store()
        return values if np.array_equal(wanted, features) else values[places]

    def _fill(self, values: Stored, name: str, rows: Ints) -> None:
        try:
            with open(path := f"{self.store}/{name}", "rb") as file:  # noqa: PTH123  (once for each scattered row)
                if self.compressed:
                    plain = numcodecs.Blosc().decode(_checked(file.read()))
                    values[:] = np.frombuffer(plain, "<f4").reshape(self.chunk)[rows]
                    return
                if _sound_size(path, _stamp(os.fstat(file.fileno()))) != 4 * self.chunk[0] * self.chunk[1]:
                    raise ValueError("wrong size")
                for start, stop in _runs(rows, 1):
                    file.seek(int(rows[start]) * values[0].nbytes)
                    if file.readinto(values[start:stop].data) != values[start:stop].nbytes:
                        raise ValueError("cut short")
        except FileNotFoundError as error:
            raise StoreError(f"{self.store} is damaged: it lacks {name}. Import it again.") from error
        except (ValueError, RuntimeError) as error:
            raise StoreError(f"{self.store} is damaged: {name} is corrupt. Import it again.") from error
        except OSError as error:
            raise StoreError(f"Cannot read {self.store / name}: {error.strerror}.") from error

    def _require_same_store(self) -> None:
        manifest = self.store / MANIFEST
        try:
            found = _fingerprint(manifest, _stamp(manifest.stat()))
        except OSError as error:
            raise StoreError(
                f"{self.store} cannot be reached. It must stay in place, and Dask workers must see it at that path."
            ) from error
        if found != self.checksum:
            raise StoreError(f"{self.store} was replaced by another cohort while in use. Start again.")


def _runs(numbers: Ints, step: int) -> list[tuple[int, int]]:
    """The stretches in which each number is the one before plus `step`."""
    if len(numbers) < 2:
        return [(0, 1)] * len(numbers)
    return list(pairwise([0, *(np.flatnonzero(np.diff(numbers) != step) + 1).tolist(), len(numbers)]))


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _checked(content: bytes) -> bytes:
    plain: bytes = numcodecs.CRC32C(location="end").decode(content)
    return plain


@lru_cache(maxsize=2**17)
def _sound_size(path: str, _stamp: tuple[int, ...]) -> int:
    """A chunk is checked whole when first touched, and again if it changes."""
    return len(_checked(Path(path).read_bytes()))


@lru_cache(maxsize=256)
def _fingerprint(manifest: Path, _stamp: tuple[int, ...]) -> object:
    return read_json(manifest).get("fingerprint")
