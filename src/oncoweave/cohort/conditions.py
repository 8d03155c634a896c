"""Limiting an analysis to patients by their clinical values."""

import operator
import re
from typing import Any

import pandas as pd

from oncoweave.cohort.clinical import STANDARD, as_text, columns_named, standard_variables, variable
from oncoweave.errors import OptionError, some
from oncoweave.stats.arrays import Bools

_CONDITION = re.compile(r"\s*(.+?)\s*(!=|>=|<=|==|=|>|<)\s*(.+?)\s*")
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


def matches(clinical: pd.DataFrame, condition: str) -> Bools:
    """Which patients meet a condition such as `type=GBM,LGG` or `age>=60`. A gap meets none."""
    parsed = _CONDITION.fullmatch(condition)
    if parsed is None:
        raise OptionError(f"--where {condition!r} is not a condition. Write it as 'gender=female' or 'age>=60'.")
    name, comparison, wanted = parsed.groups()
    values = variable(clinical, name, "The clinical table")
    if name.casefold() in STANDARD:
        read = [_as_standard(name.casefold(), level) for level in wanted.split(",")]
        if all(read) and values.equals(standard_variables(clinical)[name.casefold()]):
            wanted = ",".join(read)
        else:
            values = next((clinical[column] for column in columns_named(clinical.columns, [name.casefold()])), values)
    if comparison in _ORDERS:
        return _in_order(values, comparison, wanted, condition)
    text = as_text(values).map(str.casefold, na_action="ignore")
    present = set(text.dropna())
    levels = {wanted.casefold()} if wanted.casefold() in present else set(re.split(r"\s*,\s*", wanted.casefold()))
    if levels - present:
        known = some(sorted(as_text(values).dropna().unique()), 12) or "no values"
        raise OptionError(f"--where {condition!r}: no patient has {some(sorted(levels - present))}. It has: {known}.")
    return (text.notna() & (text.isin(levels) != (comparison == "!="))).to_numpy()


def _as_standard(name: str, level: str) -> str:
    """`stage=III` means all of stage 3, but `stage=IIIA` only itself."""
    if name == "stage" and re.search(r"[iv\d][a-cs]\d?$", level.strip().casefold()):
        return ""
    read = as_text(standard_variables(pd.DataFrame({name: [level.strip()]}))[name]).iloc[0]
    return read if isinstance(read, str) else ""


def _in_order(values: "pd.Series[Any]", comparison: str, wanted: str, condition: str) -> Bools:
    try:
        kept: Bools = _ORDERS[comparison](values.to_numpy(dtype=float), float(wanted))
    except ValueError:
        raise OptionError(f"--where {condition!r}: {comparison} needs a numeric column and a number.") from None
    return kept
