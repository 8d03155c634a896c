import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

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
