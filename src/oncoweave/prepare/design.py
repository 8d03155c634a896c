"""Clinical variables as numeric terms of a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oncoweave.cohort.clinical import as_levels
from oncoweave.errors import InputError, some
from oncoweave.stats.arrays import Bools, Floats, Ints

MAX_LEVELS = 30


@dataclass(frozen=True)
class Design:
    values: Floats
    """Terms by patients, with NaN for gaps."""
    terms: tuple[str, ...]
    variables: tuple[str, ...]
    """The variable that each term comes from."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.variables))

    @property
    def complete(self) -> Bools:
        return np.asarray(~np.isnan(self.values).any(axis=0))


def design_of(table: pd.DataFrame) -> Design:
    """A number is one term; text gets one for each level but the commonest."""
    rows, terms, variables = [], [], []
    for name, column in table.items():
        for term, values in _terms(str(name), column).items():
            rows.append(values)
            terms.append(term)
            variables.append(str(name))
    return Design(np.array(rows, dtype=float).reshape(len(rows), len(table)), tuple(terms), tuple(variables))


def _terms(name: str, column: "pd.Series[Any]") -> dict[str, Floats]:
    if column.dtype.kind in "fiub":
        return {name: column.to_numpy(dtype=float)}
    levels = as_levels(column)
    counts = levels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    words = counts.index[pd.to_numeric(counts.index.to_series(), errors="coerce").isna()]
    if 0 < len(words) < len(counts) / 3:
        raise InputError(f"The clinical column {name} holds numbers and text ({some(words)}). Correct the text.")
    if len(counts) > MAX_LEVELS:
        raise InputError(f"The clinical column {name} has {len(counts)} levels; a model takes {MAX_LEVELS}. Pool some.")
    return {f"{name}: {level}": np.where(levels.isna(), np.nan, levels == level) for level in sorted(counts.index[1:])}


def indicators(groups: Ints) -> Floats:
    """Patients by groups: an intercept for each group."""
    return np.asarray(groups[:, None] == np.unique(groups), dtype=float)
