import pickle
import time
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oncoweave.engine.checkpoints import Checkpoints
from oncoweave.engine.runner import Runner


def squares(path, *, stop=8, run="run", secret=b"secret", earlier_step=None):
    """The first `stop` squares of 0 to 7, and which of them had to be worked out."""
    worked = []

    def square(number):
        time.sleep(1e-4)
        worked.append(number)
        return number * number

    with closing(Checkpoints(path, run, secret)) as checkpoints:
        runner = Runner(1, checkpoints=checkpoints)
        list(runner.map(abs, [1], earlier_step) if earlier_step else [])
        return list(islice(runner.map(square, range(8), "Squaring"), stop)), worked


def test_only_what_is_left_is_worked_out(tmp_path):
    squares(tmp_path / "blocks", stop=3)
    assert squares(tmp_path / "blocks", stop=5) == ([0, 1, 4, 9, 16], [3, 4])
    assert squares(tmp_path / "blocks") == ([0, 1, 4, 9, 16, 25, 36, 49], [5, 6, 7])


@pytest.mark.parametrize("other", [{"run": "other"}, {"secret": b"other"}, {"earlier_step": "A detour"}])
def test_another_run_user_or_course_finds_nothing(tmp_path, other):
    squares(tmp_path / "blocks")
    assert squares(tmp_path / "blocks", **other)[1] == list(range(8))


@given(st.floats(0, 0.999), st.booleans())
def test_a_cut_or_a_changed_byte_costs_work_and_no_answer(tmp_path_factory, where, cut):
    path = tmp_path_factory.mktemp("damage") / "blocks"
    expected, kept = squares(path)[0], bytearray(path.read_bytes())
    kept[int(where * len(kept))] ^= 0x40
    path.write_bytes(kept[: int(where * len(kept))] if cut else kept)
    found, worked = squares(path)
    assert (found, bool(worked)) == (expected, True)
    assert squares(path) == (expected, [])


def test_an_unsigned_answer_is_never_opened(tmp_path):
    squares(tmp_path / "blocks")
    kept = (tmp_path / "blocks").read_bytes()
    (tmp_path / "blocks").write_bytes(kept.replace(pickle.dumps(49, 5), pickle.dumps(50, 5)))
    assert squares(tmp_path / "blocks") == ([0, 1, 4, 9, 16, 25, 36, 49], [7])


def test_a_large_quick_answer_is_not_kept(tmp_path):
    with closing(Checkpoints(tmp_path / "blocks", "run", b"secret")) as checkpoints:
        checkpoints.keep(checkpoints.next_step("Reading", 1)[0], np.zeros(10**6), seconds=0.01)
    assert (tmp_path / "blocks").stat().st_size < 100
