"""The results folder: one folder for each run, and one report that covers them all."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from pydantic import ValidationError

from oncoweave.charts.export import export
from oncoweave.engine.output import FolderFormat, read_json, write_file
from oncoweave.engine.progress import with_progress
from oncoweave.errors import OptionError, OutputError, StoreError, some
from oncoweave.io.writing import safe_names, table_bytes
from oncoweave.report.html import SIGNATURE, Chapter, render_report
from oncoweave.report.page import Page
from oncoweave.results.files import json_bytes
from oncoweave.results.model import Model
from oncoweave.results.provenance import Provenance
from oncoweave.vocabulary import FigureFormat

RUN = FolderFormat("result", 1, "Give --name NAME to keep both, or --replace.")
REPORT = "report.html"


@dataclass(frozen=True)
class Contents:
    tables: Mapping[str, pd.DataFrame]
    summary: Mapping[str, Any]
    models: Mapping[str, Model]
    page: Page


def check_target(results: Path, analysis: str, provenance: Provenance, name: str | None, replace: bool) -> Path:
    """The run's folder, if it and the report may be written. Worth calling before long work."""
    if name is not None and not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise OptionError(f"--name {name!r} must be up to 60 letters, digits, dots, dashes or underscores.")
    folder = results / (f"{analysis}-{name}" if name else analysis)
    RUN.check_target(folder, provenance.fingerprint, replace=replace)
    if results.is_file():
        raise OutputError(f"{results} is a file. Give --out a folder.")
    report = results / REPORT
    if report.exists() and not (report.is_file() and _starts_as_report(report)):
        raise OutputError(f"{report} was not made by Oncoweave. Move it, or choose another --out.")
    _chapters(results, skip=folder)
    return folder


def _starts_as_report(path: Path) -> bool:
    with path.open("rb") as file:
        return SIGNATURE in file.read(1000)


def save_run(
    results: Path,
    analysis: str,
    pooled: Contents,
    cancers: Mapping[str, Contents],
    provenance: Provenance,
    name: str | None,
    replace: bool,
    formats: set[FigureFormat],
) -> Path:
    if unknown := formats - set(get_args(FigureFormat)):
        raise OptionError(f"Figures can be svg, pdf or png, not {some(sorted(unknown))}.")
    folder = check_target(results, analysis, provenance, name, replace)
    destination = ["--out", str(results), *(["--name", name] if name else [])]
    parts = {Path(): pooled} | {
        Path("by-cancer", safe): cancers[cancer] for cancer, safe in safe_names(cancers).items()
    }
    with RUN.write(folder, provenance.fingerprint, replace=replace) as staged:
        for place, contents in parts.items():
            _write_contents(staged / place, contents, provenance.command_line(*destination))
        figures = [
            (staged / place / "figures", figure) for place, part in parts.items() for figure in part.page.figures
        ]
        for place, figure in with_progress(figures, "Drawing figures"):
            for extension, content in export(figure.spec, formats).items():
                (place / f"{figure.name}.{extension}").write_bytes(content)
        methods = {"methods": pooled.page.methods, "references": pooled.page.references}
        (staged / "provenance.json").write_bytes(json_bytes(provenance.to_json(*destination) | methods))
    return renew_report(results)


def _write_contents(folder: Path, contents: Contents, command: str) -> None:
    (folder / "figures").mkdir(parents=True)
    for name, table in contents.tables.items():
        (folder / f"{name}.tsv").write_bytes(table_bytes(table))
    for name, model in contents.models.items():
        (folder / f"{name}.json").write_bytes(model.to_bytes())
    (folder / "summary.json").write_bytes(json_bytes(contents.summary))
    (folder / "page.json").write_bytes(contents.page.model_copy(update={"command": command}).model_dump_json().encode())


def renew_report(results: Path) -> Path:
    write_file(results / REPORT, render_report(_chapters(results)).encode())
    return results / REPORT


def _chapters(results: Path, skip: Path | None = None) -> list[Chapter]:
    chapters = []
    for folder in sorted(results.glob("[!.]*/")):
        if folder != skip and RUN.manifest(folder):
            pages = sorted(folder.glob("by-cancer/*/page.json"))
            cancers = {page.parent.relative_to(folder).as_posix(): _read_page(page) for page in pages}
            chapters.append(Chapter(folder.name, _read_page(folder / "page.json"), cancers))
    return chapters


def _read_page(path: Path) -> Page:
    try:
        return Page.model_validate(read_json(path))
    except ValidationError as error:
        raise StoreError(f"{path} is damaged. Run that analysis again, or remove its folder.") from error
