"""The whole recipe, from screen to model, carried out afresh on each training set.

One pass over the features screens them for every training set at once; only the survivors are then held.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oncoweave.analyses.prognosis.options import PrognosisOptions
from oncoweave.analyses.prognosis.scores import EACH_WAY, Score, fit_by_elimination, fit_clinical, fit_lasso
from oncoweave.engine.folds import assign_folds, random_stream
from oncoweave.engine.runner import Matrix, Runner
from oncoweave.prepare.design import Design
from oncoweave.stats.arrays import Floats, Ints, centre_within, divide
from oncoweave.stats.cox import martingale_residuals
from oncoweave.stats.cox_screen import screen_subsets
from oncoweave.stats.survival import Survival


@dataclass(frozen=True)
class Trained:
    """What one training set gave, by model: each kind of score, `clinical` and `combined`."""

    scores: dict[str, Score]
    risks: dict[str, Floats]
    """For every patient, in the training set or not."""


class _Leaders:
    """For each training set, the features with the largest statistic so far. Ties go to the first."""

    def __init__(self, sets: int, size: int) -> None:
        self._size = size
        self._features = np.empty((sets, 0), dtype=np.int64)
        self._values = np.empty((sets, 0))

    def add(self, values: Floats, features: Ints) -> None:
        # Rounded, so that features with equal values tie whatever block they came in.
        values = np.hstack([self._values, np.nan_to_num(values.round(9), nan=-np.inf)])
        features = np.hstack([self._features, np.broadcast_to(features, (len(values), len(features)))])
        best = np.argsort(-values, axis=1, kind="stable")[:, : self._size]
        self._values, self._features = (
            np.take_along_axis(values, best, 1),
            np.take_along_axis(features, best, 1),
        )

    def of(self, number: int) -> tuple[Ints, Floats]:
        found = self._values[number] > 0
        return self._features[number, found], self._values[number, found]


def train_all(
    matrix: Matrix,
    outcome: Survival,
    clinical: Design,
    trains: Sequence[Ints],
    options: PrognosisOptions,
    runner: Runner,
) -> list[Trained]:
    parts = [outcome[train] for train in trains]
    bases = [fit_clinical(clinical, *pair, options.clinical_p) for pair in zip(trains, parts, strict=True)]
    base_risks = [base(clinical.values[base.features]) for base in bases]
    leaders = _screen(matrix, outcome, trains, base_risks if clinical.terms else None, options, runner)
    held = np.unique(np.concatenate([lead.of(n)[0] for lead in leaders.values() for n in range(len(trains))]))
    values = matrix.rows(held)

    def rows(features: Ints) -> Floats:
        return values[np.searchsorted(held, features)]

    def train_one(number: int) -> Trained:
        train, part = trains[number], parts[number]
        folds = assign_folds(2 * part.strata + part.event, random_stream(options.seed, "penalty", number))
        scores: dict[str, Score] = {}
        for kind in options.kinds:
            if kind == "lasso":
                chosen = leaders["either"].of(number)[0]
                scores[kind] = fit_lasso(chosen, rows(chosen)[:, train], part, folds)
            else:
                both, strength = np.hstack([leaders[way].of(number) for way in ("adverse", "favourable")])
                chosen = both[np.argsort(-strength, kind="stable")].astype(np.int64)
                scores[kind] = fit_by_elimination(
                    chosen, rows(chosen)[:, train], part, at_median=kind == "median-split"
                )
        if clinical.terms:
            chosen = leaders["residual"].of(number)[0]
            scores["combined"] = fit_lasso(
                chosen, rows(chosen)[:, train], part, folds, base_risks[number][train]
            )
        risks = {name: score(rows(score.features)) for name, score in scores.items()}
        if clinical.terms:
            risks |= {"clinical": base_risks[number], "combined": base_risks[number] + risks["combined"]}
            scores["clinical"] = bases[number]
        return Trained(scores, risks)

    return list(runner.map(train_one, range(len(trains)), "Fitting a model to each split"))


def _screen(
    matrix: Matrix,
    outcome: Survival,
    trains: Sequence[Ints],
    base_risks: Sequence[Floats] | None,
    options: PrognosisOptions,
    runner: Runner,
) -> dict[str, _Leaders]:
    sizes = {"either": options.screen_size} if "lasso" in options.kinds else {}
    sizes |= {"adverse": EACH_WAY, "favourable": EACH_WAY} if options.kinds != ["lasso"] else {}
    sizes |= {"residual": options.screen_size} if base_risks else {}
    subsets = [outcome.risk_sets_of(train) for train in trains]
    member, residuals = np.zeros((2, len(trains), len(outcome)))
    for number, train in enumerate(trains):
        member[number, train] = 1
        if base_risks:
            residuals[number, train] = martingale_residuals(base_risks[number][train], outcome[train])

    def statistics(values: Floats, features: Ints) -> tuple[Ints, dict[str, Floats]]:
        z = screen_subsets(values, subsets)
        found = {"either": np.abs(z), "adverse": z, "favourable": -z}
        if base_risks:
            # Proportional to the correlation with the clinical residuals, in the training set.
            centred = np.nan_to_num(centre_within(values, outcome.strata))
            spread = member @ (centred * centred).T - (member @ centred.T) ** 2 / member.sum(axis=1)[:, None]
            correlation = divide(np.abs(residuals @ centred.T), np.sqrt(np.maximum(spread, 0)))
            found["residual"] = np.where(np.isnan(z), np.nan, correlation)
        return features, found

    leaders = {name: _Leaders(len(trains), size) for name, size in sizes.items()}
    for features, found in runner.map_blocks(statistics, matrix, "Screening inside each split"):
        for name, lead in leaders.items():
            lead.add(found[name], features)
    return leaders
