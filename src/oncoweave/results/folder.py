"""The results folder: one folder for each run, and one report that covers them all."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import ValidationError
from pydantic_core import from_json

from oncoweave.engine.analysis import find_analyses
from oncoweave.engine.locks import locked
from oncoweave.engine.output import FolderFormat, read_json, write_file, writing
from oncoweave.engine.watchdog import ask_for_time, leave_report_to_renew
from oncoweave.errors import OncoweaveError, OptionError, OutputError, StoreError
from oncoweave.io.writing import safe_names, table_pieces
from oncoweave.report.html import Chapter, as_reported, render_report
from oncoweave.report.page import Page
from oncoweave.results.files import json_bytes
from oncoweave.results.gene_index import ALL_CANCERS
from oncoweave.results.gene_index_writing import write_gene_index
from oncoweave.results.overview import overview_of
from oncoweave.results.provenance import Provenance
from oncoweave.results.report_file import REPORT as REPORT
from oncoweave.results.report_file import is_out_of_date, mark_out_of_date
from oncoweave.results.report_file import is_report as is_report

if TYPE_CHECKING:
    from oncoweave.results.model import Model

RUN = FolderFormat("result", 1, "Give --name NAME to keep both, or --replace.", sealed=("",))
"""Every file has a checksum but the figures', which are added later."""


@dataclass(frozen=True)
class Contents:
    """What one folder of a run holds: the pooled result's, or one cancer's."""

    tables: Mapping[str, pd.DataFrame]
    summary: Mapping[str, Any]
    models: Mapping[str, "Model"]
    page: Callable[[], Page]


def folder_name(analysis: str, name: str | None) -> str:
    return f"{analysis}-{name}" if name else analysis


def check_target(results: Path, analysis: str, provenance: Provenance, name: str | None, replace: bool) -> Path:
    """Return the run's folder, if it and the report may be written. Call this before long work."""
    if name is not None and not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise OptionError(f"--name {name!r} must be up to 60 letters, digits, dots, dashes or underscores.")
    folder = results / folder_name(analysis, name)
    RUN.check_target(folder, provenance.fingerprint, replace=replace)
    if results.is_file():
        raise OutputError(f"{results} is a file. Choose a folder as --out.")
    report = results / REPORT
    if report.exists() and not is_report(report):
        raise OutputError(f"{report} was not made by Oncoweave. Move it, or choose another --out.")
    run_folders(results)  # This refuses a damaged run, which would stop the report from being made.
    return folder


def save_run(
    results: Path,
    analysis: str,
    pooled: Contents,
    cancers: Mapping[str, Contents],
    provenance: Provenance,
    name: str | None,
    replace: bool,
) -> None:
    """Save a run without its figures' files, and mark the report as out of date."""
    folder = check_target(results, analysis, provenance, name, replace)
    destination = ["--out", str(results)]
    if name:
        destination += ["--name", name]
    parts = {Path(): (_pooled_name(provenance, has_cancers=bool(cancers)), pooled)}
    folder_names = safe_names(cancers)
    parts |= {Path("by-cancer", folder_names[cancer]): (cancer, contents) for cancer, contents in cancers.items()}
    until_in_place = ExitStack()

    def before_swap() -> None:
        until_in_place.enter_context(_runs_locked(results))
        mark_out_of_date(results)

    with until_in_place, RUN.write(folder, provenance.fingerprint, replace=replace, before_swap=before_swap) as staged:
        scopes = {}
        for place, (scope, contents) in parts.items():
            page = contents.page().model_copy(update={"command": provenance.command_line(*destination)})
            _write_contents(staged / place, contents, page)
            scopes[scope] = contents.tables, page.model_copy(update={"sections": []})
        write_gene_index(staged, analysis, scopes)
        methods = {"methods": pooled.page().methods, "references": pooled.page().references}
        (staged / "provenance.json").write_bytes(json_bytes(provenance.to_json(*destination) | methods))


def _pooled_name(provenance: Provenance, *, has_cancers: bool) -> str:
    """Name all the patients together, as the gene page lists them."""
    if has_cancers:
        return ALL_CANCERS
    return " + ".join(one["cohort"] for one in provenance.inputs if "cohort" in one) or "all"


def _runs_locked(results: Path) -> AbstractContextManager[None]:
    """Keep any run from being swapped while the report is being made from them."""
    return locked(results / REPORT, "runs")


def _write_contents(folder: Path, contents: Contents, page: Page) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in contents.tables.items():
        with (folder / f"{name}.tsv").open("wb") as file:
            file.writelines(table_pieces(table))
    for name, model in contents.models.items():
        (folder / f"{name}.json").write_bytes(model.to_bytes())
    (folder / "summary.json").write_bytes(json_bytes(contents.summary))
    (folder / "page.json").write_bytes(page.model_dump_json().encode())


def is_current(folder: Path, provenance: Provenance) -> bool:
    """Say whether the folder holds, whole, what this version would make of these inputs."""
    manifest = RUN.manifest(folder)
    if manifest is None or manifest.get("fingerprint") != provenance.fingerprint:
        return False
    if not RUN.is_intact(folder):
        return False
    saved = read_json(folder / "provenance.json")
    has_same_style = saved.get("style", {}) == provenance.to_json()["style"]
    return bool(has_same_style and saved["versions"]["oncoweave"] == provenance.versions["oncoweave"])


def renew_report(results: Path) -> Path:
    with writing(results / REPORT), _runs_locked(results):
        try:
            report = render_report(read_chapters(results), overview=overview_of(results))
        except StoreError as error:
            raise StoreError(
                f"{error} The other runs are saved, but the report waits for this one. Once it is run again or its "
                f"folder is removed, run: oncoweave report {results}"
            ) from error
        write_file(results / REPORT, report.encode())
    leave_report_to_renew(None)
    return results / REPORT


@contextmanager
def report_kept_true(results: Path) -> Iterator[None]:
    """If the work is interrupted or fails, renew the report from the runs that were saved, where that can be done."""
    try:
        yield
    except BaseException:
        with suppress(OncoweaveError, OSError):
            if is_out_of_date(results) and run_folders(results):
                ask_for_time()
                renew_report(results)
        raise


def run_folders(results: Path) -> list[Path]:
    """List the runs in the order of their analyses. That of an analysis which is not installed comes last."""
    ranks = {name: rank for rank, name in enumerate(find_analyses())}

    def order(folder: Path) -> tuple[int, str]:
        analysis = folder.name.split("-")[0]
        return ranks.get(analysis, len(ranks)), folder.name

    return sorted((folder for folder in results.glob("[!.]*/") if RUN.manifest(folder)), key=order)


def cancer_folders(run: Path) -> list[Path]:
    return sorted(run.glob("by-cancer/*/"))


def page_folders(results: Path) -> list[Path]:
    """List each run's folder, followed by those of its cancers."""
    return [folder for run in run_folders(results) for folder in (run, *cancer_folders(run))]


def read_chapters(results: Path) -> list[Chapter]:
    chapters = []
    for run in run_folders(results):
        folders = cancer_folders(run)
        cancers = {f"by-cancer/{one.name}": as_reported(read_page(one), len(folders)) for one in folders}
        chapters.append(Chapter(run.name, read_page(run), cancers))
    return chapters


def read_page(folder: Path) -> Page:
    try:
        return Page.model_validate(read_json(folder / "page.json", from_json))
    except ValidationError as error:
        raise StoreError(
            f"{folder / 'page.json'} is damaged. Run that analysis again, or remove its folder."
        ) from error
