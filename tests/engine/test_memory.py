import pickle
import re
import shutil
import sys
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import oncoweave as ow
from oncoweave.analyses.regulation.memory import with_room
from oncoweave.analyses.regulation.options import RegulationOptions
from oncoweave.analyses.regulation.references import References
from oncoweave.analyses.regulation.regulators import pca_bytes
from oncoweave.cohort.account import Account
from oncoweave.engine import memory_check
from oncoweave.engine.checkpoints import Checkpoints
from oncoweave.engine.memory import Budget, control_group_limits
from oncoweave.engine.options import Limits, bytes_in
from oncoweave.engine.runner import BLOCK_CELLS, Runner
from oncoweave.errors import TooLittleDataError, TooLittleMemoryError
from oncoweave.patients.selection import select_patients
from tests.support import small_tables

GB = 10**9


def within(threads, memory):
    return Runner.of(Limits(threads=threads, memory=f"{memory}B"))


@pytest.mark.parametrize(("threads", "memory", "working"), [(2, 64, 2), (2, 1, 2), (64, 1, 5)])
def test_threads_give_way_to_memory_and_blocks_do_not(threads, memory, working):
    runner = within(threads, memory * GB)
    assert (runner.working_threads, runner.block_cells) == (working, BLOCK_CELLS)


