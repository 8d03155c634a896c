from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom

from oncoweave.engine.folds import shuffled_within
from oncoweave.stats.inference.proportions import exact_share
from oncoweave.stats.learning.csmbc import LEFT_OUT, RegionFinder, Searches, evidences, log_factorials
from oncoweave.stats.learning.set_cover import from_bits, gated_cover, to_bits
from tests.support import assert_close, from_r


@st.composite
def labelled_values(draw, classes):
    """Few distinct values give ties; classes at different levels give gaps between their ranges."""
    levels = draw(st.lists(st.integers(0, 8), min_size=classes, max_size=classes))
    patient = st.tuples(st.integers(LEFT_OUT, classes - 1), st.sampled_from([0, 1, 2, 3, -2, np.nan]))
    patients = draw(st.lists(patient, min_size=2, max_size=24))
    return np.array([label for label, _ in patients]), np.array([levels[c] + x for c, x in patients], dtype=float)


def finder(labels, classes, tolerated=0, least=0.0):
    return RegionFinder(
        Searches(
            np.tile(labels, (classes, 1)), np.arange(classes), np.full(classes, tolerated), np.full(classes, least)
        )
    )


def within(values, regions):
    return (values > regions.low[:, None]) & (values < regions.high[:, None])


def hits_by_overlaps(values, labels, target, classes):
    """The paper's rule: the class's patients, less those in its overlaps, by inclusion and exclusion."""
    own = {c: values[(labels == c) & ~np.isnan(values)] for c in range(classes)}
    others = [c for c in own if c != target and len(own[c])]
    hits = ((labels == target) & ~np.isnan(values) & bool(others)).astype(int)
    for size in range(1, len(others) + 1) if len(own[target]) else []:
        for subset in combinations(others, size):
            low, high = max(own[c].min() for c in (target, *subset)), min(own[c].max() for c in (target, *subset))
            hits += (-1) ** size * ((labels == target) & (values >= low) & (values <= high))
    return hits


@pytest.mark.parametrize("classes", [2, 3, 4])
@settings(max_examples=250)
@given(data=st.data())
def test_equals_the_overlap_rule(classes, data):
    labels, values = data.draw(labelled_values(classes))
    found = finder(labels, classes).regions(values[None])
    carried = within(values, found) & (labels != LEFT_OUT)
    assert carried.sum(axis=1).tolist() == found.carriers.tolist()
    for target in range(classes):
        expected = hits_by_overlaps(values, labels, target, classes)
        assert carried[found.search == target].sum(axis=0).tolist() == expected.tolist()


def test_a_class_can_hold_the_gap_between_two_others():
    labels, values = np.array([1, 1, 0, 0, 0, 2, 2]), np.array([[0, 1, 1, 2, 3, 4, 5.0]])
    found = finder(labels, 3).regions(values)
    own = found.search == 0
    assert (found.low[own].tolist(), found.high[own].tolist(), found.carriers[own].tolist()) == ([1], [4], [2])


@settings(max_examples=150)
@given(labelled_values(2), st.integers(1, 3))
def test_a_tolerant_tail_has_the_least_p_of_any_cut(case, tolerated):
    labels, values = case
    member, other = labels == 0, labels == 1

    def p(cut):
        hits, misses = (member & (values > cut)).sum(), (other & (values > cut)).sum()
        if not hits or misses > tolerated:
            return np.inf
        enriched = hits * other.sum() > misses * member.sum()
        return hypergeom.sf(hits - 1, member.sum() + other.sum(), member.sum(), hits + misses) if enriched else 1

    found = finder(labels, 2, tolerated).regions(values[None], upper_only=True)
    best = min(map(p, values[other & ~np.isnan(values)]), default=np.inf)
    assert min(map(p, found.low[found.search == 0]), default=np.inf) == pytest.approx(best)


def test_the_bar_and_the_floor_only_drop_what_falls_short():
    rng = np.random.default_rng(0)
    labels, values = rng.integers(0, 2, 40), rng.normal(size=(300, 40)).astype(np.float32)
    search = finder(labels, 2)
    every = search.regions(values)
    p = hypergeom.sf(every.carriers - 1, 40, np.bincount(labels)[every.search], every.carriers)
    assert finder(labels, 2, least=3.0).regions(values).row.tolist() == every.row[p <= np.exp(-3)].tolist()
    offers = within(values[every.row], every) * every.carriers[:, None]
    best = every.row[((offers == offers.max(axis=0)) & (offers > 0)).any(axis=1)]
    assert search.regions(values, floor=search.most_carriers(values)).row.tolist() == best.tolist()


