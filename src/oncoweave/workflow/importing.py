"""Making a cohort store with its quality page, from files or from a portal."""

from pathlib import Path
from typing import Any

from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.store import save_cohort
from oncoweave.io.fetch.options import FetchOptions, Portal
from oncoweave.io.fetch.portals import download_study
from oncoweave.io.read import read
from oncoweave.report.html import Chapter, render_report
from oncoweave.results.result import Result
from oncoweave.workflow.analyse import Job
from oncoweave.workflow.analyses import ANALYSES

QUALITY_PAGE = "quality.html"


def save_with_quality(cohort: Cohort, out: Path, *, replace: bool) -> Result:
    analysis = ANALYSES["quality"]
    checked = Job.of(analysis, [cohort], analysis.options()).run()
    page = checked.page.model_copy(update={"command": checked.provenance.command_line("--out", "results")})
    report = render_report([Chapter("quality", page)], saved=False)
    save_cohort(cohort, out, replace=replace, beside={QUALITY_PAGE: report.encode()})
    return checked


def fetch(portal: Portal, study: str, **options: Any) -> Cohort:
    """Download a study from cbioportal, xena or gdc, and import it. `options` are the flags of `oncoweave fetch`."""
    own = {name: options.pop(name) for name in FetchOptions.model_fields if name in options}
    return read(**{"name": study} | download_study(portal, study, FetchOptions.parse(own)) | options)
