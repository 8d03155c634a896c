"""Stopping a command that passes its `--memory`. Reckoning cannot foresee everything, such as a file not yet read."""

import gc
import math
import mmap
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oncoweave.collector import is_own_process
from oncoweave.engine.memory import release_memory
from oncoweave.errors import TooLittleMemoryError

_SECONDS_BETWEEN_CHECKS = 0.05

_bound: int | None = None
_next_check = 0.0


@contextmanager
def checked_against(bound: int) -> Iterator[None]:
    """Meanwhile, `check_memory` holds a command to `bound`. It spares a Python session, which holds other data too."""
    global _bound
    if _bound is not None or sys.platform != "linux" or not is_own_process():
        yield
        return
    _bound = bound
    try:
        yield
    finally:
        _bound = None


def check_memory() -> None:
    """Refuse to go on if the process is past its bound. It costs little enough to be called for each line of a file."""
    global _next_check
    bound = _bound
    if bound is None or time.monotonic() < _next_check:
        return
    _next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
    if _resident_bytes() <= bound:
        return
    gc.collect()
    release_memory()
    if (used := _resident_bytes()) > bound:
        raise TooLittleMemoryError(
            f"This needs more memory than the {bound / 10**9:.3g}GB that it may use, and was stopped on the way. "
            f"Try --memory {math.ceil(1.5 * used / 10**9)}GB on a machine that has it."
        )


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE
