"""An index as a saved model, and its use on new samples."""

from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, ValidationError, model_validator

from oncoweave.analyses.stemness.index import MAX_DRIFT, Index, likeness, score_layer, stretched
from oncoweave.analyses.stemness.options import IndexLayer
from oncoweave.cohort.account import Account
from oncoweave.cohort.cohort import Cohort
from oncoweave.engine.runner import Runner
from oncoweave.errors import StoreError, TooLittleDataError
from oncoweave.report.wording import counted
from oncoweave.results.model import Model, Prediction, read_model
from oncoweave.results.predict_options import PredictOptions


class StemnessModel(Model):
    """A higher score means more like a stem cell. The fields are those of `Index`."""

    analysis: Literal["stemness"] = "stemness"
    name: str = Field(pattern=r"^[A-Za-z][\w-]{0,59}$")
    layer: IndexLayer
    low: float
    high: float
    anchor: str
    held_out: dict[str, Any] = Field(default_factory=dict)
    features: list[str] = Field(min_length=1, repr=False)
    weights: list[float] = Field(repr=False)
    typical: list[float] = Field(repr=False)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not len(set(self.features)) == len(self.features) == len(self.weights) == len(self.typical):
            raise ValueError("each feature needs one weight and one typical level")
        if self.high <= self.low or not any(self.weights):
            raise ValueError("it needs a weight, and high must be above low")
        return self

    @classmethod
    def of(cls, index: Index, checksums: list[str], held_out: dict[str, Any]) -> Self:
        fields = {name: value.tolist() if hasattr(value, "tolist") else value for name, value in vars(index).items()}
        return cls(**fields, training_checksums=checksums, held_out=held_out)

    def index(self) -> Index:
        arrays = pd.Index(self.features), np.array(self.weights), np.array(self.typical)
        return Index(self.name, self.layer, *arrays, self.low, self.high, self.anchor)

    def apply(self, cohort: Cohort, options: PredictOptions, training: Cohort | None) -> Prediction:
        index, layer, account = self.index(), cohort.layer(self.layer), Account()
        likeness(index, layer, cohort.name)
        found = score_layer(index, layer, cohort.name, Runner())
        covered = found["coverage"] >= options.min_coverage
        if not covered.any():
            raise TooLittleDataError(
                f"{cohort.name} measures {found['coverage'].max():.0%} of {self.name}, and {options.min_coverage:.0%} "
                "is"
                " needed. Check its ids, or train an index on the features that both have."
            )
        raw = found["raw"].where(covered).to_numpy()
        score = stretched(raw) if options.restandardise else found["scaled"].where(covered).to_numpy()
        if np.isnan(score).all():
            raise TooLittleDataError(
                "--restandardise needs two samples that differ."
                if options.restandardise
                else f"The features that {cohort.name} lacks could move {self.name} by more than {MAX_DRIFT}, or its"
                " values are all alike. --restandardise gives scores relative to this cohort."
            )
        account.leave_out("samples", "get no score: too few features measured", layer.labels[np.isnan(score)])
        relative_to = "this cohort" if options.restandardise else self.anchor
        columns = {"sample": layer.labels, "score": score, "coverage": found["coverage"].to_numpy(), "raw": raw}
        table = pd.DataFrame(columns | {"relative_to": relative_to})
        table = table.join(cohort.samples_in(self.layer).reset_index(drop=True))
        scored = counted(int(table["score"].count()), "samples")
        message = f"Scored {scored} by {self.name}, on the scale of {relative_to}."
        return Prediction(table, {"relative_to_cohort": options.restandardise}, [message], account)


def read_index(path: Path) -> Index:
    """From a model.json, or the one in a run's folder."""
    file = path / "model.json" if path.is_dir() else path
    saved = read_model(file)
    if saved.get("analysis") != "stemness":
        raise StoreError(f"{file} is not a stemness index. Give --model the model.json of stemness-train.")
    try:
        return StemnessModel.model_validate(saved).index()
    except ValidationError as error:
        raise StoreError(f"{file} is damaged: {error.errors()[0]['msg']}.") from error
