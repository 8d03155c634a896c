"""What an analysis returns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from dataclasses import replace as with_changes
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.errors import TooLittleDataError
from oncoweave.report.html import Chapter, in_notebook
from oncoweave.report.page import Page
from oncoweave.results.folder import REPORT, Contents, renew_report, save_run
from oncoweave.results.gene_index import EVIDENCE_COLUMNS as EVIDENCE_COLUMNS
from oncoweave.results.model import Model
from oncoweave.results.provenance import Provenance
from oncoweave.vocabulary import FigureFormat


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Each table is also an attribute: `result.genes` is `result.tables["genes"]`."""

    analysis: str
    tables: Mapping[str, pd.DataFrame]
    summary: dict[str, Any]
    account: Account
    provenance: Provenance
    draw: Callable[[], Page]
    """Called when the page is first needed, so that tables alone cost no charts."""
    models: Mapping[str, Model] = field(default_factory=dict)
    """By file name; the main one is `model`."""
    by_cancer: Mapping[str, "Result"] = field(default_factory=dict)

    @property
    def left_out(self) -> pd.DataFrame:
        return self.account.table()

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables: Mapping[str, pd.DataFrame] = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"This result has no table {name}. It has: {', '.join(tables)}.")
        return tables[name]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.tables]

    @property
    def model(self) -> Model:
        if "model" not in self.models:
            raise TooLittleDataError(f"This {self.analysis} run fitted no model.")
        return self.models["model"]

    @cached_property
    def page(self) -> Page:
        left_out = [(entry.what, entry.count, entry.reason, entry.examples) for entry in self.account.left_out]
        update = {
            "left_out": left_out,
            "notes": self.account.notes,
            "command": self.provenance.command_line(),
        }
        return self.draw().model_copy(update=update)

    def drawn(self) -> "Result":
        """With its page made now, so that all the work behind it can be freed, or left on a worker."""
        return with_changes(self, draw=self.draw().model_copy)

    def save(
        self,
        folder: str | Path,
        *,
        name: str | None = None,
        replace: bool = False,
        figure_formats: Iterable[FigureFormat] = (),
        renew: bool = True,
    ) -> Path:
        """Write `folder/<analysis>[-name]/`, renew `folder/report.html`, and return the report's path."""
        cancers = {cancer: result._contents() for cancer, result in self.by_cancer.items()}
        results = Path(folder)
        save_run(results, self.analysis, self._contents(), cancers, self.provenance, name, replace, set(figure_formats))
        return renew_report(results) if renew else results / REPORT

    def _contents(self) -> Contents:
        return Contents({**self.tables, "left_out": self.left_out}, self.summary, self.models, self.page)

    def __repr__(self) -> str:
        return f"<Result of {self.analysis}; tables: {', '.join(self.tables)}>"

    def _repr_html_(self) -> str:
        cancers = {cancer: result.page for cancer, result in self.by_cancer.items()}
        return in_notebook([Chapter(self.analysis, self.page, cancers)])
