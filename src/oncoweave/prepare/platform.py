"""Telling whether a new sample was measured as a model's training samples were."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from oncoweave.errors import ScaleError
from oncoweave.stats.arrays import Bools, Floats, Ints, divide
from oncoweave.stats.moments import row_moments

_MARGIN = 1.25
_LEAST_LIMIT = 1.25
_LEAST_COVERAGE = 0.25
_FEWEST_TO_JUDGE_A_COHORT = 10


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


def off_platform(
    profiles: Sequence[tuple[Profile, Floats]], samples: int, tumours: Ints, name: str, remedy: str
) -> Bools:
    """The samples beyond the limit of the first profile that they cover. If most tumours are, it is a refusal.

    Each profile comes with its features' values in the new samples.
    """
    distances, limits = np.full(samples, np.nan), np.full((2, samples), np.inf)
    for profile, values in profiles:
        judged = np.isnan(distances) & (np.mean(~np.isnan(values), axis=0) >= _LEAST_COVERAGE)
        distances[judged] = profile.distances(values[:, judged])
        limits[:, judged] = [[profile.sample_limit], [profile.cohort_limit]]
    off, unusual = distances > limits
    if len(tumours) and (unusual if len(tumours) >= _FEWEST_TO_JUDGE_A_COHORT else off)[tumours].mean() > 0.5:
        raise ScaleError(
            f"{name} looks like another platform, unit or tissue: its features lie a median "
            f"{np.nanmedian(distances[tumours]):.1f} SD from the training means, where about 0.7 is usual. {remedy}"
        )
    return np.asarray(off)


def _distances(values: Floats, means: Floats, sds: Floats) -> Floats:
    scores = np.abs(divide(values - means[:, None], sds[:, None]))
    seen = (column[~np.isnan(column)] for column in scores.T)
    return np.array([np.median(column) if len(column) else np.nan for column in seen])
