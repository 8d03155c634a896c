import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from oncoweave.io import writing
from oncoweave.io.printing import printed_rows


def test_numbers_are_printed_as_python_prints_them():
    rng, powers = np.random.default_rng(0), 10.0 ** np.arange(-323, 308)
    edges = [0, np.nan, np.inf, 5e-324, 1.7976931348623157e308, 9.9999999999e-5, 9999999999.6, 0.99999999999]
    drawn = rng.normal(size=5000) * rng.choice(powers[:-1], 5000), rng.normal(size=5000), rng.random(500).round(2)
    values = np.concatenate([edges, powers, np.nextafter(powers, 0), 2.0 ** np.arange(-60, 60), *drawn])
    expected = [f"{value:.10g},{-value:.10g}".replace("nan", "NA") for value in values]
    assert printed_rows(np.column_stack([values, -values]), ",") == expected


@settings(derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, min_value=-1e308, max_value=1e308))
def test_a_printed_number_reads_back_to_ten_digits(value):
    assert abs(float(printed_rows(np.array([[value]]), "\t")[0]) - value) <= 5.001e-10 * abs(value)


def test_a_long_table_is_written_as_a_short_one_is(monkeypatch):
    table = pd.DataFrame(
        {
            "gene": ["nan", None, "=A1"],
            "p": [1e-30, np.nan, 0.25],
            "hr": np.array([0.1, 3, np.inf], dtype=np.float32),
            "events": [1, 2, 3],
            "q": [np.nan, -0.0, 1234.5],
        }
    )
    as_short = writing.table_bytes(table)
    monkeypatch.setattr(writing, "_MANY_ROWS", 1)
    assert writing.table_bytes(table) == as_short
