"""Telling whether a new sample was measured as a model's training samples were."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from oncoweave.stats.arrays import Floats, divide, row_moments

_MARGIN = 1.25
_LEAST_LIMIT = 1.25


class Profile(BaseModel):
    """Some features' training means and SDs, and how far from them the training samples lay.

    A sample's distance is its median absolute z-score: about 0.7 on the same platform.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    features: list[str]
    means: list[float]
    sds: list[float]
    sample_limit: float
    """A sample beyond this is unlike any in training."""
    cohort_limit: float
    """A cohort whose median is beyond this is unlike nearly all of them."""

    @classmethod
    def of(cls, features: list[str], values: Floats) -> Self:
        means, sds = row_moments(values)
        distances = _distances(values, means, sds)
        distances = distances[~np.isnan(distances)]
        return cls(
            features=features,
            means=means.tolist(),
            sds=sds.tolist(),
            sample_limit=max(_MARGIN * float(distances.max()), _LEAST_LIMIT),
            cohort_limit=max(float(np.quantile(distances, 0.95)), 1.0),
        )

    def distances(self, values: Floats) -> Floats:
        return _distances(values, np.array(self.means), np.array(self.sds))


def _distances(values: Floats, means: Floats, sds: Floats) -> Floats:
    scores = np.abs(divide(values - means[:, None], sds[:, None]))
    seen = (column[~np.isnan(column)] for column in scores.T)
    return np.array([np.median(column) if len(column) else np.nan for column in seen])