def test_a_refusal_names_a_figure_that_is_enough():
    with pytest.raises(TooLittleMemoryError, match="for the kernel, and may use 1GB") as refusal:
        within(2, GB).holding(0.2 * GB, "the names").holding(1.234 * GB, "the kernel")
    enough = bytes_in(re.search(r"needs (\S+)", str(refusal.value))[1])
    assert within(2, enough).holding(0.2 * GB, "").holding(1.234 * GB, "").working_threads == 1
    with pytest.raises(TooLittleMemoryError):
        within(2, enough - GB // 10).holding(1.434 * GB, "")


def test_what_is_spare_can_be_held_and_is_the_same_on_a_worker():
    runner = within(8, 2 * GB).holding(0.3 * GB, "")
    assert runner.holding(runner.spare, "").spare < runner.spare
    assert pickle.loads(pickle.dumps(runner)).spare == runner.spare


def test_large_tasks_run_as_many_at_once_as_fit():
    runner = within(8, 2 * GB)
    assert [runner.each_holding(size * GB, "").working_threads for size in (0, 0.5, 1)] == [8, 2, 1]
    with pytest.raises(TooLittleMemoryError):
        runner.each_holding(2 * GB, "")


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "3000"}),
        ("5:cpu:/other\n4:memory:/job", {"memory/job/memory.limit_in_bytes": "3000", "other/memory.max": "1"}),
        ("0::/outside/the/container", {"memory.max": "3000"}),
    ],
)
def test_the_limit_of_a_job_or_a_container_is_found(tmp_path, membership, files):
    for name, content in (files | {"own": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert list(control_group_limits(tmp_path / "own", tmp_path)) == [3000]


def test_a_runner_that_is_made_on_the_way_keeps_to_the_limits_of_its_command():
    with within(3, 2 * GB).as_default():
        assert (Runner().threads, Runner().budget.bound) == (3, 2 * GB)
        assert Runner.of(Limits(threads=1)).budget.bound == 2 * GB
    assert Runner() == Runner(None, budget=Budget())


def test_a_cohort_whose_names_do_not_fit_is_refused_before_a_value_is_read(small_cohort):
    names = pd.RangeIndex(5_000_000)
    huge = replace(small_cohort.layer("expression"), features=names, read=None)
    cohort = replace(small_cohort, layers={"expression": huge}, stored_checksum="any")
    with pytest.raises(TooLittleMemoryError, match="GB of memory for the cohort's names"):
        ow.prognosis(cohort, memory="1GB")


@pytest.mark.parametrize("threads", [1, 2])
def test_saving_uses_the_threads_that_it_is_given(threads, tmp_path):
    cohort = ow.simulate(patients=600, genes=1100, probes=0, variants=0)
    layer, seen = cohort.layer("expression"), set()

    def read(features):
        seen.add(threading.current_thread())
        return layer.read(features)

    replace(cohort, layers={"expression": replace(layer, read=read)}).save(tmp_path / "cohort", threads=threads)
    assert (seen == {threading.current_thread()}) == (threads == 1)


def test_limits_change_neither_an_import_nor_a_prediction(tmp_path):
    limits = {"threads": 1, "memory": "1GB"}
    expression = small_tables()[0]
    assert ow.read(expression=expression, **limits).checksum == ow.read(expression=expression).checksum
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/version-1.zip", tmp_path)
    model, cohort = tmp_path / "models/stemness.json", ow.read(tmp_path / "cohort", **limits)
    pd.testing.assert_frame_equal(ow.predict(model, cohort, **limits).scores, ow.predict(model, cohort).scores)


@pytest.mark.parametrize(
    ("analysis", "options"),
    [("prognosis", {}), ("regulation", {"relationship": "genome-wide"}), ("signature", {"outcome": "response"})],
)
def test_too_many_patients_for_the_memory_are_refused_before_the_work(analysis, options):
    cohort = ow.simulate(patients=8000, normals=0, genes=30, probes=0, mirnas=0, proteins=0, variants=50)
    with pytest.raises(TooLittleMemoryError, match=r"needs [\d.]+GB of memory for .* 8,000 patients"):
        getattr(ow, analysis)(cohort, memory="1GB", **options)


def test_the_memory_that_regulation_asks_for_is_enough_for_its_random_blocks():
    cohort = ow.simulate(patients=8000, normals=0, genes=3000, probes=0, mirnas=0, proteins=0, variants=0)
    options = RegulationOptions(max_programmes=0)
    selection, references = select_patients([cohort], "expression", options, Account()), References.read(options)
    factors = int(cohort.layer("expression").features.isin(list(references.factors)).sum())
    fitted = []
    for bound in range(6 * GB // 10, 2 * GB, GB // 100):
        with suppress(TooLittleMemoryError):
            fitted.append(with_room(selection, references, Runner(1, budget=Budget(bound))))
    assert fitted[0].budget.bound > 6 * GB // 10
    assert fitted[0].each_holding(pca_bytes(factors, 8000), "").threads == 1


def test_a_file_with_too_many_names_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("oncoweave.io.assembly.assemble._BYTES_TO_NAME_A_ROW", GB // 40)
    with pytest.raises(TooLittleMemoryError, match="memory for the names of 40 features"):
        ow.read(expression=small_tables()[0], memory="1GB")


def test_the_stacked_comparisons_of_many_cancers_are_refused_before_the_work(six_cancers):
    huge = replace(six_cancers.layer("methylation"), features=pd.RangeIndex(300_000), read=None)
    cohort = replace(six_cancers, layers={"methylation": huge}, stored_checksum="any")
    with pytest.raises(TooLittleMemoryError, match="300,000 features in each of 6 cancer types"):
        ow.compare(cohort, by="response", memory="1GB")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux is asked for the process's size.")
def test_a_command_that_passes_the_memory_that_it_was_given_is_stopped(monkeypatch, tmp_path, small_cohort):
    monkeypatch.setattr(memory_check, "_resident_bytes", lambda: 1.2 * GB)
    monkeypatch.setattr(memory_check, "_next_check", 0)
    monkeypatch.setattr(memory_check, "_SECONDS_BETWEEN_CHECKS", 0)
    table = tmp_path / "expression.tsv"
    small_tables()[0].to_csv(table, sep="\t")
    in_a_session = ow.read(expression=table, memory="1GB")

    monkeypatch.setattr(memory_check, "is_own_process", lambda: True)
    with pytest.raises(TooLittleMemoryError, match=r"than the 1GB that it may use.* 2GB"):
        ow.read(expression=table, memory="1GB")
    with pytest.raises(TooLittleMemoryError, match="stopped on the way"):
        ow.prognosis(small_cohort, screen_only=True, memory="1GB")
    assert ow.read(expression=table, memory="2GB").checksum == ow.read(expression=table).checksum
    assert ow.read(expression=table).checksum == in_a_session.checksum


def test_many_cancers_run_side_by_side_and_a_large_one_alone():
    both_under_way = threading.Barrier(2, timeout=60)

    def analyse(cancer, runner):
        if cancer in "AB":
            both_under_way.wait()
        if cancer == "C":
            raise TooLittleDataError("too few")
        return runner.holding(2 * GB * (cancer == "D"), "").working_threads

    answers, refused = within(2, 4 * GB).map_cancers(analyse, list("ABCDEF"))
    assert list(answers.items()) == [("A", 1), ("B", 1), ("D", 2), ("E", 1), ("F", 1)]
    assert list(refused) == ["C"]


def test_cancers_take_turns_where_two_would_not_fit():
    for runner in (within(2, GB), within(2, 4 * GB).holding(1.5 * GB, "")):
        answers, _ = runner.map_cancers(lambda _, own: own.spare, list("ABCDEF"))
        assert set(answers.values()) == {runner.spare}


def test_cancers_side_by_side_go_on_from_their_own_blocks(tmp_path):
    done = []

    def block(cancer, number):
        done.append(cancer)
        time.sleep(0.001)
        return f"{cancer}{number}"

    def analyse(cancer, runner):
        return list(runner.map(partial(block, cancer), range(2), ""))

    for _ in range(2):
        with closing(Checkpoints(tmp_path / "blocks", "run", b"secret")) as kept:
            answers, _ = replace(within(2, 4 * GB), checkpoints=kept).map_cancers(analyse, list("ABCDEF"))
        assert answers == {cancer: [f"{cancer}0", f"{cancer}1"] for cancer in "ABCDEF"}
    assert len(done) == 12


@pytest.mark.parametrize(
    ("analysis", "options"), [("prognosis", {"screen_only": True}), ("regulation", {"random_blocks": 0})]
)
def test_results_do_not_depend_on_the_memory_or_on_cancers_side_by_side(analysis, options, six_cancers):
    alone = getattr(ow, analysis)(six_cancers, **options, threads=1, memory="1GB")
    beside = getattr(ow, analysis)(six_cancers, **options, threads=2, memory="8GB")
    assert list(alone.by_cancer) == list(beside.by_cancer)
    assert len(alone.by_cancer) == 6
    for one, other in zip([alone, *alone.by_cancer.values()], [beside, *beside.by_cancer.values()], strict=True):
        for name, table in one.tables.items():
            pd.testing.assert_frame_equal(table, other.tables[name], check_exact=True)


@pytest.fixture(scope="module")
def six_cancers(tmp_path_factory):
    cohort = ow.simulate(patients=300, cancers=6, genes=40, probes=40, mirnas=10, variants=0)
    return ow.read(cohort.save(tmp_path_factory.mktemp("cancers")))
