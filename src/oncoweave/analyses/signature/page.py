"""The signature page: the held-out figures first, then the panel, the power of integration and the search."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oncoweave.analyses.signature import charts
from oncoweave.analyses.signature.discovery import Discovery
from oncoweave.analyses.signature.event_types import type_title
from oncoweave.analyses.signature.words import assay_sentences, findings, methods
from oncoweave.charts.base import BLUE, GREY
from oncoweave.charts.distributions import null_histogram
from oncoweave.charts.estimates import bars, forest
from oncoweave.report.page import Figure, GeneChart, Listing, Page, Section
from oncoweave.report.wording import counted, in_words, set_title

Tables = Mapping[str, pd.DataFrame]

_RATES = {
    "sensitivity": "Sensitivity",
    "sensitivity_low": "95% from",
    "sensitivity_high": "to",
    "specificity": "Specificity",
    "specificity_low": "95% from",
    "specificity_high": "to",
}
_EVENT = {"class": "Class", "event": "Event", "carriers": "Carriers in the class", "others": "In other classes"}


def draw_page(discovery: Discovery, tables: Tables, summary: dict[str, Any]) -> Page:
    study, (paragraph, references) = discovery.study, methods(discovery)
    facts = [
        counted(len(study), "patients"),
        ", ".join(f"{name} {size:,}" for name, size in study.sizes.items()),
        counted(len(study.tracks), "event types"),
        *study.options.where,
        *["the authors' procedure"] * study.options.published,
    ]
    sections = [_held_out(discovery, tables)]
    sections += [_panel(discovery, tables), _integration(tables)] if len(discovery.panel) else []
    shares = GeneChart(
        table="gene_events",
        title=f"Events that mark {study.outcome.title}",
        caption=(
            "The share of assayed patients who carry each of the gene's events, in the discovery cohort. The cuts "
            "are those found, before the panel moves them by its margin."
        ),
        spec=charts.gene_chart(),
    )
    return Page(
        title=f"Signature of {study.outcome.title} in {study.name}",
        subtitle=" \N{MIDDLE DOT} ".join(facts),
        findings=findings(discovery, tables, summary),
        sections=[*sections, _search(discovery, tables)],
        methods=paragraph,
        references=references,
        gene_charts=[shares],
        simulated=any(cohort.truth is not None for cohort in study.selection.cohorts),
    )


def _held_out(discovery: Discovery, tables: Tables) -> Section:
    study, null, figures = discovery.study, discovery.null, []
    if len(discovery.panel):
        tallies = {"Held out": discovery.held_out.tally, "In sample": discovery.in_sample.tally}
        rows = pd.DataFrame(
            {"label": f"{name.capitalize()}, {group.lower()}", "group": group, **vars(getattr(tally, name))}
            for name in ("sensitivity", "specificity")
            for group, tally in tallies.items()
        )
        figures.append(
            Figure(
                name="accuracy",
                title="Held out against in sample",
                caption=(
                    "Sensitivity is the share of a class that the panel finds, and specificity the share of the others"
                    " that it leaves alone. In-sample specificity is high by construction."
                ),
                spec=forest(rows, "Share of patients", reference=1, colours={"Held out": BLUE, "In sample": GREY}),
            )
        )
    if len(null):
        figures.append(
            Figure(
                name="null",
                title="Against shuffled outcomes",
                caption=(
                    f"The whole procedure on {len(null)} shuffles; 0 is chance and 1 is perfect."
                    f" {int((null['events'] > 0).sum())} of them gave a panel. Over them all, in-sample figures "
                    "averaged"
                    f" {null['in_sample_sensitivity'].mean():.0%} sensitivity at"
                    f" {null['in_sample_specificity'].mean():.0%} specificity."
                ),
                spec=null_histogram(
                    null["youden"].to_numpy(),
                    discovery.held_out.tally.youden,
                    "Held-out sensitivity + specificity - 1",
                    counted="Shuffles",
                    marked="True outcome",
                ),
            )
        )
    figures.append(
        Figure(
            name="trade-off",
            title="Sensitivity against specificity",
            caption=(
                "What --specificity would give for targets from 90% to 100%, with 95% intervals. The logistic model's"
                " line is drawn through all its thresholds, so any one point on it is a little optimistic."
            ),
            spec=charts.trade_off_chart(discovery, tables["trade_off"]),
        )
    )
    sizes = {"patients": "Patients", "events": "Events"}
    shown = {
        "classes": ("Each class, held out", {"class": "Class", **sizes}),
        "validation": ("Independent cohorts", {"cohort": "Cohort", **sizes, "too_few_assayed": "Too few assays"}),
        "cancers": ("Each cancer alone, held out", {"cancer": "Cancer", **sizes, "beats_chance": "Beats chance"}),
        "trade_off": ("Each target, held out", {"target": "Target", **sizes}),
    }
    skipped = ["classes"] * study.outcome.against_rest + ["trade_off"] * (not discovery.beats_chance)
    listings = [
        Listing.of(name, title, tables[name], headings | _RATES)
        for name, (title, headings) in shown.items()
        if name in tables and name not in skipped
    ]
    text = (
        f"The patients were dealt into {study.options.folds} folds. Each fold was called by a panel built from the"
        " others, with every step repeated."
    )
    return Section(title="On new patients", text=text + assay_sentences(discovery), figures=figures, listings=listings)


def _panel(discovery: Discovery, tables: Tables) -> Section:
    pathways = tables["pathways"].assign(pathway=tables["pathways"]["pathway"].map(set_title))
    figures = [
        Figure(
            name="signature-map",
            title="The signature map",
            caption="Each column is a patient of the discovery cohort. A cell is coloured where the event fires.",
            spec=charts.signature_map(discovery),
            wide=True,
        ),
        Figure(
            name="margins",
            title="Each event's margin",
            caption=(
                "For a level, each tick is a patient (large classes are thinned, except at their ends, and outliers "
                "sit at the border), the solid line"
                " is the cut, and the dashed line is the edge of the other classes. For a state, the bars are the share"
                " of each class that has it."
            ),
            spec=charts.margin_plots(discovery),
            wide=True,
        ),
    ]
    headings = {
        "added": "Added, before the margin",
        "added_p": "Adjusted p of those",
        "folds": "Folds that chose it",
        "same_carriers": "Others with the same carriers",
        "segment": "Segment",
    }
    listings = [Listing.of("events", "The events", tables["events"], _EVENT | headings)]
    if len(pathways):
        marked = sum(discovery.study.sizes[name] for name in discovery.study.outcome.marked)
        figures.append(
            Figure(
                name="pathways",
                title="Pathways of the panel's genes",
                caption="Patients marked by an event in each pathway. This is a map, not a test of enrichment.",
                spec=bars(
                    pd.DataFrame({"label": pathways["pathway"], "value": pathways["patients"] / marked})[:12],
                    "Share of the patients to be marked",
                    percent=True,
                ),
            )
        )
        columns = {"pathway": "Pathway", "events": "Events", "patients": "Patients", "genes": "Genes", "types": "Types"}
        listings.append(Listing.of("pathways", "Pathways", pathways, columns))
    if discovery.beats_chance:
        text = "This panel was built from all the patients and is saved in model.json. The predict command applies it."
        return Section(title="The panel", text=text, figures=figures, listings=listings)
    text = "It did not beat chance on held-out patients. However clean it looks here, it should not be used."
    return Section(title="The panel that failed", text=text, figures=figures, listings=listings)


def _integration(tables: Tables) -> Section:
    figure = Figure(
        name="integration",
        title="Each type alone, then added in turn",
        caption=(
            "A type helps only if the held-out bar grows. Each bar counts the patients who have its assays; the "
            "table has their number, and the specificity."
        ),
        spec=charts.integration_chart(tables["integration"]),
    )
    headings = {
        "types": "Types",
        "events": "Events",
        "sensitivity": "Sensitivity, held out",
        "specificity": "Specificity, held out",
        "patients": "Patients counted",
        "in_sample_sensitivity": "Sensitivity, in sample",
    }
    return Section(
        title="The power of integration",
        text="Discovery and cross-validation were repeated for every subset of the event types.",
        figures=[figure],
        listings=[Listing.of("integration", "Every subset", tables["integration"], headings)],
    )


def _search(discovery: Discovery, tables: Tables) -> Section:
    study = discovery.study
    steps = {"type": "Type", "features": "Features searched", "candidates": "Candidate events"}
    steps |= {"candidates": "Best of their type for some tumour"} if study.options.integration != "all" else {}
    steps |= (
        {"by_frequency": "By frequency", "by_priority": "By priority"} if study.options.integration != "all" else {}
    )
    steps |= {"confirmed": "Confirmed"} if study.options.confirmation else {}
    listings = [Listing.of("steps", "Events at each step", tables["steps"], steps | {"panel": "In the panel"})]
    if len(tables["candidates"]):
        headings = _EVENT | {"adjusted_p": "Adjusted p", "group": "Group", "in_panel": "In the panel"}
        listings.append(Listing.of("candidates", "Candidates, before margins", tables["candidates"], headings, 2000))
    skipped = in_words(f"{type_title(kind)} ({reason})" for kind, reason in study.skipped.items())
    text = "Events with the same carriers, such as the genes of one amplified segment, are one group and count once."
    return Section(title="The search", text=text + f" Skipped: {skipped}." * bool(study.skipped), listings=listings)
