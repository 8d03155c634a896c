"""Rank tests on each row of a matrix, as R's `wilcox.test` and `kruskal.test`. Gaps are passed over."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import chdtrc, ndtr

from oncoweave.stats.arrays import Bools, Floats, Ints, divide
from oncoweave.stats.jit import leaf_kernel
from oncoweave.stats.ordering import ascending_order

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
    values = np.ascontiguousarray(np.atleast_2d(values), dtype=np.float64)
    ranks, ties = np.empty(values.shape), np.zeros(len(values))
    _rank_rows(values, ascending_order(values), ranks, ties)
    return ranks, ties


@leaf_kernel
def _rank_rows(values: Floats, order: Ints, ranks: Floats, ties: Floats) -> None:
    for row in range(len(values)):
        x, start = values[row], 0
        for stop in range(1, len(x) + 1):
            if stop == len(x) or x[order[row, stop]] != x[order[row, start]]:
                rank = np.nan if np.isnan(x[order[row, start]]) else (start + stop + 1) / 2
                for place in range(start, stop):
                    ranks[row, order[row, place]] = rank
                tied = float(stop - start)
                ties[row] += tied * (tied * tied - 1)
                start = stop


def rank_sum_test(first: Floats, second: Floats) -> RankSum:
    """Wilcoxon's two-sided test of each row of `first` against that row of `second`.

    It is exact where both groups are under 50 and nothing ties; elsewhere it is the normal approximation, with
    tie and continuity corrections. p is NaN if a group is empty or all values are equal.
    """
    ordered = np.sort(np.atleast_2d(first), axis=1)
    return rank_sum_of_sorted(ordered, ~np.isnan(ordered), np.sort(np.atleast_2d(second), axis=1))


def rank_sum_of_sorted(first: Floats, members: Bools, second: Floats) -> RankSum:
    """`rank_sum_test` of the `members` of `first`. Every row ascends, with its gaps last."""
    first, second = (np.ascontiguousarray(one, dtype=np.float64) for one in (first, second))
    w, ties, sizes = np.zeros(len(first)), np.zeros(len(first)), np.zeros((len(first), 2), dtype=np.int64)
    _merge_rows(first, np.ascontiguousarray(members), second, w, ties, sizes)
    m, n = sizes.T
    pairs, total = m * n, (m + n).astype(np.float64)
    variance = pairs / 12 * (total + 1 - divide(ties, total * (total - 1)))
    p: Floats = 2 * ndtr(-divide(np.maximum(np.abs(w - pairs / 2) - 0.5, 0), np.sqrt(np.maximum(variance, 0))))
    exact = (pairs > 0) & (np.maximum(m, n) < _EXACT_BELOW) & (ties == 0)
    sizes = np.minimum(m, n) * _EXACT_BELOW + np.maximum(m, n)
    for size in np.unique(sizes[exact]).tolist():
        rows = exact & (sizes == size)
        p[rows] = 2 * _lower_tail(*divmod(size, _EXACT_BELOW))[np.minimum(w, pairs - w)[rows].astype(np.int64)]
    return RankSum(np.where(pairs > 0, w, np.nan), divide(w, pairs), np.minimum(p, 1))


@leaf_kernel
def _merge_rows(first: Floats, members: Bools, second: Floats, w: Floats, ties: Floats, sizes: Ints) -> None:
    """Add up W, the sum of t^3 - t over ties, and the two groups' sizes."""
    for row in range(len(first)):
        x, y, i, j = first[row], second[row], 0, 0
        while True:
            x_left, y_left = i < len(x) and x[i] == x[i], j < len(y) and y[j] == y[j]
            if not (x_left or y_left):
                break
            value, own, below = x[i] if x_left and not (y_left and y[j] < x[i]) else y[j], 0, j
            while i < len(x) and x[i] == value:
                own += members[row, i]
                i += 1
            while j < len(y) and y[j] == value:
                j += 1
            tied = float(own + j - below)
            w[row] += own * (below + j) / 2
            ties[row] += tied * (tied * tied - 1)
            sizes[row, 0] += own
        sizes[row, 1] = j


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
    # scipy.stats has this test, but for one row at a time, and takes half a second to import.
    ranks, ties = _ranks_and_ties(values)
    members = (groups[:, None] == np.unique(groups)).astype(np.float64)
    counts = ~np.isnan(ranks) @ members
    total = counts.sum(axis=1)
    df = np.count_nonzero(counts, axis=1) - 1
    excess = np.nan_to_num(ranks) @ members - counts * (total[:, None] + 1) / 2
    between = np.nansum(divide(excess**2, counts), axis=1)
    chi_square = np.where(df > 0, divide(12 * (total - 1) * between, total**3 - total - ties), np.nan)
    return KruskalWallis(chi_square, df, chdtrc(df, chi_square))
