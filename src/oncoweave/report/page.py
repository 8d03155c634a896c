"""What an analysis puts in the report: text, chart specifications and rows. It holds no HTML."""

import math
from typing import Any, Literal, Self

import pandas as pd
from pydantic import BaseModel

Cell = str | float | None


class Finding(BaseModel):
    """One answer in plain words."""

    question: str
    verdict: Literal["yes", "no", "neutral"]
    answer: str
    detail: str


class Figure(BaseModel):
    name: str
    """The stem of its files."""
    title: str
    caption: str
    spec: dict[str, Any]
    wide: bool = False


class GeneChart(BaseModel):
    """A chart for any one gene: `spec` is drawn with that gene's rows of a result table as its data `rows`."""

    table: str
    """The table's name. It has the column `gene`, and as few other cells as the chart needs."""
    title: str
    caption: str
    spec: dict[str, Any]


class Listing(BaseModel):
    """The first rows of a result table, searchable in the report."""

    name: str
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    total: int

    @classmethod
    def of(cls, name: str, title: str, table: pd.DataFrame, columns: dict[str, str], limit: int = 25_000) -> Self:
        """`columns` gives the heading of each column to show, if the table has it."""
        shown = {column: heading for column, heading in columns.items() if column in table}
        cells = table[list(shown)].head(limit).to_numpy(dtype=object).tolist()
        rows = [[_cell(cell) for cell in row] for row in cells]
        return cls(name=name, title=title, columns=list(shown.values()), rows=rows, total=len(table))


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value or None
    if pd.isna(value) or not math.isfinite(value):
        return None
    return float(value) if value == int(value) else float(f"{value:.3g}")


class Section(BaseModel):
    title: str
    text: str = ""
    figures: list[Figure] = []
    listings: list[Listing] = []


class Page(BaseModel):
    title: str
    subtitle: str
    findings: list[Finding]
    sections: list[Section]
    methods: str
    references: list[str]
    gene_charts: list[GeneChart] = []
    notes: list[str] = []
    left_out: list[tuple[str, int, str, str]] = []
    """What, how many, why, and examples."""
    command: str = ""
    simulated: bool = False

    @property
    def figures(self) -> list[Figure]:
        return [figure for section in self.sections for figure in section.figures]
