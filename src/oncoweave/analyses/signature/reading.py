"""Putting a layer of any cohort on the scale of the discovery cohort, or refusing it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from oncoweave.cohort.layer import TITLES, Layer
from oncoweave.engine.runner import Runner
from oncoweave.errors import ScaleError
from oncoweave.prepare.normalise import LayerView, analysis_scale, default_normalisation, is_unlogged, view_of
from oncoweave.prepare.platform import Profile, off_platform
from oncoweave.stats.arrays import Bools, Floats, Ints
from oncoweave.vocabulary import LayerName, Normalisation, Scale

CALLED: tuple[LayerName, ...] = ("mutations", "copy_number")
"""Layers that are reduced to calls, which mean the same on every platform."""
_DEPTH_COVERAGE = 0.8


def shared_features(layers: Sequence[Layer]) -> "pd.Index[str]":
    combine = pd.Index.union if all(layer.unlisted_are_zero for layer in layers) else pd.Index.intersection
    return reduce(combine, (layer.features for layer in layers)).sort_values()


def read_features(view: LayerView, features: Sequence[str]) -> Floats:
    """Normalised values; mutations as 0 or 1, and copy number as -1 (deleted), 0 or 1 (amplified)."""
    layer = view.layer
    positions, places = np.unique(layer.features.get_indexer(pd.Index(features)), return_inverse=True)
    values = replace(view, features=positions).rows(np.arange(len(positions)))
    if layer.name in CALLED:
        # Beyond GISTIC's single gain or loss: over four copies, or under one.
        low, high = {"gistic": (-1.5, 1.5), "log-ratio": (-1, 1), "linear": (1, 4), "binary": (-1, 0)}[layer.scale]
        values = np.where(np.isnan(values), np.nan, 1.0 * (values > high) - (values < low))
    return values[places]


class Reading(BaseModel):
    """How the discovery cohort's layer was measured."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    scale: Scale
    analysis_scale: str
    normalisation: Normalisation | None
    depth_features: list[str] = Field(repr=False)
    profiles: list[Profile] = Field(repr=False)
    """A spread of features, then the panel's own, for assays that measure no others."""

    @classmethod
    def of(cls, layers: Sequence[Layer]) -> Self:
        method = None if layers[0].name in CALLED else default_normalisation(layers)
        first = next((layer for layer in layers if layer.scale == "counts"), layers[0])
        depth = list(shared_features(layers)) if method == "upper-quartile" else []
        return cls(
            scale=first.scale,
            analysis_scale=analysis_scale(first),
            normalisation=method,
            depth_features=depth,
            profiles=[],
        )

    @property
    def typed_scale(self) -> Scale:
        """The scale for a few values on their own. Counts must first be scaled to an upper quartile of 1,000."""
        return "linear" if self.scale == "counts" else self.scale

    def view(self, layer: Layer, cohort: str, runner: Runner, remedy: str) -> LayerView:
        if layer.name in CALLED:
            return view_of(layer)
        title, depth = TITLES[layer.name], self.depth_features
        if analysis_scale(layer) != self.analysis_scale or (layer.scale == "counts" and not depth):
            raise ScaleError(f"The signature reads {self.scale} {title}, and {cohort}'s is {layer.scale}. {remedy}")
        measured = len(layer.features.intersection(pd.Index(depth)))
        if depth and is_unlogged(layer) and measured >= _DEPTH_COVERAGE * len(depth):
            return view_of(layer, depth).normalised(self.normalisation, runner)
        if layer.scale == "counts":
            raise ScaleError(
                f"Depth is measured over {len(depth):,} genes, and {cohort} has counts for {measured:,} of them. Give "
                "them all, or give linear values scaled to an upper quartile of 1,000."
            )
        return view_of(layer).normalised(default_normalisation([layer]), runner)

    def unlike(self, view: LayerView, tumours: Ints, cohort: str, remedy: str) -> Bools:
        """The samples unlike any in discovery. If most `tumours` are, the cohort is refused."""
        judged = [(profile, read_features(view, profile.features)) for profile in self.profiles]
        name = f"{cohort}'s {TITLES[view.layer.name]}"
        return off_platform(judged, view.shape[1], tumours, name, remedy)
