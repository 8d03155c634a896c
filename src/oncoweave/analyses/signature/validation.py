"""Held-out figures: cross-validation, the choice of strictness inside it, and the permutation null."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from operator import add
from typing import NamedTuple

import numpy as np
import pandas as pd

from oncoweave.analyses.signature.calls import MIN_COVERAGE, Tally, flagged
from oncoweave.analyses.signature.event_types import TYPES, type_title
from oncoweave.analyses.signature.panel import EVERY_TYPE, Builder, Candidates, Panel, Types
from oncoweave.analyses.signature.search import Held, Trial
from oncoweave.engine.runner import Runner
from oncoweave.stats.arrays import Bools, Floats, Ints

MARGINS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9)
SIZES = (8, 5, 3, 2, 1)
TARGETS = (0.9, 0.95, 0.96, 0.97, 0.98, 0.99, 0.995, 1.0)
LEVEL = 0.05


class Setting(NamedTuple):
    tolerance: float
    margin: float
    most_events: int | None


@dataclass(frozen=True)
class Calls:
    flags: Bools
    judged: Bools
    """Tumours with too few events assayed count neither way."""
    complete: Bools
    """Those with every event assayed."""
    tally: Tally
    events: float
    """The panel's size; over folds, its mean."""


class Procedure:
    """Discovery and its cross-validation under one draw of the classes, with some of the event types."""

    def __init__(
        self, builder: Builder, draw: int, types: Types = EVERY_TYPE, shared: "Procedure | None" = None
    ) -> None:
        self.builder, self.draw, self.types = builder, draw, types
        self.study, self.labels = builder.plan.study, builder.plan.draws[draw]
        self._candidates: dict[Trial, dict[int, Candidates]] = shared._candidates if shared else {}
        self._panels: dict[Trial, Panel] = {}
        self._inner: dict[Held, dict[Setting, tuple[float, float]]] = {}

    def trial(self, held: Held, tolerance: float) -> Trial:
        return Trial(self.draw, held, tolerance)

    def candidates(self, held: Held, tolerance: float) -> dict[int, Candidates]:
        trial, builder = self.trial(held, tolerance), self.builder
        if trial not in self._candidates:
            targets = (target for target in range(builder.marked) if len(builder.regions(trial, target)))
            self._candidates[trial] = {target: builder.candidates(trial, target) for target in targets}
        return self._candidates[trial]

    def panel(self, held: Held, tolerance: float) -> Panel:
        trial = self.trial(held, tolerance)
        if trial not in self._panels:
            self._panels[trial] = self.builder.panel(self.candidates(held, tolerance), self.types)
        return self._panels[trial]

    def setting(self, held: Held, target: float | None) -> Setting:
        """The most sensitive setting whose inner cross-validation meets the target, or else the most specific."""
        options = self.study.options
        usual = Setting(options.tolerance, options.margin, options.most_events)
        if target is None:
            return usual
        if held not in self._inner:
            self._inner[held] = self._inner_rates(held)
        rates = self._inner[held]

        def merit(one: Setting) -> tuple[float, ...]:
            nearness = -abs(one.tolerance - usual.tolerance), -abs(one.margin - usual.margin), one.most_events or np.inf
            return min(rates[one][1], target), *rates[one], *nearness

        return max(rates, key=merit, default=usual)

    def _inner_rates(self, held: Held) -> dict[Setting, tuple[float, float]]:
        options = self.study.options
        rates: dict[Setting, tuple[float, float]] = {}
        inner = {fold: self.study.folds == fold for fold in range(options.folds) if fold not in held}
        margins = sorted({*MARGINS, options.margin})
        sizes = [options.most_events, *(size for size in SIZES if size < (options.most_events or np.inf))]
        for tolerance in self.builder.plan.tolerances:
            panels = [self.panel(tuple(sorted((*held, fold))), tolerance) for fold in inner]
            panels = [replace(one, values=one.values[:, own]) for one, own in zip(panels, inner.values(), strict=True)]
            # A setting that finds no event has nothing to offer, which also spares nearly every permutation.
            for size in sizes if any(map(len, panels)) else []:
                tallies = (
                    self._tally(panel.first(size), np.array(margins)[:, None], self.labels[patients])
                    for panel, patients in zip(panels, inner.values(), strict=True)
                )
                found = np.nan_to_num(reduce(add, tallies).rates).T.tolist()
                rates |= {Setting(tolerance, m, size): (a, b) for m, (a, b) in zip(margins, found, strict=True)}
        return rates

    def _tally(self, panel: Panel, margins: Floats, labels: Ints) -> Tally:
        flags = flagged(panel.fired(margins), panel.target, self.builder.marked)
        return Tally.of(flags, labels, panel.coverage >= MIN_COVERAGE)

    def _calls(self, panel: Panel, margin: float, patients: Bools) -> Calls:
        flags, covered = flagged(panel.fired(margin), panel.target, self.builder.marked) & patients, panel.coverage
        judged = (covered >= MIN_COVERAGE) & patients
        return Calls(flags, judged, (covered == 1) & patients, Tally.of(flags, self.labels, judged), len(panel))

    def fitted(self, held: Held, target: float | None) -> tuple[Panel, Setting]:
        setting = self.setting(held, target)
        return self.panel(held, setting.tolerance).first(setting.most_events), setting

    def in_sample(self, target: float | None) -> Calls:
        panel, setting = self.fitted((), target)
        return self._calls(panel, setting.margin, np.ones(len(self.labels), dtype=bool))

    def held_out(self, target: float | None) -> Calls:
        parts = []
        for fold in range(self.study.options.folds):
            panel, setting = self.fitted((fold,), target)
            parts.append(self._calls(panel, setting.margin, self.study.folds == fold))
        flags, judged, complete, tally, events = (
            reduce(add, (vars(part)[name] for part in parts)) for name in vars(parts[0])
        )
        return Calls(flags, judged, complete, tally, events / len(parts))

    def row(self, target: float | None) -> dict[str, float]:
        """Held-out figures, with the in-sample ones beside them."""
        new, seen = self.held_out(target), self.in_sample(target)
        sensitivity, specificity = seen.tally.rates
        beside = {"in_sample_sensitivity": sensitivity, "in_sample_specificity": specificity}
        sizes = {"events": int(seen.events), "mean_events_in_folds": new.events, "patients": new.tally.patients}
        return new.tally.figures() | beside | sizes


