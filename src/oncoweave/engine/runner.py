"""The block runner: the one place that knows where work is done, and what of it is done already."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Event
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from oncoweave.engine.checkpoints import Checkpoints
from oncoweave.engine.cluster import Cluster, timed
from oncoweave.engine.memory import THREAD_BYTES, Budget, release_memory
from oncoweave.engine.memory_check import check_memory, checked_against
from oncoweave.engine.options import Limits, bytes_in
from oncoweave.engine.progress import with_progress
from oncoweave.errors import TooLittleDataError, TooLittleMemoryError
from oncoweave.stats.arrays import Floats, Ints

Item = TypeVar("Item")
Answer = TypeVar("Answer")

BLOCK_CELLS = 2**19
"""Larger blocks fall out of the processor's cache, and are slower."""
_SLAB_BLOCKS = 4
# Where each slab costs a reading of the whole layer, there are fewer.
_WIDE_SLAB_BLOCKS = 16
_SLAB_COPIES = 4
_MOST_SAMPLES_READ = 1024
_CANCERS_A_LANE, _MOST_LANES = 3, 4
_EACH_CANCER = "Analysing each cancer"
_LIMITS = ContextVar[tuple[int | None, Budget | None]]("limits")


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


@dataclass
class Runner:
    """Runs tasks side by side and yields their answers in order.

    A task gives all that it finds in its answer and changes nothing: it may run on another machine, or not at all.
    """

    threads: int | None = field(default_factory=lambda: _LIMITS.get((None, None))[0])
    block_cells: int = BLOCK_CELLS
    cluster: Cluster | None = None
    checkpoints: Checkpoints | None = None
    budget: Budget = field(default_factory=lambda: _LIMITS.get((None, None))[1] or Budget())
    stopped: Event | None = None
    """Set when the cancers that run side by side are to give up, as after an interrupt."""

    @classmethod
    def of(cls, limits: Limits) -> Self:
        """Keep to `limits`. One that is not given is that of the command under way, if there is one.

        Threads are given up to fit the memory. Blocks keep their size, so no result moves.
        """
        usual = cls()
        budget = Budget(bytes_in(limits.memory), is_given=True) if limits.memory else usual.budget
        return cls(limits.threads or usual.threads, budget=budget)

    @contextmanager
    def as_default(self) -> Iterator[Self]:
        """Meanwhile, every `Runner()` of this thread has these threads and this memory."""
        token = _LIMITS.set((self.threads, self.budget))
        try:
            with checked_against(self.budget.bound) if self.budget.is_given else nullcontext():
                yield self
        finally:
            _LIMITS.reset(token)

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to a worker, it has that worker's one thread."""
        return Runner, (1, self.block_cells, None, None, self.budget)

    @property
    def working_threads(self) -> int:
        """The threads that work at once: as many as were asked for, and have room for a block."""
        return max(min(self.threads or _cores(), self.budget.free // THREAD_BYTES), 1)

    @property
    def spare(self) -> int:
        """The bytes that an analysis may hold by choice, such as a matrix that it would otherwise read again."""
        return max(self.budget.free - max(self.budget.free // 4, THREAD_BYTES), 0)

    def holding(self, size: float, what: str, *, shared: float = 0, instead: str = "") -> Self:
        """Return the runner for work during which `size` bytes are held. What cannot fit is refused.

        Call it before the work starts. `what` completes "This needs 2GB of memory for ...", and `instead` says how to
        need less. Each cancer that runs beside another is taken to need `size` again, less the part that is `shared`.
        """
        return replace(self, budget=self.budget.holding(size, what, shared, instead))

    def each_holding(self, size: float, what: str) -> Self:
        """Return the runner for tasks that each hold `size` bytes. It runs as many at once as fit, or refuses."""
        self.budget.holding(size, what)
        return replace(self, threads=min(self.working_threads, self.budget.free // (int(size) + THREAD_BYTES)))

    def locally(self) -> Self:
        """For tasks that hold an open file."""
        return replace(self, cluster=None)

    def unrecorded(self) -> Self:
        """For work that an earlier analysis may have done. As a step, it would change the keys of all later steps."""
        return replace(self, checkpoints=None)

    def map(self, task: Callable[[Item], Answer], items: Sequence[Item], label: str) -> Iterator[Answer]:
        return with_progress(self._step(task, items, label), label, len(items))

    def map_blocks(self, task: Callable[[Floats, Ints], Answer], matrix: Matrix, label: str) -> Iterator[Answer]:
        """Call `task(values, features)` on each block of features."""
        blocks = spans(matrix.shape[0], block_rows(matrix.shape[1], self.block_cells))
        answers = self._step(lambda rows: task(matrix.rows(rows), rows), blocks, f"{label} {matrix.shape}")
        return with_progress(answers, label, len(blocks))

    def map_samples(self, task: Callable[[Floats], Floats], matrix: Matrix, label: str) -> Floats:
        """Call `task(values)` on every feature of some samples at a time; join along the last axis.

        A matrix that has `stored_places` is taken in their order, so that each slab reads little but its own samples.
        """
        features, samples = matrix.shape
        cells = self.block_cells

        def on_slab(columns: Ints) -> Floats:
            slab, values = matrix.take_samples(columns), np.empty((features, len(columns)))
            for block in spans(features, block_rows(min(samples, _MOST_SAMPLES_READ), cells)):
                values[block[0] : block[-1] + 1] = slab.rows(block)
            return task(values)

        places = getattr(matrix, "stored_places", None)
        order = np.arange(samples) if places is None else np.argsort(places, kind="stable")
        width = max((_WIDE_SLAB_BLOCKS if places is None else _SLAB_BLOCKS) * cells // features, 1)
        slabs = [np.sort(order[span]) for span in spans(samples, width)]
        beyond_a_block = max(_SLAB_COPIES * 8 * features * min(width, samples) - THREAD_BYTES, 0)
        runner = self.each_holding(beyond_a_block, "each sample's features")
        answers = runner._step(on_slab, slabs, f"{label} {matrix.shape} {places is None}")
        joined = np.concatenate(list(with_progress(answers, label, len(slabs))), axis=-1)
        return joined.take(np.argsort(np.concatenate(slabs)), axis=-1)

    def map_cancers(
        self, task: Callable[[str, "Runner"], Answer], cancers: Sequence[str]
    ) -> tuple[dict[str, Answer], dict[str, TooLittleDataError]]:
        """Call `task(cancer, runner)`. Gives the answers, and the refusals of cancers with too little data.

        Cancers go to a cluster whole if there are enough to keep it busy. Here, many go side by side as far as the
        memory allows, so that one's serial steps leave no core idle; a few have all the threads in turn.
        """
        if self.cluster and len(cancers) >= max(self.cluster.threads, 2):
            answers = list(self.map(partial(_attempt, task, self), cancers, _EACH_CANCER))
        else:
            answers = self._cancers_here(task, cancers)
        found = dict(zip(cancers, answers, strict=True))
        refused = {cancer: one for cancer, one in found.items() if isinstance(one, TooLittleDataError)}
        return {cancer: one for cancer, one in found.items() if not isinstance(one, TooLittleDataError)}, refused

    def _cancers_here(
        self, task: Callable[[str, "Runner"], Answer], cancers: Sequence[str]
    ) -> list[Answer | TooLittleDataError]:
        if self.checkpoints is not None:
            # A step of its own, so that the branches of a later loop over the same cancers are not these.
            self.checkpoints.next_step(_EACH_CANCER, len(cancers))

        def attempt(runner: Runner, cancer: str) -> Answer | TooLittleDataError:
            own = replace(runner, checkpoints=None if self.checkpoints is None else self.checkpoints.branch(cancer))
            with own.as_default():
                return _attempt(task, own, cancer)

        lanes = min(self.working_threads, len(cancers) // _CANCERS_A_LANE, self.budget.most_shares, _MOST_LANES)
        if self.cluster or lanes < 2:
            return [attempt(self, cancer) for cancer in cancers]

        stopped = Event()
        lane = replace(self, threads=self.working_threads // lanes, budget=self.budget.share(lanes), stopped=stopped)

        def in_lane(cancer: str) -> list[Answer | TooLittleDataError]:
            try:
                return [attempt(lane, cancer)]
            except TooLittleMemoryError:
                return []

        try:
            found = list(with_progress(_on_threads(in_lane, cancers, lanes, len(cancers)), _EACH_CANCER, len(cancers)))
        except BaseException:
            stopped.set()
            raise
        # A cancer that does not fit in a share of the memory gets all of it.
        return [one[0] if one else attempt(self, cancer) for cancer, one in zip(cancers, found, strict=True)]

    def _step(self, task: Callable[[Item], Answer], items: Sequence[Item], description: str) -> Iterator[Answer]:
        # A result may hold a runner, and use it after the run has ended.
        if (kept := self.checkpoints) is None or kept.closed:
            return (answer for answer, _ in self._in_order(task, items))
        # An analysis may cut its work differently with other memory.
        keys = kept.next_step(f"{description} {self.block_cells} {self.budget.free}", len(items))
        return self._resumed(task, items, keys, kept)

    def _resumed(
        self, task: Callable[[Item], Answer], items: Sequence[Item], keys: Sequence[bytes], kept: Checkpoints
    ) -> Iterator[Answer]:
        fresh = self._in_order(task, [item for item, key in zip(items, keys, strict=True) if key not in kept])
        for item, key in zip(items, keys, strict=True):
            try:
                answer = kept.recall(key)
            except KeyError:
                answer, seconds = timed(task, item) if key in kept else next(fresh)
                kept.keep(key, answer, seconds)
            yield answer

    def _in_order(self, task: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[tuple[Answer, float]]:
        if self.cluster and not self.cluster.closed and len(items) > 1:
            return self.cluster.in_order(task, items)
        threads = min(self.working_threads, len(items))
        run = partial(self._timed, task)
        return _on_threads(run, items, threads, 2 * threads) if threads > 1 else map(run, items)

    def _timed(self, task: Callable[[Item], Answer], item: Item) -> tuple[Answer, float]:
        if self.stopped and self.stopped.is_set():
            raise CancelledError
        check_memory()
        return timed(task, item)


def _attempt(task: Callable[[str, Runner], Answer], runner: Runner, cancer: str) -> Answer | TooLittleDataError:
    try:
        return task(cancer, runner)
    except TooLittleDataError as error:
        # Its traceback would keep all of the cancer's arrays alive.
        return TooLittleDataError(*error.args)
    finally:
        release_memory()


def _on_threads(task: Callable[[Item], Answer], items: Sequence[Item], threads: int, ahead: int) -> Iterator[Answer]:
    waiting: deque[Future[Answer]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            waiting.append(pool.submit(task, item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        # An interrupt does not wait for the tasks under way.
        pool.shutdown(wait=False, cancel_futures=True)
