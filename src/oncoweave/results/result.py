"""What an analysis returns."""

import pickle
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from dataclasses import replace as with_changes
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.engine.paths import user_path
from oncoweave.errors import TooLittleDataError
from oncoweave.report.html import Chapter, in_notebook
from oncoweave.report.page import Page
from oncoweave.results.figure_files import checked_formats, draw_pooled
from oncoweave.results.folder import Contents, folder_name, renew_report, report_kept_true, save_run
from oncoweave.results.gene_index_writing import EVIDENCE_COLUMNS as EVIDENCE_COLUMNS
from oncoweave.results.notebook import Charts, page_in_python_terms
from oncoweave.results.provenance import Provenance
from oncoweave.results.report_file import REPORT
from oncoweave.vocabulary import FigureFormat

if TYPE_CHECKING:
    from oncoweave.results.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What an analysis found. It draws itself in a notebook.

    Each table is also an attribute: `result.genes` is `result.tables["genes"]`.

    Examples:
        >>> import oncoweave as ow
        >>> result = ow.prognosis(ow.demo_cohort(), screen_only=True)
        >>> {"feature", "hr", "p", "q"} <= set(result.genes.columns)
        True
        >>> chart = result.figures["volcano"].properties(title="Adrenocortical carcinoma")
        >>> result.save("results").name
        'report.html'
    """

    analysis: str
    """The name of the analysis."""
    tables: Mapping[str, pd.DataFrame]
    """The tables, by the names of their files."""
    summary: dict[str, Any]
    """The headline figures, as `summary.json` has them."""
    account: Account
    """The notes and what was left out, as they are saved. `notes` and `left_out` give them in Python's terms."""
    provenance: Provenance
    """The command, options, inputs and versions that made it."""
    draw: Callable[[], Page]
    """Makes the page. It is called when the page is first needed, so that tables alone cost no charts."""
    models: Mapping[str, "Model"] = field(default_factory=dict)
    """The fitted models, by the names of their files."""
    by_cancer: Mapping[str, "Result"] = field(default_factory=dict)
    """Each cancer type's own result, if there were several."""

    @property
    def left_out(self) -> pd.DataFrame:
        """What was left out, with its reason, count and examples."""
        return self.account.in_python_terms().table()

    @property
    def notes(self) -> list[str]:
        """What was decided along the way, and what could not be done."""
        return self.account.in_python_terms().notes

    @property
    def figures(self) -> Charts:
        """The figures as Altair charts, by the names of their files. Changing one does not change the report."""
        return Charts(self.page.figures)

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables: Mapping[str, pd.DataFrame] = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(f"This result has no table {name}. It has: {', '.join(tables)}.")
        return tables[name]

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self.tables]

    @property
    def model(self) -> "Model":
        """The main model, which scores new samples."""
        if "model" not in self.models:
            raise TooLittleDataError(f"This {self.analysis} run fitted no model.")
        return self.models["model"]

    @cached_property
    def page(self) -> Page:
        """The result's part of the report."""
        return _page_of(self)

    def drawn(self) -> "Result":
        """Return the result with its page made now, so that the work behind it can be freed or left on a worker."""
        # As objects, a page's rows take several times the memory, and slow every garbage collection.
        return with_changes(self, draw=partial(pickle.loads, pickle.dumps(self.draw())))

    def save(
        self,
        folder: str | Path,
        *,
        name: str | None = None,
        replace: bool = False,
        figure_formats: Iterable[FigureFormat] = (),
        renew: bool = True,
    ) -> Path:
        """Write `folder/<analysis>[-name]/`, renew `folder/report.html`, and return the report's path.

        The figures' files are drawn last, so a failure to draw loses nothing. For each cancer type's, see
        `draw_figures`.

        Args:
            folder: The results folder.
            name: A name for this run, to keep it beside others of the same analysis.
            replace: Replace a run that was made from other inputs or options.
            figure_formats: The formats in which to save each figure, besides SVG.
            renew: Write the report again. Turn it off for all but the last of many saves; until then, the report says
                that it is out of date.
        """
        results, formats = user_path(folder), checked_formats(figure_formats)
        with report_kept_true(results):
            save_without_figures(self, results, name, replace)
            if renew:
                renew_report(results)
        draw_pooled(results, [folder_name(self.analysis, name)], formats)
        return results / REPORT

    def __repr__(self) -> str:
        return f"<Result of {self.analysis}; tables: {', '.join(self.tables)}>"

    def _repr_html_(self) -> str:
        cancers = {cancer: page_in_python_terms(result.page) for cancer, result in self.by_cancer.items()}
        return in_notebook([Chapter(self.analysis, page_in_python_terms(self.page), cancers)])


def save_without_figures(result: Result, results: Path, name: str | None, replace: bool) -> None:
    """Save the tables, models and pages. The report and the figures' files are the caller's to make."""
    # Each cancer's page is made as it is written, and is not kept: together they can take more memory than all else.
    cancers = {cancer: _contents(own, partial(_page_of, own)) for cancer, own in result.by_cancer.items()}
    save_run(
        results, result.analysis, _contents(result, lambda: result.page), cancers, result.provenance, name, replace
    )


def _page_of(result: Result) -> Page:
    left_out = [(entry.what, entry.count, entry.reason, entry.examples) for entry in result.account.left_out]
    update = {"left_out": left_out, "notes": result.account.notes, "command": result.provenance.command_line()}
    return result.draw().in_style(result.provenance.style).model_copy(update=update)


def _contents(result: Result, page: Callable[[], Page]) -> Contents:
    # Tables on a shelf stay there until each is written.
    tables = ChainMap({"left_out": result.account.table()}, cast(dict[str, pd.DataFrame], result.tables))
    return Contents(tables, result.summary, result.models, page)
