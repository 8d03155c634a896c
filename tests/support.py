"""What several test modules need: R's answers, the real data, and small tables."""

import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("ONCOWEAVE_TEST_DATA", ROOT.parent / "shared/data"))

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the real data are absent: set ONCOWEAVE_TEST_DATA to their folder"
)


@cache
def from_r(name):
    """The output of tests/reference/NAME.R, with numbers as arrays."""
    answers = json.loads((ROOT / "tests/reference" / f"{name}.json").read_text())
    return {
        key: value if key in ("versions", "sets") else np.array(value, dtype=float)
        for key, value in answers.items()
    }


def assert_close(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
