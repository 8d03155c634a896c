"""A simulated cohort under construction, for plantings to write their truth into."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oncoweave.cohort.layer import Layer, Stored
from oncoweave.cohort.simulation.options import SimulationOptions
from oncoweave.stats.arrays import Bools, Floats, Ints
from oncoweave.vocabulary import LayerName


@dataclass(frozen=True)
class Samples:
    """Every sample's hidden state. A normal's risk is 0."""

    ids: "pd.Index[str]"
    patient: Ints
    """Rows of the clinical table."""
    is_tumour: Bools
    cancer: Ints
    risk: Floats
    depth: Floats
    """What each sample's counts are multiplied by."""


@dataclass
class World:
    """One planting's view. `genes` and `mirnas` are its own share; no other planting touches them."""

    options: SimulationOptions
    samples: Samples
    rng: np.random.Generator
    genes: list[str]
    """Those with the most layers first. In a small cohort there may be few or none."""
    mirnas: list[str]
    layers: dict[LayerName, Layer]
    clinical: pd.DataFrame
    """Add columns to it."""
    truth: dict[str, Any] = field(default_factory=dict)
    """Fill it, with JSON's types."""

    def probes_of(self, gene: str) -> list[str]:
        layer = self.layers.get("methylation")
        return list(layer.features[layer.genes == gene]) if layer else []

    def counts(self, log_expression: Floats) -> Floats:
        """Read counts at each sample's depth, from natural-log means."""
        return np.asarray(self.rng.poisson(self.samples.depth * np.exp(log_expression)), dtype=float)

    def overwrite(self, name: LayerName, rows: dict[str, Floats]) -> None:
        """Set features' values in every sample. Features and layers that the cohort lacks are passed over."""
        layer = self.layers.get(name)
        if layer and (present := sorted(feature for feature in rows if feature in layer.features)):
            values = np.array([rows[feature] for feature in present], dtype=np.float32)
            positions = layer.features.get_indexer(pd.Index(present))
            self.layers[name] = replace(layer, read=partial(_overlaid, layer, positions, values))


def _overlaid(layer: Layer, positions: Ints, planted: Stored, features: Ints) -> Stored:
    values, changed = layer.read(features), np.isin(features, positions)
    values[changed] = planted[np.searchsorted(positions, features[changed])]
    return values
