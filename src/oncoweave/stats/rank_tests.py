"""Rank tests on each row of a matrix, as R's `wilcox.test` and `kruskal.test`. Gaps are passed over."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import chdtrc, ndtr

from oncoweave.stats.arrays import Floats, Ints, divide

_EXACT_BELOW = 50


@dataclass(frozen=True)
class RankSum:
    w: Floats
    """The pairs in which the first group's value is the larger, with ties counting half."""
    auc: Floats
    """`w` as a share of all pairs."""
    p: Floats


@dataclass(frozen=True)
class KruskalWallis:
    chi_square: Floats
    df: Ints
    p: Floats


def average_ranks(values: Floats) -> Floats:
    """Ranks from 1 within each row. Ties share their mean rank, and gaps stay gaps."""
    return _ranks_and_ties(values)[0]


def _ranks_and_ties(values: Floats) -> tuple[Floats, Floats]:
    """Also each row's sum of t^3 - t over its runs of t equal values."""
    values = np.atleast_2d(values)
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    opens = np.ones(values.shape, dtype=bool)
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    place = np.arange(values.shape[1], dtype=np.float64)
    first = np.maximum.accumulate(np.where(opens, place, 0), axis=1)
    last = np.minimum.accumulate(np.where(np.roll(opens, -1, axis=1), place, np.inf)[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + last) / 2 + 1, axis=1)
    ranks[np.isnan(values)] = np.nan
    return ranks, ((last - first + 1) ** 2 - 1).sum(axis=1)


def rank_sum_test(first: Floats, second: Floats) -> RankSum:
    """Wilcoxon's two-sided test of each row of `first` against that row of `second`.

    It is exact where both groups are under 50 and nothing ties; elsewhere it is the normal approximation, with
    tie and continuity corrections. p is NaN if a group is empty or all values are equal.
    """
    first, second = np.atleast_2d(first), np.atleast_2d(second)
    ranks, ties = _ranks_and_ties(np.hstack([first, second]))
    m, n = np.count_nonzero(~np.isnan(first), axis=1), np.count_nonzero(~np.isnan(second), axis=1)
    pairs, total = m * n, (m + n).astype(np.float64)
    w = np.nansum(ranks[:, : first.shape[1]], axis=1) - m * (m + 1) / 2
    variance = pairs / 12 * (total + 1 - divide(ties, total * (total - 1)))
    p: Floats = 2 * ndtr(-divide(np.maximum(np.abs(w - pairs / 2) - 0.5, 0), np.sqrt(np.maximum(variance, 0))))
    exact = (pairs > 0) & (np.maximum(m, n) < _EXACT_BELOW) & (ties == 0)
    sizes = np.minimum(m, n) * _EXACT_BELOW + np.maximum(m, n)
    for size in np.unique(sizes[exact]).tolist():
        rows = exact & (sizes == size)
        p[rows] = 2 * _lower_tail(*divmod(size, _EXACT_BELOW))[np.minimum(w, pairs - w)[rows].astype(np.int64)]
    return RankSum(np.where(pairs > 0, w, np.nan), divide(w, pairs), np.minimum(p, 1))


@lru_cache(maxsize=2048)
def _lower_tail(m: int, n: int) -> Floats:
    """P(W <= w) up to the middle, from the Gaussian binomial's coefficients, in whole numbers of any size."""
    counts = np.zeros(m * n // 2 + 1, dtype=object)
    counts[0] = 1
    for k in range(1, m + 1):
        counts[n + k :] = counts[n + k :] - counts[: max(len(counts) - n - k, 0)]
        for start in range(k):
            counts[start::k] = np.cumsum(counts[start::k])
    arrangements = np.prod(np.arange(n + 1, n + m + 1) / np.arange(1, m + 1))
    return np.asarray(np.cumsum(counts).astype(np.float64) / arrangements)


def kruskal_wallis(values: Floats, groups: Ints) -> KruskalWallis:
    """Compare groups of columns in each row. NaN if a row has one group or one value."""
    ranks, ties = _ranks_and_ties(values)
    members = (groups[:, None] == np.unique(groups)).astype(np.float64)
    counts = ~np.isnan(ranks) @ members
    total, df = counts.sum(axis=1), np.count_nonzero(counts, axis=1) - 1
    excess = np.nan_to_num(ranks) @ members - counts * (total[:, None] + 1) / 2
    between = np.nansum(divide(excess**2, counts), axis=1)
    chi_square = np.where(df > 0, divide(12 * (total - 1) * between, total**3 - total - ties), np.nan)
    return KruskalWallis(chi_square, df, chdtrc(df, chi_square))
