"""The saved risk score, and its use on new samples."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from oncoweave.analyses.prognosis.external import validate
from oncoweave.analyses.prognosis.options import ScoreKind
from oncoweave.analyses.prognosis.scores import Score
from oncoweave.cohort.account import Account
from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.layer import TITLES, Layer
from oncoweave.engine.runner import Runner
from oncoweave.errors import ScaleError, TooLittleDataError, some
from oncoweave.prepare.normalise import LayerView, allows, analysis_scale, default_normalisation, view_of
from oncoweave.prepare.platform import Profile, off_platform
from oncoweave.report.wording import counted
from oncoweave.results.model import FormField, Model, Prediction
from oncoweave.results.predict_options import PredictOptions
from oncoweave.stats.arrays import Floats
from oncoweave.stats.moments import row_moments
from oncoweave.vocabulary import LayerName, Normalisation, Scale

FEWEST_TO_RESTANDARDISE = 20
_DEPTH_COVERAGE = 0.8
_STRAY_SDS, _FEWEST_STRAYS = 5, 4
_REMEDY = f"With {FEWEST_TO_RESTANDARDISE} or more tumours, --restandardise gives scores relative to their cohort."


class Term(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    feature: str
    weight: float
    mean: float
    sd: float = Field(gt=0)
    median: float | None = None


class PrognosisModel(Model):
    """A higher score means a higher hazard."""

    analysis: Literal["prognosis"] = "prognosis"
    kind: ScoreKind
    endpoint: str
    layer: LayerName
    scale: Scale
    analysis_scale: str
    normalisation: Normalisation | None
    terms: list[Term] = Field(min_length=1, repr=False)
    threshold: float | None
    """Scores above it are high risk. None where the groups were cut within strata."""
    stratified: bool
    held_out: dict[str, Any]
    profiles: list[Profile] = Field(repr=False)
    """A spread of features, then the model's own, for panels that measure no others."""
    depth_features: list[str] = Field(repr=False)
    """The features over which each sample's depth is measured."""

    def apply(self, cohort: Cohort, options: PredictOptions, training: Cohort | None) -> Prediction:
        layer, account = cohort.layer(self.layer), Account()
        features = [term.feature for term in self.terms]
        tumours = layer.samples.get_indexer(pd.Index(cohort.tumours(self.layer)))
        coverage = self._coverage(view_of(layer, features).stored(np.arange(len(features))), cohort, options)
        view = self._view(layer, cohort.name, options)
        values = _rows(view, features)
        score, off_scale = self._score(), np.zeros(len(layer.samples), dtype=bool)
        if options.restandardise:
            score = _restandardised(score, values[:, tumours], cohort.name)
            values[~(score.sds > 0)] = np.nan
        else:
            profiles = [(profile, _rows(view, profile.features)) for profile in self.profiles]
            self._refuse_stray_features(values[:, tumours], cohort.name, options)
            off_scale = off_platform(profiles, view.shape[1], tumours, cohort.name, _REMEDY)
        coverage = self._coverage(values, cohort, options)
        notes = np.select(
            [coverage < options.min_coverage, off_scale],
            ["too few features measured", "unlike the training samples"],
            "",
        )
        for note in sorted(set(notes) - {""}):
            account.leave_out("samples", f"get no score: {note}", layer.labels[notes == note])
        risk = np.where(notes == "", score(values), np.nan)
        relative = options.restandardise or layer.scale == "z-score"
        samples = cohort.samples_in(self.layer)
        table = pd.DataFrame(
            {
                "sample": layer.labels,
                "score": risk,
                "coverage": coverage,
                "risk_group": self._groups(risk),
                "relative_to": "this cohort" if relative else "training cohort",
                "patient": samples["patient"].to_numpy(),
                "kind": samples["kind"].to_numpy(),
                "note": notes,
            }
        )
        absent = [feature for feature, row in zip(features, values, strict=True) if np.isnan(row).all()]
        account.leave_out("model features", "are not measured, and count as the average", absent)
        messages = [
            f"Scored {counted(int((notes == '').sum()), 'samples')} on {len(features) - len(absent)} of"
            f" {counted(len(features), 'features')}."
        ]
        messages += ["The scores are relative to this cohort."] * relative
        messages += ["This model did not beat chance on its own held-out patients."] * (
            not self.held_out.get("beats_chance")
        )
        summary, lines = validate(self, cohort, pd.Series(risk, index=layer.samples), options, training, account)
        return Prediction(table, {"relative_to_cohort": relative} | summary, messages + lines, account)

    def form_fields(self) -> list[FormField]:
        return [] if self.depth_features else [(self.layer, term.feature, self.scale) for term in self.terms]

    def layers_used(self) -> list[LayerName]:
        return [self.layer]

    def _score(self) -> Score:
        weights, means, sds, medians = np.array([[t.weight, t.mean, t.sd, t.median] for t in self.terms], dtype=float).T
        return Score(np.arange(len(weights)), weights, means, sds, medians if self.kind == "median-split" else None)

    def _groups(self, risk: Floats) -> Any:
        if self.threshold is None:
            return None
        return pd.Series(np.where(risk > self.threshold, "high", "low")).where(~np.isnan(risk))

    def _coverage(self, values: Floats, cohort: Cohort, options: PredictOptions) -> Floats:
        weights = np.abs([term.weight for term in self.terms])
        coverage: Floats = (weights @ ~np.isnan(values) / weights.sum()).round(12)
        if coverage.max() < options.min_coverage:
            absent = [term.feature for term, row in zip(self.terms, values, strict=True) if np.isnan(row).any()]
            raise TooLittleDataError(
                f"{cohort.name} measures {coverage.max():.0%} of the model's weight, and {options.min_coverage:.0%} is "
                f"needed. It lacks {some(absent, 6)}. Check its ids, or fit a model on the features that both have."
            )
        return coverage

    def _refuse_stray_features(self, tumours: Floats, name: str, options: PredictOptions) -> None:
        """A few patients may lose a gene. If most seem to, it was not measured as in training."""
        score = self._score()
        far = np.abs(tumours - score.means[:, None]) > _STRAY_SDS * score.sds[:, None]
        stray = far.sum(axis=1) > max(tumours.shape[1] / 2, _FEWEST_STRAYS)
        if np.abs(score.weights)[stray].sum() > (1 - options.min_coverage) * np.abs(score.weights).sum():
            features = some(term.feature for term, odd in zip(self.terms, stray, strict=True) if odd)
            raise ScaleError(
                f"In most of {name}, {features} lies over {_STRAY_SDS} SD from the training mean. If it was not "
                "measured, "
                f"leave its cells empty. {_REMEDY}"
            )

    def _view(self, layer: Layer, name: str, options: PredictOptions) -> LayerView:
        """The layer, normalised as the training samples were."""
        alike = analysis_scale(layer) == self.analysis_scale and allows(layer, self.normalisation)
        # Logged as they are, counts would still carry their depth.
        alike = alike and not (layer.scale == "counts" and self.normalisation == "log" and self.scale != "counts")
        measured = layer.features.intersection(pd.Index(self.depth_features))
        if alike and len(measured) >= _DEPTH_COVERAGE * len(self.depth_features):
            return view_of(layer, self.depth_features or None).normalised(self.normalisation, Runner())
        if options.restandardise:
            return view_of(layer).normalised(default_normalisation([layer]), Runner())
        if alike:
            raise ScaleError(
                f"The model measures each sample's depth over {len(self.depth_features):,} features, and {name} has "
                f"{len(measured):,} of them. {_REMEDY}"
            )
        raise ScaleError(
            f"The model was fitted on {self.scale} {TITLES[self.layer]}, and {name}'s is {layer.scale}. {_REMEDY}"
        )


def _rows(view: LayerView, features: list[str]) -> Floats:
    return replace(view, features=view.layer.features.get_indexer(pd.Index(features))).rows(np.arange(len(features)))


def _restandardised(score: Score, tumours: Floats, name: str) -> Score:
    """The same weights, with the new cohort's centres and spreads."""
    if tumours.shape[1] < FEWEST_TO_RESTANDARDISE:
        raise TooLittleDataError(
            f"--restandardise needs {FEWEST_TO_RESTANDARDISE} patients' tumours to estimate means and SDs, and {name} "
            f"has {tumours.shape[1]}. Score them together with more tumours from the same platform."
        )
    means, sds = row_moments(tumours)
    sds[np.count_nonzero(~np.isnan(tumours), axis=1) < FEWEST_TO_RESTANDARDISE // 2] = np.nan
    medians = None if score.medians is None else pd.DataFrame(tumours).median(axis=1).to_numpy()
    return replace(score, means=means, sds=sds, medians=medians)