def permutation_null(builder: Builder, runner: Runner) -> pd.DataFrame:
    target = builder.plan.study.options.specificity

    def repeat(draw: int) -> list[float]:
        procedure = Procedure(builder, draw)
        new, seen = procedure.held_out(target).tally, procedure.in_sample(target)
        return [draw, new.youden, *new.rates, *seen.tally.rates, seen.events]

    rows = list(runner.map(repeat, range(1, len(builder.plan.draws)), "Shuffling the outcome"))
    rates = ["sensitivity", "specificity"]
    columns = ["permutation", "youden", *rates, *(f"in_sample_{name}" for name in rates), "events"]
    return pd.DataFrame(rows, columns=columns, dtype=float)


def trade_off(procedure: Procedure) -> pd.DataFrame:
    """What each specificity target gives, with its setting chosen anew inside each fold."""
    targets = sorted({*TARGETS, procedure.study.options.specificity or TARGETS[0]})
    return pd.DataFrame({"target": one} | procedure.row(one) | procedure.setting((), one)._asdict() for one in targets)


def integration_table(procedure: Procedure) -> pd.DataFrame:
    """The whole procedure on every subset of the types. Each type keeps the bar that it has among them all."""
    study, builder = procedure.study, procedure.builder
    searched, rows = [TYPES.index(kind) for kind in study.tracks], []
    real = (builder.regions(trial, n) for trial in builder.plan.trials if not trial.draw for n in range(builder.marked))
    fruitful = set(builder.kinds[builder.shortlist.regions.row[np.concatenate(list(real))]].tolist())
    known: dict[Types, dict[str, float]] = {}
    for size in range(1, len(searched) + 1):
        for subset in combinations(searched, size):
            types = frozenset(fruitful.intersection(subset))
            if types not in known:
                known[types] = Procedure(builder, 0, types, procedure).row(study.options.specificity)
            rows.append({"types": " + ".join(type_title(TYPES[kind]) for kind in subset), "count": size} | known[types])
    return pd.DataFrame(rows)
