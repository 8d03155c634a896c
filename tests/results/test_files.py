import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oncoweave as ow
from oncoweave.errors import StoreError
from oncoweave.io.writing import safe_names, table_bytes


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "TP53", None], "z": [-1.5, None, 1e-300, 2]})
    assert table_bytes(table).decode().splitlines() == [
        "'=name\tz",
        "'=1+1\t-1.5",
        "'@x\tNA",
        "TP53\t1e-300",
        "NA\t2",
    ]


@given(st.sets(st.text("aA./\\ <é", max_size=4)))
def test_folder_names_are_distinct_and_stay_inside(names):
    chosen = list(safe_names(names).values())
    assert len({name.casefold() for name in chosen}) == len(names)
    assert all(name and name[0] != "." and not set(name) & set("/\\<") for name in chosen)


def test_a_result_draws_itself_in_a_notebook(small_result):
    assert small_result._repr_html_().startswith("<iframe sandbox")
    assert "genes" in dir(small_result)


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("exact", [False, True])
def test_tables_are_written_as_pandas_writes_them(monkeypatch, separator, exact):
    monkeypatch.setattr("oncoweave.io.writing._CELLS_AT_ONCE", 20)
    table = pd.DataFrame(
        {
            "float": [1 / 3, None, -1e22, 1e-5, float("inf")],
            "single": np.float32([0.1, np.nan, 2, 3, 4]),
            "whole": [1, -2, 3, 4, 12345678901234],
            "true": [True, False, True, True, False],
            "maybe": pd.array([True, None, False, True, True]),
            "text": ["banana", 'a "b"', "c\td,e", "f\ng", None],
            "a,\tb": pd.Categorical(["x", None, "", "é", "x"]),
            "date": pd.to_datetime(["2020-01-31", None, "2021-01-01", "2021-01-02", "2021-01-03"]),
        }
    )
    style = {"na_rep": "NA", "float_format": None if exact else "%.10g", "lineterminator": "\n"}
    for part in (table, table[:0], table[["a,\tb"]]):
        assert table_bytes(part, separator, exact=exact).decode() == part.to_csv(sep=separator, index=False, **style)


def test_a_damaged_run_stops_the_report_and_says_that_the_new_run_is_saved(small_cohort, tmp_path):
    result = ow.prognosis(small_cohort, screen_only=True)
    result.save(tmp_path)
    (tmp_path / "prognosis/page.json").write_text("")
    with pytest.raises(StoreError, match=r"page.json is damaged.* The other runs are saved.* oncoweave report"):
        result.save(tmp_path, name="again")
    assert (tmp_path / "prognosis-again/genes.tsv").exists()
