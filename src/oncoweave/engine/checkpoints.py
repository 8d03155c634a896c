"""Finished blocks, kept in a file so that an interrupted run goes on where it stopped.

A step is known by all the steps that led to it, so a run that takes another course finds nothing of the earlier one.
Answers are pickles, which can run code: each is signed with the user's secret, and is not opened unless that fits.
"""

import hashlib
import hmac
import os
import pickle
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

_HEADER = struct.Struct("<16sQ32s")
# An answer larger than this, for each second that it took, is worked out again: disk use follows the time saved.
_BYTES_A_SECOND = 4e6


class Checkpoints:
    """A help and never a hindrance: with a full disk or a damaged file, the work is just done again."""

    def __init__(self, path: Path, run: str, secret: bytes) -> None:
        """`run` names the data, the options and the code. The caller holds a lock on `path`."""
        self._secret, self._step = secret, hmac.digest(secret, run.encode(), "sha256")
        self._file = open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0)  # noqa: PTH123, SIM115
        self._places: dict[bytes, int] = {}
        self._full = False
        self.added = 0
        if self._file.read(len(self._step)) == self._step:
            self._index()
        else:
            self._file.truncate(0)
            self._append(self._step)

    def __len__(self) -> int:
        return len(self._places)

    def close(self) -> None:
        self._file.close()

    def next_step(self, description: str, items: int) -> list[bytes]:
        """A key for each item of the step."""
        self._step = hashlib.sha256(self._step + f"{description} {items}".encode()).digest()
        return [self._step[:12] + item.to_bytes(4) for item in range(items)]

    def __contains__(self, key: bytes) -> bool:
        return key in self._places

    def recall(self, key: bytes) -> Any:
        """Raises KeyError if the answer is not as it was kept."""
        self._file.seek(self._places[key])
        _, size, signature = _HEADER.unpack(self._file.read(_HEADER.size))
        content = self._file.read(size)
        if not hmac.compare_digest(signature, self._sign(key, content)):
            raise KeyError(key)
        return pickle.loads(content)

    def keep(self, key: bytes, answer: Any, seconds: float) -> None:
        arrays: list[pickle.PickleBuffer] = []
        size = len(pickle.dumps(answer, 5, buffer_callback=arrays.append)) + sum(one.raw().nbytes for one in arrays)
        if size <= _BYTES_A_SECOND * seconds:
            content = pickle.dumps(answer, 5)
            self._append(_HEADER.pack(key, len(content), self._sign(key, content)) + content)
            self.added += 1

    def _sign(self, key: bytes, content: bytes) -> bytes:
        return hmac.digest(self._secret, key + content, "sha256")

    def _append(self, record: bytes) -> None:
        if not self._full:
            self._full = True
            with suppress(OSError):
                self._file.seek(0, os.SEEK_END)
                self._full = self._file.write(record) != len(record)

    def _index(self) -> None:
        """Find each whole record, and cut off one that was being written."""
        place, end = self._file.tell(), self._file.seek(0, os.SEEK_END)
        while place + _HEADER.size <= end:
            self._file.seek(place)
            key, size, _ = _HEADER.unpack(self._file.read(_HEADER.size))
            if place + _HEADER.size + size > end:
                break
            self._places[key] = place
            place += _HEADER.size + size
        self._file.truncate(place)