def test_evidence_and_intervals_match_r():
    r = from_r("signature")
    assert_close(
        evidences(*r["tails"].astype(np.int64).T.copy(), log_factorials(5000))[[0, 1, 2, 4]],
        r["evidence"][[0, 1, 2, 4]],
        1e-8,
    )
    assert evidences(*r["tails"].astype(np.int64).T.copy(), log_factorials(5000))[3] == 0  # Fewer than expected.
    assert_close([[one.low, one.high] for one in (exact_share(*pair) for pair in r["shares"])], r["intervals"], 1e-10)
    assert np.isnan(exact_share(0, 0).estimate)


@given(st.integers(0, 10_000))
def test_an_ungated_cover_is_the_greedy_one(seed):
    rng = np.random.default_rng(seed)
    member = np.arange(70) < 30
    sets = (rng.random((12, 70)) < 0.15) & member
    assert (from_bits(to_bits(sets), 70) == sets).all()
    left, expected = member.copy(), []
    while (gains := (sets & left).sum(axis=1)).any():
        expected.append(gains.argmax())
        left &= ~sets[expected[-1]]
    cover = gated_cover(to_bits(sets), to_bits(np.ones_like(sets)), member, ~member, np.zeros(12))
    assert cover.chosen.tolist() == expected
    assert cover.added.sum() == sets.any(axis=0).sum()


def test_the_gate_judges_added_patients_among_those_measured():
    patients = np.arange(100)
    member, everyone = patients < 40, patients >= 0
    sets = np.array([patients < 20, (patients > 2) & (patients < 22), (patients >= 25) & (patients < 40)])
    measured = np.array([everyone, everyone, patients < 41])
    cover = gated_cover(to_bits(sets), to_bits(measured), member, ~member, np.full(3, 8.0))
    assert cover.chosen.tolist() == [0]


def test_shuffling_stays_within_groups():
    values, groups = np.arange(30), np.arange(30) % 3
    shuffled = shuffled_within(values, groups, np.random.default_rng(0))
    assert (shuffled % 3 == groups).all()
    assert sorted(shuffled) == values.tolist() != shuffled.tolist()


@pytest.mark.parametrize("least", [0.5, 4, 12])
def test_a_bar_loses_no_tail_that_reaches_it(least):
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 1, 1, LEFT_OUT], (6, 400))
    values = (rng.normal(size=(60, 400)) + np.linspace(0, 1.2, 60)[:, None] * (labels[0] == 0)).round(1)
    values = values.astype(np.float32)
    values[rng.random(values.shape) < 0.05] = np.nan

    def found(bar):
        searches = Searches(labels, np.zeros(6, dtype=int), np.array([30, 0, 1, 5, 30, 400]), np.full(6, float(bar)))
        regions = RegionFinder(searches).regions(values)
        return list(zip(regions.row, regions.search, regions.low, regions.high, strict=True))

    def strength(row, search, low, high):
        inside, own = (values[row] > low) & (values[row] < high), labels[search]
        hits, misses = (own[inside] == 0).sum(), (own[inside] == 1).sum()
        return -np.log(hypergeom.sf(hits - 1, (own >= 0).sum(), (own == 0).sum(), hits + misses)), hits, misses

    def counts(region):
        evidence, hits, misses = strength(*region)
        own = labels[region[1]]
        return evidence >= least and hits * (own == 1).sum() > misses * (own == 0).sum()

    expected = [region for region in found(0) if counts(region)]
    assert found(least) == expected
    assert len(expected) > 20


def test_regions_are_the_same_when_they_fill_their_room_many_times(monkeypatch):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=30)
    values = rng.normal(size=(40, 30)) + 4 * rng.normal(size=(40, 3))[:, labels]
    at_once = finder(labels, 3).regions(values)
    monkeypatch.setattr("oncoweave.stats.learning.csmbc._ROOM_FOR_REGIONS", 1)
    assert len(at_once.row) > 40
    np.testing.assert_equal(vars(finder(labels, 3).regions(values)), vars(at_once))
