"""The values behind events, for some tumours. Discovery, confirmation and prediction all read them here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from oncoweave.analyses.signature.arms import call_arms
from oncoweave.analyses.signature.event_types import CONTINUOUS, LAYERS, EventType
from oncoweave.analyses.signature.reading import read_features
from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.samples import TUMOURS
from oncoweave.engine.runner import block_rows, spans
from oncoweave.patients.pairing import paired_samples
from oncoweave.prepare.normalise import LayerView
from oncoweave.stats.arrays import Floats, Ints
from oncoweave.stats.moments import row_moments
from oncoweave.vocabulary import LayerName

FEWEST_NORMALS = 3
LEAST_CHANGE: dict[LayerName, float] = {"expression": 0.5, "methylation": 0.1}
"""Normals can be so alike that two SDs mean nothing."""
_NOT_MEASURED = 2
TRACK_COLUMNS = ["type", "feature", "gene", "sign", "partner", "partner_sign", "arm"]
"""A track is what an event is a range of: a feature or an arm, with any state and expressed partner."""


@dataclass(frozen=True)
class Assay:
    """One layer of one cohort."""

    view: LayerView
    tumours: Ints
    """Each tumour's column, or -1."""
    matched: Ints
    """The column of its patient's normal, or -1."""
    rescaling: pd.DataFrame | None = None
    """`factor` and `offset` by feature, for another platform."""

    @classmethod
    def of(cls, cohort: Cohort, view: LayerView, samples: Sequence[str]) -> Self:
        layer, chosen = view.layer, cohort.samples.loc[list(samples)]
        listed = cohort.samples_in(layer.name)
        names = paired_samples(cohort, samples, layer.name)
        normals = listed[listed["kind"] == "normal"].drop_duplicates("patient")
        matched = pd.Series(normals.index, index=normals["patient"]).reindex(chosen["patient"])
        return cls(
            view, layer.samples.get_indexer(pd.Index(names, dtype=object)), layer.samples.get_indexer(pd.Index(matched))
        )

    def read(self, features: Sequence[str], columns: Ints) -> Floats:
        # Only these samples are normalised: one cancer may be a thirtieth of them.
        measured = columns >= 0
        values = read_features(self.view.take_samples(columns[measured]), features)
        if not measured.all():
            values, found = np.full((len(values), len(columns)), np.nan), values
            values[:, measured] = found
        if self.rescaling is None:
            return values
        factor, offset = self.rescaling.reindex(pd.Index(features)).to_numpy().T[:, :, None]
        return np.asarray(values * factor + offset)

    def read_arms(self, arms: Sequence[str]) -> Floats:
        """Return arms by tumours: -1 where lost, 1 where gained, and otherwise 0."""
        calls = self._arm_calls.reindex(pd.Index(arms)).to_numpy(dtype=float)
        return np.where(self.tumours >= 0, calls[:, self.tumours], np.nan)

    @cached_property
    def _arm_calls(self) -> pd.DataFrame:
        return call_arms(self.view.layer)


def tumour_samples(cohort: Cohort, samples: "pd.Index[str]") -> "pd.Index[str]":
    return samples[cohort.samples["kind"][samples].isin(TUMOURS).to_numpy()]


def summarise_normals(sources: Sequence[tuple[Assay, Ints]], features: "pd.Index[str]") -> pd.DataFrame:
    """`mean`, `sd` and `count` of the features that enough of the normals measure. Sources give their columns."""
    parts = [np.empty((0, 3))]
    for block in spans(len(features), block_rows(max(assay.view.shape[1] for assay, _ in sources))):
        values = np.hstack([assay.read(list(features[block]), columns) for assay, columns in sources])
        parts.append(np.column_stack([*row_moments(values), np.count_nonzero(~np.isnan(values), axis=1)]))
    summary = pd.DataFrame(np.vstack(parts), features, ["mean", "sd", "count"])
    return summary[summary["count"] >= FEWEST_NORMALS]


