"""What a cell of text means: a gap, a number, or neither."""

import math
import re
from collections.abc import Sequence

import numpy as np

from oncoweave.stats.arrays import Floats

GAPS = frozenset({
    "", "na", "n/a", "nan", "null", "#n/a", "#na", "<na>", ".", "--", "'--", "unknown", "not reported",
    "not available", "not applicable", "[not available]", "[not applicable]", "[not evaluated]", "[unknown]",
    "[discrepancy]", "[pending]", "[completed]",
})  # fmt: skip
# In a column of words these can be answers: no treatment, a negative stain.
_NUMERIC_GAPS = GAPS | {"none", "-", "?"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|[+-]?inf(inity)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


class NotANumberError(ValueError):
    """The cell at `position` is not a number; `problem` says why and what to do."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position, self.problem = position, problem


def is_gap(cell: str) -> bool:
    return cell.casefold() in GAPS


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def to_text(cell: object) -> str:
    """A workbook's or DataFrame's cell as it would be typed."""
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    return str(cell).strip()


def parse_numbers(cells: Sequence[str], *, decimal_comma: bool) -> Floats:
    """Cells as numbers, with gaps as NaN.

    Commas are decimal marks if `decimal_comma` is set or the cells show it; a lone "1,234" is refused.
    """
    values = np.empty(len(cells))
    first_comma, comma_is_decimal, has_point = None, decimal_comma, False
    for position, typed in enumerate(cells):
        cell = typed.replace("\N{MINUS SIGN}", "-")
        if is_number(cell):
            has_point = has_point or "." in cell
            if "," in cell:
                first_comma = position if first_comma is None else first_comma
                comma_is_decimal = comma_is_decimal or not _THOUSANDS.fullmatch(cell)
            values[position] = float(cell.replace(",", "."))
        elif cell.casefold() in _NUMERIC_GAPS:
            values[position] = np.nan
        else:
            raise NotANumberError(position, f"{typed!r} is not a number. Correct it, or leave the cell empty")
    if first_comma is not None and (has_point or not comma_is_decimal):
        raise NotANumberError(
            first_comma,
            f"the comma in {cells[first_comma]!r} could mark decimals or thousands. Save the numbers with "
            "decimal points and no thousands separators",
        )
    return values
