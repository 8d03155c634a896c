"""Running every analysis that a cohort allows."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.layer import TITLES
from oncoweave.engine.analysis import Analysis
from oncoweave.engine.memory import release_memory
from oncoweave.engine.options import AnalysisOptions, split_at_commas
from oncoweave.engine.output import OtherInputsError
from oncoweave.engine.paths import user_path
from oncoweave.errors import (
    ClusterError,
    DiskFullError,
    OncoweaveError,
    OptionError,
    OutputError,
    StoreError,
    TooLittleMemoryError,
    some,
)
from oncoweave.results.figure_files import checked_formats, draw_pooled
from oncoweave.results.folder import folder_name, is_current, page_folders, renew_report, report_kept_true
from oncoweave.results.overview import record_skipped
from oncoweave.results.result import save_without_figures
from oncoweave.vocabulary import FigureFormat
from oncoweave.workflow.analyse import CohortLike, Job, as_cohort, require_stored, take_client
from oncoweave.workflow.analyses import ANALYSES
from oncoweave.workflow.settings import options_by_analysis

# A collection takes a tenth of a second. A cohort with fewer bytes of names than this leaves little behind.
_WORTH_COLLECTING = 2 * 10**6


@dataclass(frozen=True)
class RunStatus:
    """What became of one analysis."""

    analysis: str
    """The name of its folder: the analysis, and the layer if this is its screen of a further one."""
    status: Literal["done", "up to date", "skipped", "failed"]
    message: str = ""


def run(
    *cohorts: CohortLike,
    out: str | Path,
    only: Sequence[str] = (),
    replace: bool = False,
    figure_formats: Iterable[FigureFormat] = (),
    on_outcome: Callable[[RunStatus], None] = lambda _: None,
    **settings: Any,
) -> list[RunStatus]:
    """Run and save each analysis that is not up to date. One that cannot run does not stop the others.

    `settings` are options for every analysis that has them, or an analysis's name with a dict of its own:
    `run(cohort, out="results", seed=1, signature={"outcome": "response"})`.
    """
    names = list(split_at_commas([only] if isinstance(only, str) else only or ANALYSES))
    if unknown := set(names) - ANALYSES.keys():
        raise OptionError(f"There is no analysis {some(sorted(unknown))}. There are: {', '.join(ANALYSES)}.")
    if not cohorts:
        raise OptionError("run needs a cohort.")
    client = take_client(settings)
    options = options_by_analysis(settings, names)
    opened = [as_cohort(one) for one in cohorts]
    if client or settings.get("scheduler"):
        require_stored(opened)
    formats = checked_formats(figure_formats)
    batch = _Batch(opened, user_path(out), replace, client)

    statuses = []
    with report_kept_true(batch.results):
        for name, analysis in ANALYSES.items():
            if name in names and (only or name in settings or analysis.is_asked(options[name])):
                statuses.append(batch.attempt(analysis, options[name], has_own_options=name in settings))
                on_outcome(statuses[-1])
                for status in batch.screen_other_layers(analysis, options[name], statuses[-1]):
                    statuses.append(status)
                    on_outcome(status)
        not_run = {one.analysis: one.message for one in statuses if one.status in ("skipped", "failed")}
        if len(not_run) < len(statuses) or page_folders(batch.results):
            record_skipped(batch.results, not_run, [one.analysis for one in statuses])
            renew_report(batch.results)
    draw_pooled(batch.results, [one.analysis for one in statuses if one.analysis not in not_run], formats)
    # There is one status for each analysis. A further screen is listed too only if it failed.
    return [one for one in statuses if one.analysis in ANALYSES or one.status == "failed"]


def with_its_layers(analysis: Analysis, options: AnalysisOptions, cohorts: Sequence[Cohort]) -> list[Cohort]:
    """Return the cohorts that have the layers which an analysis needs."""
    groups = analysis.layers_needed(options)
    return [cohort for cohort in cohorts if all(cohort.layers.keys() & group for group in groups)]


def layers_in_words(analysis: Analysis, options: AnalysisOptions) -> str:
    """Word the layers that an analysis needs, such as "methylation, and expression or protein"."""
    return ", and ".join(" or ".join(TITLES[layer] for layer in group) for group in analysis.layers_needed(options))


def further_screens(
    analysis: Analysis, options: AnalysisOptions, cohorts: Sequence[Cohort]
) -> dict[str, AnalysisOptions]:
    """Return the options with which a run of everything screens each further layer, by the name of that run."""
    screens = {}
    for layer in TITLES:
        own = analysis.screen_of_layer(options, layer) if analysis.screen_of_layer else None
        if own and any(layer in cohort.layers for cohort in cohorts):
            screens[f"screen-{layer.replace('_', '-')}"] = own
    return screens


@dataclass(frozen=True)
class _Batch:
    """What the analyses of one run have in common."""

    cohorts: Sequence[Cohort]
    results: Path
    replace: bool
    client: Any

    def screen_other_layers(self, analysis: Analysis, options: AnalysisOptions, main: RunStatus) -> Iterator[RunStatus]:
        """Screen each further layer, in a folder of its own. Where the main run could not be made, skips go unsaid."""
        for name, own in further_screens(analysis, options, self.cohorts).items():
            status = self.attempt(analysis, own, has_own_options=False, name=name)
            if status.status != "skipped" or main.status in ("done", "up to date"):
                yield status

    def attempt(
        self, analysis: Analysis, options: AnalysisOptions, *, has_own_options: bool, name: str | None = None
    ) -> RunStatus:
        """Run one analysis, and report a refusal or a fault in place of raising it.

        A refusal is a skip. It is a failure if the user gave the analysis options, or an older result would stand.
        """
        folder = folder_name(analysis.name, name)
        has_earlier_result = (self.results / folder).exists()
        warning = " Its earlier result is still in the folder." if has_earlier_result else ""
        usable = with_its_layers(analysis, options, self.cohorts)
        if not usable:
            return RunStatus(folder, "skipped", f"It needs {layers_in_words(analysis, options)}.{warning}")
        try:
            return self._run_unless_current(analysis, options, usable, name)
        except (ClusterError, DiskFullError):  # The other analyses would meet the same end.
            raise
        except OtherInputsError as error:  # Its own remedy is --name, which a run of everything lacks.
            return RunStatus(folder, "failed", f"{error.problem} Choose another --out, or --replace.")
        except (OutputError, StoreError, TooLittleMemoryError) as error:
            return RunStatus(folder, "failed", str(error))
        except OncoweaveError as error:
            is_failure = has_own_options or has_earlier_result
            return RunStatus(folder, "failed" if is_failure else "skipped", f"{error}{warning}")
        except Exception as error:  # A fault in one analysis must not cost the user the others.
            message = f"{type(error).__name__}: {error}. Run it alone to see the traceback."
            return RunStatus(folder, "failed", message)
        finally:
            # A result and the functions that draw it refer to each other, so only a collection frees its tables.
            if sum(cohort.bytes_held for cohort in usable) > _WORTH_COLLECTING:
                gc.collect()
            release_memory()

    def _run_unless_current(
        self, analysis: Analysis, options: AnalysisOptions, usable: list[Cohort], name: str | None
    ) -> RunStatus:
        folder = folder_name(analysis.name, name)
        lacking = [cohort.name for cohort in self.cohorts if cohort not in usable]
        note = f"It excludes {some(lacking)}, for lack of the layers that it needs." if lacking else ""
        job = Job.of(analysis, usable, options, self.client)
        with job.claim(self.results, name, self.replace) as checkpoints:
            if is_current(self.results / folder, job.provenance):
                return RunStatus(folder, "up to date", note)
            result = job.run(checkpoints=checkpoints)
            result.account.leave_out("cohorts", "lack the layers that it needs", lacking)
            save_without_figures(result, self.results, name, self.replace)
        return RunStatus(folder, "done", note)
