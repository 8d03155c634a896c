"""The block runner: the one place that knows of threads."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (numba's BLAS, which can be limited only once it is loaded)
from threadpoolctl import threadpool_limits

from oncoweave.engine.progress import with_progress
from oncoweave.stats.arrays import Floats, Ints

Item = TypeVar("Item")
Answer = TypeVar("Answer")

BLOCK_CELLS = 2**19
_SLAB_BLOCKS = 32


class Matrix(Protocol):
    """Features by samples, read a part at a time."""

    @property
    def shape(self) -> tuple[int, int]: ...

    def rows(self, features: Ints) -> Floats: ...

    def take_samples(self, samples: Ints) -> "Matrix": ...


def block_rows(samples: int, cells: int = BLOCK_CELLS) -> int:
    """Features in a block: a power of two, so that blocks and stored chunks line up."""
    return 1 << max((cells // max(samples, 1)).bit_length() - 1, 0)


def spans(count: int, step: int) -> list[Ints]:
    return [np.arange(start, min(start + step, count)) for start in range(0, count, step)]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Runner:
    """Runs tasks side by side and yields their answers in order."""

    threads: int | None = None
    block_cells: int = BLOCK_CELLS

    def map(self, task: Callable[[Item], Answer], items: Sequence[Item], label: str) -> Iterator[Answer]:
        return with_progress(self._in_order(task, items), label, len(items))

    def map_blocks(self, task: Callable[[Floats, Ints], Answer], matrix: Matrix, label: str) -> Iterator[Answer]:
        """Call `task(values, features)` on each block of features."""
        blocks = spans(matrix.shape[0], block_rows(matrix.shape[1], self.block_cells))
        return self.map(lambda features: task(matrix.rows(features), features), blocks, label)

    def map_samples(self, task: Callable[[Floats], Floats], matrix: Matrix, label: str) -> Floats:
        """Call `task(values)` on every feature of some samples at a time; join along the last axis."""
        features, samples = matrix.shape

        def on_slab(columns: Ints) -> Floats:
            slab = matrix.take_samples(columns)
            blocks = spans(features, block_rows(samples, self.block_cells))
            return task(np.concatenate([slab.rows(block) for block in blocks]))

        # Each slab reads the whole store, so slabs are larger than blocks.
        slabs = spans(samples, max(_SLAB_BLOCKS * self.block_cells // features, 1))
        return np.concatenate(list(self.map(on_slab, slabs, label)), axis=-1)

    def _in_order(self, task: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[Answer]:
        threads = self.threads or _cores()
        waiting: deque[Future[Answer]] = deque()
        pool = ThreadPoolExecutor(threads)
        try:
            for item in items:
                waiting.append(pool.submit(task, item))
                if len(waiting) > 2 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def single_threaded_blas() -> threadpool_limits:
    """Wraps a whole analysis: BLAS's own threads would fight the runner's and reorder its sums."""
    return threadpool_limits(1)