@dataclass(frozen=True)
class Assays:
    """Tumours of one or more cohorts, side by side. A layer or feature that one lacks is NaN."""

    parts: Sequence[tuple[int, Mapping[LayerName, Assay]]]
    """Each cohort's number of tumours, and its layers."""
    normals: Mapping[LayerName, pd.DataFrame] = field(default_factory=dict)
    normal_sds: float = 2.0
    expression_shifts: pd.DataFrame | None = None
    """Worked out once where probes link to genes all over the expression layer."""

    def __len__(self) -> int:
        return sum(count for count, _ in self.parts)

    def has(self, layer: LayerName) -> Any:
        return np.concatenate(
            [own[layer].tumours >= 0 if layer in own else np.zeros(count, dtype=bool) for count, own in self.parts]
        )

    def levels(self, layer: LayerName, features: Sequence[str], *, matched: bool = False) -> Floats:
        return np.hstack(
            [
                own[layer].read(features, own[layer].matched if matched else own[layer].tumours)
                if layer in own
                else np.full((len(features), count), np.nan)
                for count, own in self.parts
            ]
        )

    def arms(self, layer: LayerName, arms: Sequence[str]) -> Floats:
        parts = [
            own[layer].read_arms(arms) if layer in own else np.full((len(arms), count), np.nan)
            for count, own in self.parts
        ]
        return np.hstack(parts)

    def _shifts(self, layer: LayerName, features: Sequence[str]) -> Ints:
        """1 above normal, -1 below, 0 or `_NOT_MEASURED`. Normal is the patient's own, or else the normals' mean."""
        if layer == "expression" and self.expression_shifts is not None:
            return self.expression_shifts.to_numpy()[self.expression_shifts.index.get_indexer(pd.Index(features))]
        # A feature has a track for each direction and partner.
        places, distinct = pd.factorize(pd.Index(features))
        mean, sd = self.normals[layer].reindex(distinct)[["mean", "sd"]].to_numpy(dtype=float).T[:, :, None]
        own = self.levels(layer, distinct.tolist(), matched=True)
        change = self.levels(layer, distinct.tolist()) - np.where(np.isnan(own), mean, own)
        least = np.maximum(self.normal_sds * sd, LEAST_CHANGE[layer])
        shifts = (change > least).astype(np.int8) - (change < -least)
        shifts[np.isnan(change) | np.isnan(least)] = _NOT_MEASURED
        return np.asarray(shifts[places])

    def remembering(self, genes: "pd.Index[str]") -> Self:
        blocks = spans(len(genes), block_rows(len(self)))
        shifts = np.vstack([self._shifts("expression", list(genes[block])) for block in blocks])
        return replace(self, expression_shifts=pd.DataFrame(shifts, genes))

    def values(self, tracks: pd.DataFrame) -> Floats:
        """Tracks by tumours: the level itself, or 1 where the state is present. NaN where it was not assayed."""
        values = np.empty((len(tracks), len(self)), dtype=np.float32)
        kinds, are_arms = tracks["type"].to_numpy(), tracks["arm"].to_numpy(dtype=bool)
        for kind, is_arm in set(zip(kinds, are_arms, strict=True)):
            rows = np.flatnonzero((kinds == kind) & (are_arms == is_arm))
            values[rows] = self._values(kind, tracks.iloc[rows], is_arm)
        return values

    def _values(self, kind: EventType, tracks: pd.DataFrame, is_arm: bool) -> Floats:
        layer, features = LAYERS[kind][0], tracks["feature"].tolist()
        own: Floats | Ints
        if kind == "functional_methylation":
            own = self._shifts(layer, features)
            unknown = own == _NOT_MEASURED
        else:
            own = self.arms(layer, features) if is_arm else self.levels(layer, features)
            if kind in CONTINUOUS:
                return own
            unknown = np.isnan(own)
        present = own == tracks["sign"].to_numpy(np.int8)[:, None]
        if len(LAYERS[kind]) > 1:
            partner = self._shifts("expression", tracks["partner"].tolist())
            present &= partner == tracks["partner_sign"].to_numpy(np.int8)[:, None]
            unknown |= partner == _NOT_MEASURED
        values: Floats = present.astype(np.float32)
        values[unknown] = np.nan
        return values


@dataclass(frozen=True)
class TrackMatrix:
    """Tracks by tumours, for the runner to stream."""

    assays: Assays
    tracks: pd.DataFrame
    samples: Ints | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.tracks), len(self.assays if self.samples is None else self.samples)

    def rows(self, features: Ints) -> Floats:
        values = self.assays.values(self.tracks.iloc[features])
        return values if self.samples is None else values[:, self.samples]

    def take_samples(self, samples: Ints) -> Self:
        return replace(self, samples=samples if self.samples is None else self.samples[samples])
