"""A genotype layer's features are named `chromosome:position:id`."""

import pandas as pd

from oncoweave.cohort.layer import Layer


def variant_name(chromosome: str, position: int, identifier: str) -> str:
    # Padded, so that sorting by name keeps neighbours in one chunk of the store.
    return f"{chromosome}:{position:09}:{identifier}"


def variant_positions(layer: Layer) -> pd.DataFrame:
    """`chromosome` and `position` of each variant, in the layer's order."""
    parts = [name.split(":", 2) for name in layer.features]
    columns = {"chromosome": [part[0] for part in parts], "position": [int(part[1]) for part in parts]}
    return pd.DataFrame(columns, index=layer.features)
