"""One task here and in its peer, on the same arrays. `python benchmarks/race.py NAME...` prints just those."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np
from harness import call, in_seconds, peak_megabytes, verdict

RACES = {
    "prognosis": ["screen", "splits"],
    "expression": ["ssgsea_scores", "preranked", "voom", "exact_test", "stemness_scores", "importing"],
    "methylmix": ["mixtures", "clustering", "combat", "combat_non_parametric", "imputing_exactly", "imputing_many"],
    "regulation": ["shared_matrix", "cis_matrices", "cis_against_gemma"],
}
_SECONDS_OF_REPEATS = 3


@dataclass(frozen=True)
class Race:
    title: str
    ours: Callable
    """Takes a runner and gives the answer."""
    peer: str
    theirs: Callable
    """Gives a dict of `seconds` and `answer`."""
    agreement: Callable
    """Takes both answers, and gives a few words and whether they agree."""
    target: float | None = None
    threads_target: float | None = None
    threaded: bool = True
    share: float = 1
    """How much of the task the peer is given. Its time is scaled up to the whole."""


class InMemory:
    """A matrix for the runner, without the store."""

    def __init__(self, values):
        self.values, self.shape = values, values.shape

    def rows(self, features):
        return self.values[features[0] : features[-1] + 1] if (np.diff(features) == 1).all() else self.values[features]

    def take_samples(self, samples):
        return InMemory(self.values[:, samples[0] : samples[-1] + 1])


def within(what, tolerance):
    def agreement(ours, theirs):
        gap = np.abs(np.asarray(ours)[: len(theirs)] - np.asarray(theirs, dtype=float)).max()
        return f"{what} within {gap:.0e}" if gap < 0.001 else f"{what} within {gap:.3f}", gap <= tolerance

    return agreement


def _once(race, threads):
    from oncoweave.engine.blas import single_threaded_blas
    from oncoweave.engine.runner import Runner

    with single_threaded_blas():
        wall, processor = time.perf_counter(), time.process_time()
        answer = race.ours(Runner(threads))
        return answer, time.process_time() - processor, time.perf_counter() - wall


def first_call(name):
    return _once(resolve_name(name)(), 1)[1]


def compare(name):
    race = resolve_name(name)()
    answer, first, _ = _once(race, 1)
    peak, times = peak_megabytes(), {1: [], 2: []} if race.threaded else {1: []}
    while len(times[1]) < 3 or sum(wall for _, wall in times[1]) < _SECONDS_OF_REPEATS:
        for threads, found in times.items():
            found.append(_once(race, threads)[1:])
    (seconds, wall), peer = np.min(times[1], axis=0), race.theirs()
    ratio = peer["seconds"] / race.share / seconds
    gain = wall / np.min(times[2], axis=0)[1] if race.threaded else None
    cells = [
        race.title,
        in_seconds(seconds),
        race.peer,
        _against(f"{ratio:,.0f}x" if ratio > 10 else f"{ratio:.1f}x", ratio, race.target),
        _against(f"{gain:.2f}x", gain, race.threads_target) if gain else "",
        f"{peak:,.0f} MB",
        verdict(*race.agreement(answer, peer["answer"])),
    ]
    return cells, first


def _against(text, value, target):
    return (
        text
        if target is None
        else verdict(f"{text} ({target:.2g})" if target < 10 else f"{text} ({target})", value >= target)
    )


def table(wanted=()):
    yield ["Task", "Time", "Peer", "Ratio (target)", "Two threads", "Memory", "Agreement", "Compiling"]
    for module, names in RACES.items():
        for name in (f"races.{module}:{name}" for name in names if name in wanted or not wanted):
            with tempfile.TemporaryDirectory() as kernels:
                fresh = os.environ | {"NUMBA_CACHE_DIR": kernels}
                cold = call("race.first_call", name, env=fresh)[1]
                cells, warm = call("race.compare", name, env=fresh)[1]
            yield [*cells, f"{max(cold - warm, 0):.1f} s"]


if __name__ == "__main__":
    for row in table(sys.argv[1:]):
        print(*row, sep=" | ", flush=True)
