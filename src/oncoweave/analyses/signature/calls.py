"""What a panel says of each tumour, and how often that is right."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from oncoweave.analyses.signature.outcome import CONFLICT, NO_CALL
from oncoweave.results.predict_options import PredictOptions
from oncoweave.stats.arrays import Bools, Floats, Ints, divide
from oncoweave.stats.contingency import fisher_exact
from oncoweave.stats.proportions import exact_share
from oncoweave.stats.resampling import Interval

MIN_COVERAGE: float = PredictOptions.model_fields["min_coverage"].default


def coverage(values: Floats) -> Floats:
    """The share of the events that each tumour was assayed for."""
    return np.asarray(np.mean(~np.isnan(values), axis=0)) if len(values) else np.ones(values.shape[1])


def flagged(fired: Bools, targets: Ints, marked: int) -> Bools:
    """Classes by tumours: whether any of the class's events fired."""
    return np.array([fired[targets == target].any(axis=0) for target in range(marked)])


def call_names(flags: Bools, names: list[str]) -> Any:
    count = flags.sum(axis=0)
    return np.array([NO_CALL, CONFLICT, *names], dtype=object)[
        np.where(count == 1, flags.argmax(axis=0) + 2, count > 1)
    ]


@dataclass(frozen=True)
class Tally:
    """For each marked class: its members called right, its members, the others flagged as it, and the others.

    A conflict is not a right call, and counts against every wrong class in it.
    """

    counts: Ints

    @classmethod
    def of(cls, flags: Bools, labels: Ints, judged: Bools) -> Self:
        member = labels == np.arange(len(flags))[:, None]
        cells = np.array([flags & (flags.sum(axis=0) == 1) & member, member, flags & ~member, ~member])
        return cls((cells & judged).sum(axis=2).T)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.counts + other.counts)

    def only(self, target: int) -> Self:
        return type(self)(self.counts[target : target + 1])

    @property
    def patients(self) -> int:
        return int(self.counts[0, 1] + self.counts[0, 3])

    @property
    def rates(self) -> Floats:
        """Sensitivity and specificity, pooled over the classes."""
        right, members, wrong, others = self.counts.sum(axis=0)
        return divide(np.array([right, others - wrong]), np.array([members, others]))

    @property
    def youden(self) -> float:
        return float(np.nan_to_num(self.rates.sum() - 1))

    @property
    def sensitivity(self) -> Interval:
        return exact_share(*self.counts.sum(axis=0)[:2])

    @property
    def specificity(self) -> Interval:
        # With three classes a patient is an outsider twice, but is still one patient.
        patients = min(int(self.counts[:, 3].sum()), self.patients)
        return exact_share(self.rates[1] * patients if self.counts[:, 3].any() else 0, patients)

    @property
    def p(self) -> float:
        """Fisher's one-sided p for the class that does best, times the number of classes."""
        right, members, wrong, others = self.counts.T
        p = fisher_exact(right, members - right, wrong, others - wrong, "greater")
        return min(float(p.min()) * len(p), 1.0)

    def figures(self) -> dict[str, float]:
        found = {"sensitivity": self.sensitivity, "specificity": self.specificity}
        ends = {"": "estimate", "_low": "low", "_high": "high"}
        return {name + end: getattr(one, part) for name, one in found.items() for end, part in ends.items()}
