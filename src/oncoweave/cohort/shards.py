"""Writing a layer's values: a shard for each cancer type's samples, so that a cancer is read without the others.

A shard is one file: chunks of features, each row by row in float32, and then an index of the chunks. With the JSON
beside it, it is a zarr array. Measurements hardly compress, so they are stored plain and can be read by the row; only
calls are compressed. The checksums are kept in the store's sealed description and not beside the values, so a chunk
from anywhere else does not pass.
"""

import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oncoweave.cohort.layer import Layer, Stored
from oncoweave.engine.runner import Runner, block_rows, spans
from oncoweave.stats.arrays import Ints, columns_of

_CALLS = ("binary", "gistic", "dosage")
_FEWEST_SAMPLES, _MOST_SAMPLES = 32, 512
_MOST_CHUNK_ROWS = 128
_MOST_CELLS_AT_ONCE = 2**21
_BYTES = {"name": "bytes", "configuration": {"endian": "little"}}
_BLOSC = {"cname": "lz4", "clevel": 5, "shuffle": "shuffle", "typesize": 4, "blocksize": 0}


def shard_file(layer: str, number: int) -> str:
    return f"layers/{layer}/{number}/c/0/0"


def blosc() -> Any:
    """Return the codec of calls. Most commands read none, and need not import it."""
    from numcodecs import Blosc

    return Blosc(cname=_BLOSC["cname"], clevel=_BLOSC["clevel"], shuffle=Blosc.SHUFFLE)


def write_group(folder: Path) -> None:
    folder.mkdir()
    (folder / "zarr.json").write_text(json.dumps({"zarr_format": 3, "node_type": "group"}))


def samples_by_shard(cancers: "pd.Series[Any]") -> list[Ints]:
    """Deal the samples' positions into shards. A rare cancer shares the next one's, and a common one has several."""
    numbers = pd.factorize(cancers, sort=True, use_na_sentinel=False)[0]
    order = np.argsort(numbers, kind="stable")
    shards: list[Ints] = []
    start = 0
    for end in np.cumsum(np.bincount(numbers)).tolist():
        if end - start >= _FEWEST_SAMPLES or end == len(order):
            shards += np.array_split(np.sort(order[start:end]), -(-(end - start) // _MOST_SAMPLES))
            start = end
    return shards


@dataclass
class _Shard:
    path: Path
    samples: Ints
    sizes: list[int] = field(default_factory=list)
    checksums: list[int] = field(default_factory=list)

    def append(self, pieces: list[bytes]) -> None:
        # It is opened each time, since a cohort may have more shards than a process may have open files.
        with self.path.open("ab") as file:
            file.writelines(pieces)
        self.sizes += map(len, pieces)
        self.checksums += map(zlib.crc32, pieces)

    def append_index(self) -> None:
        sizes = np.array(self.sizes, dtype=np.int64)
        self.append([np.column_stack([np.cumsum(sizes) - sizes, sizes]).astype("<u8").tobytes()])


class LayerWriter:
    """Writes one layer into a store's folder."""

    def __init__(self, store: Path, layer: Layer, cancers: "pd.Series[Any]") -> None:
        """`cancers` has a value or a gap for each of the layer's samples."""
        self._store = store
        self._layer = layer
        self._compressed = layer.scale in _CALLS
        self._chunk_rows = min(block_rows(len(layer.samples), _MOST_CELLS_AT_ONCE), _MOST_CHUNK_ROWS)
        self._shards = [
            _Shard(store / shard_file(layer.name, number), samples)
            for number, samples in enumerate(samples_by_shard(cancers))
        ]

    def write(self, runner: Runner) -> Iterator[Stored]:
        """Write the layer, and yield its values as they pass."""
        features, samples = self._layer.shape
        blocks = spans(features, max(self._chunk_rows, block_rows(samples)))
        self._chunk_rows = min(self._chunk_rows, features)
        write_group(self._store / "layers" / self._layer.name)
        for shard in self._shards:
            shard.path.parent.mkdir(parents=True)
            (shard.path.parents[2] / "zarr.json").write_text(json.dumps(self._zarr_array(shard)))
        for values, chunks in runner.map(self._encode, blocks, f"Writing {self._layer.name}"):
            for shard, own in zip(self._shards, chunks, strict=True):
                shard.append(own)
            yield values
        for shard in self._shards:
            shard.append_index()

    def description(self) -> dict[str, Any]:
        """Return what a reader needs, once all is written. A shard's last checksum is that of its index."""
        shards = [
            {"samples": shard.samples.tolist(), "crc32": np.array(shard.checksums, dtype=">u4").tobytes().hex()}
            for shard in self._shards
        ]
        return {"chunk_rows": self._chunk_rows, "compressed": self._compressed, "shards": shards}

    def _encode(self, features: Ints) -> tuple[Stored, list[list[bytes]]]:
        """Return a block's values, and its chunks in each shard."""
        values = padded = self._layer.read(features)
        if lacking := -len(values) % self._chunk_rows:
            padded = np.pad(values, ((0, lacking), (0, 0)), constant_values=np.nan)
        encode = blosc().encode if self._compressed else np.ndarray.tobytes
        chunks = []
        for shard in self._shards:
            own = np.ascontiguousarray(columns_of(padded, shard.samples), dtype="<f4")
            chunks.append([encode(chunk) for chunk in own.reshape(-1, self._chunk_rows, len(shard.samples))])
        return values, chunks

    def _zarr_array(self, shard: _Shard) -> dict[str, Any]:
        features, samples = len(self._layer.features), len(shard.samples)
        sharding = {
            "chunk_shape": [self._chunk_rows, samples],
            "codecs": [_BYTES, {"name": "blosc", "configuration": _BLOSC}] if self._compressed else [_BYTES],
            "index_codecs": [_BYTES],
            "index_location": "end",
        }
        padded_shape = [features + -features % self._chunk_rows, samples]
        return {
            "zarr_format": 3,
            "node_type": "array",
            "shape": [features, samples],
            "data_type": "float32",
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": padded_shape}},
            "chunk_key_encoding": {"name": "default"},
            "fill_value": "NaN",
            "codecs": [{"name": "sharding_indexed", "configuration": sharding}],
            "dimension_names": ["feature", "sample"],
            "attributes": {"samples": self._layer.samples[shard.samples].tolist()},
        }
