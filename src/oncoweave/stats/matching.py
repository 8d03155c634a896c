"""Which of one layer's profiles belongs to which of another's."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from oncoweave.stats.arrays import Bools, Floats, Ints, divide, row_moments, standardise

# In SDs of the agreement between unrelated samples.
_CLEAR_MATCH, _CLEAR_LEAD = 2.5, 1.0
_MAD_TO_SD = 1.4826


@dataclass(frozen=True)
class Matching:
    """One entry for each sample of the first layer."""

    partner: Ints
    own: Floats
    """Its agreement with the second layer's sample of the same name, as a z-score among unrelated pairs."""
    best: Floats
    """Its agreement with `partner`."""
    swapped: Bools


def match_samples(first: Floats, second: Floats, informative: Bools) -> Matching:
    """Both are features by samples, with rows that rise together within a true pair.

    Samples are paired one to one: a sample with strong signal is many samples' best match, but it can be
    the partner of only one. A `second` profile that is not `informative` agrees with nothing.
    """
    profiles = []
    for values in (first, second):
        scores = np.clip(standardise(values, *row_moments(values)), -3, 3).T
        profiles.append(standardise(scores, *row_moments(scores)))
    agreement = profiles[0] @ profiles[1].T
    # Medians, since each column holds one true partner, wherever that is.
    centred = agreement - np.median(agreement, axis=0)
    spread = _MAD_TO_SD * np.median(np.abs(centred), axis=0)
    z = np.nan_to_num(divide(centred, (spread + np.median(spread)) / 2)) * informative
    # The labels are right until shown wrong.
    rows, partner = linear_sum_assignment(z + _CLEAR_LEAD * np.eye(len(z)), maximize=True)
    own, best = z.diagonal(), z[rows, partner]
    # Unrelated layers pair up too, at about the largest of n normal draws.
    by_chance = np.sqrt(2 * np.log(len(z))) + 0.5
    related = informative.any() and (np.median(own[informative]) > 1.5 or np.median(best[informative]) > by_chance)
    swapped = (partner != rows) & (best > _CLEAR_MATCH) & (best > own + _CLEAR_LEAD) & bool(related)
    return Matching(partner, own, best, swapped)
