"""Run: a form for each analysis, and for a signature a way to put a column's levels into classes."""

from typing import Any

import pandas as pd
from shiny import Inputs, reactive, render, ui

from oncoweave.app.forms import flags_from, form
from oncoweave.app.parts import Shared, advice, answer, field_id, job_panel, serve_job_panel, telling_refusals
from oncoweave.cohort.clinical import as_levels
from oncoweave.cohort.store import open_cohort
from oncoweave.engine.options import AnalysisOptions
from oncoweave.errors import InputError
from oncoweave.workflow.analyses import COMMANDS

_EVERYTHING = "run"
_MOST_LEVELS = 20
_CLASSES = {"": "leave out", "positive": "positive: the class to mark", "negative": "negative: compare with it"}
_CLASSES |= {name: f"class {name}, with events of its own" for name in "ABCD"}


def layout() -> ui.Tag:
    analyses = {_EVERYTHING: "everything that the layers allow"} | {name: name for name in COMMANDS}
    return ui.div(
        ui.div(ui.output_ui("run_cohort_list"), ui.input_select("run_analysis", "Analysis", analyses), class_="fields"),
        ui.output_ui("run_question"),
        ui.output_ui("run_column_list"),
        ui.output_ui("run_levels"),
        ui.tags.details(ui.tags.summary("Options"), ui.output_ui("run_form")),
        ui.panel_conditional(
            f"input.run_analysis != '{_EVERYTHING}'",
            ui.input_text("run_name", "Keep it beside earlier runs, under the name"),
        ),
        ui.input_checkbox("run_replace", "Replace an earlier run"),
        ui.input_action_button("run_start", "Run", class_="btn-primary"),
        job_panel("run"),
        ui.output_ui("run_next"),
    )


def _class_flags(column: str, assigned: dict[str, str], everything: bool) -> list[str]:
    settings = [("outcome", column)]
    for level, name in assigned.items():
        if name in _CLASSES and name:
            settings.append((name, level) if name in ("positive", "negative") else ("classes", f"{name}={level}"))
    if len(settings) == 1:
        raise InputError(f"Put at least one level of {column} into a class.")
    return [f"--set=signature.{name}={value}" if everything else f"--{name}={value}" for name, value in settings]


def _model(analysis: str) -> type[AnalysisOptions]:
    return COMMANDS[analysis].options if analysis in COMMANDS else AnalysisOptions


def serve(answers: Inputs, output: Any, shared: Shared) -> None:
    workspace, done = shared.workspace, serve_job_panel("run", answers, output, shared.jobs)
    levels = _serve_outcome(answers, shared)

    @render.ui
    def run_cohort_list() -> ui.TagChild:
        shared.changes()
        choices = workspace.choices(workspace.cohorts())
        if not choices:
            return advice("There is no cohort yet. Make one under Import.")
        return ui.input_select("run_cohorts", "Cohorts", choices, selected=next(iter(choices)), multiple=True, size="3")

    @render.ui
    def run_question() -> ui.TagChild:
        analysis = COMMANDS.get(answers.run_analysis())
        return ui.h3(analysis.question) if analysis else None

    @render.ui
    def run_form() -> ui.TagChild:
        analysis = answers.run_analysis()
        return form(_model(analysis), field_id("option", analysis), workspace)

    @reactive.effect
    @reactive.event(answers.run_start)
    def _start() -> None:
        with telling_refusals():
            analysis = answers.run_analysis() if answers.run_analysis() in COMMANDS else _EVERYTHING
            cohorts = [workspace.inside(one) for one in answers.run_cohorts() or ()] if "run_cohorts" in answers else []
            words = [analysis, *cohorts * (analysis == _EVERYTHING or COMMANDS[analysis].needs_cohort)]
            words += flags_from(_model(analysis), field_id("option", analysis), answers, workspace)
            if counts := levels():
                column = answer(answers, "run_column")
                assigned = {level: answer(answers, field_id("class", column, level)) for level in counts}
                words += _class_flags(column, assigned, analysis == _EVERYTHING)
            if (name := answer(answers, "run_name")) and analysis != _EVERYTHING:
                words.append(f"--name={name}")
            shared.jobs.start(
                "run", [*words, f"--out={workspace.results}", *["--replace"] * answers.run_replace()], workspace.results
            )

    @render.ui
    def run_next() -> ui.TagChild:
        return advice("See the figures and tables under Explore.") if done() else None


def _serve_outcome(answers: Inputs, shared: Shared) -> Any:
    """Draw the signature's column and levels. Returns a reactive function that gives the levels' counts."""

    @reactive.calc
    def columns() -> dict[str, dict[str, int]]:
        chosen = answers.run_cohorts() if "run_cohorts" in answers else None
        if not chosen or answers.run_analysis() not in (_EVERYTHING, "signature"):
            return {}
        with telling_refusals():
            clinical = pd.concat([open_cohort(shared.workspace.inside(one)).clinical.astype(object) for one in chosen])
            counts = {str(name): as_levels(values).value_counts().sort_index() for name, values in clinical.items()}
            return {
                name: {str(k): int(n) for k, n in found.items()}
                for name, found in counts.items()
                if 1 < len(found) <= _MOST_LEVELS
            }
        return {}

    def levels() -> dict[str, int]:
        return columns().get(answer(answers, "run_column"), {})

    @render.ui
    def run_column_list() -> ui.TagChild:
        choices = {"": "none"} | {name: name for name in columns()}
        return ui.input_select("run_column", "Clinical column for the signature", choices) if columns() else None

    @render.ui
    def run_levels() -> ui.TagChild:
        column = answer(answers, "run_column")
        selects = (
            ui.input_select(
                field_id("class", column, level), f"{level} ({count:,} patients)", _CLASSES, selected="negative"
            )
            for level, count in levels().items()
        )
        return ui.div(*selects, class_="fields")

    return levels
