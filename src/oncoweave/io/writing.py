"""Tables and names as they are written to disk."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oncoweave.errors import OptionError

_LIKE_A_FORMULA = re.compile(r"'*[=+\-@\t\r].", re.DOTALL)
_MAY_HOLD_A_FORMULA = re.compile(r"\0['=+\-@\t\r]")
_GAP = "NA"
_CELLS_AT_ONCE = 2**18
# With fewer rows, Python prints a table before the compiled printer would have been loaded.
_MANY_ROWS = 15_000


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula; the apostrophe keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and _LIKE_A_FORMULA.match(cell) else cell


def as_typed(cell: str) -> str:
    """A cell without the apostrophe that kept it from being run as a formula."""
    return cell[1:] if cell.startswith("'") and _LIKE_A_FORMULA.match(cell) else cell


def table_bytes(table: pd.DataFrame, separator: str = "\t", *, header: bool = True, exact: bool = False) -> bytes:
    """Numbers get ten digits, or if `exact` all that they have."""
    return b"".join(table_pieces(table, separator, header=header, exact=exact))


def table_pieces(
    table: pd.DataFrame, separator: str = "\t", *, header: bool = True, exact: bool = False
) -> Iterator[bytes]:
    """Yield `table_bytes` some rows at a time, so that a large table's text need not be held."""
    if header:
        yield _lines([_text_cells([name], separator) for name in table.columns], separator) or b"\n"
    step = max(1, _CELLS_AT_ONCE // max(1, table.shape[1]))
    arrays = [_as_array(column) for _, column in table.items()]
    for start in range(0, len(table), step):
        columns = []
        for are_floats, run in groupby(arrays, lambda array: array.dtype.kind == "f"):
            parts = [array[start : start + step] for array in run]
            if are_floats and not exact and len(table) >= _MANY_ROWS:
                from oncoweave.io.printing import printed_rows

                columns.append(printed_rows(np.column_stack(parts), separator))
            else:
                columns += [_cells(part, separator, exact) for part in parts]
        yield _lines(columns, separator)


def _as_array(column: "pd.Series[Any]") -> NDArray[Any]:
    if column.dtype.kind not in "fiub" and pd.api.types.infer_dtype(column) != "string":
        # Mapping finds the type of numbers and dates that are held as objects.
        column = column.astype(object).map(lambda cell: cell)
    if column.dtype.kind in "mM":
        column = column.astype(str).where(column.notna())
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy()
    return column.to_numpy(dtype=float, na_value=np.nan) if column.dtype.kind == "f" else column.to_numpy(dtype=object)


def _cells(values: NDArray[Any], separator: str, exact: bool) -> list[str]:
    if values.dtype.kind == "O":
        # Looking for gaps is slow, and a column of nothing but text has none.
        is_text = pd.api.types.infer_dtype(values, skipna=False) == "string"
        return _text_cells((values if is_text else np.where(pd.isna(values), _GAP, values)).tolist(), separator)
    if values.dtype.kind != "f":
        return list(map(str, values.tolist()))
    if exact:
        text = "\n".join(values.astype(str).tolist())
    else:
        # One call formats a whole column, which is several times as fast as a call for each cell.
        text = "\n".join(["%.10g"] * len(values)) % tuple(values.tolist())
    return text.replace("nan", _GAP).split("\n")


def _text_cells(values: list[Any], separator: str) -> list[str]:
    cells = list(map(str, values))
    # Few columns have any cell that needs care, and a search of the whole column shows which.
    column = "\0" + "\0".join(cells)
    if _MAY_HOLD_A_FORMULA.search(column):
        cells = [str(_as_text(value)) for value in values]
    marks = (separator, '"', "\n", "\r")
    if any(mark in column for mark in marks):
        cells = ['"' + cell.replace('"', '""') + '"' if any(mark in cell for mark in marks) else cell for cell in cells]
    return cells


def _lines(columns: list[list[str]], separator: str) -> bytes:
    # A row of one empty cell would be taken for a blank line.
    if len(columns) == 1:
        columns = [[cell or '""' for cell in columns[0]]]
    rows = map(separator.join, zip(*columns, strict=True))
    return "\n".join([*rows, ""]).encode()


def safe_names(names: Iterable[str], longest: int = 60) -> dict[str, str]:
    """A file name for each of a user's names, distinct even where the file system ignores case."""
    chosen: dict[str, str] = {}
    taken = set()
    for name in sorted(names):
        stem = re.sub(r"[^\w.-]+", "_", name).strip("._-")[:longest] or "unnamed"
        # File systems count bytes, and a letter can take four.
        safe = stem = stem.encode()[: 3 * longest].decode(errors="ignore")
        copies = 1
        while safe.casefold() in taken:
            copies += 1
            safe = f"{stem}-{copies}"
        chosen[name] = safe
        taken.add(safe.casefold())
    return chosen


def separator_for(path: Path) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".gz", ".parquet"):
        raise OptionError(f"Tables are written as text, not as {path.suffix}. Give --out a .tsv or .csv file.")
    return "," if path.suffix.lower() == ".csv" else "\t"
