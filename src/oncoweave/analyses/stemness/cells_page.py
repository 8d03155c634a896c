"""The page of `stemness-cells`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from oncoweave.analyses.stemness.words import MALTA
from oncoweave.charts.distributions import box_plots, scatter
from oncoweave.report.page import Figure, Finding, Listing, Page, Section
from oncoweave.report.wording import counted

_GROUPS = {"tumour": "Tumour", "cell_type": "Cell type"}
_SCORES = {"raw": "Raw score", "adjusted": "Adjusted score"}
_MOST_BOXES = 30


def draw_page(name: str, tables: Mapping[str, pd.DataFrame], summary: dict[str, Any]) -> Page:
    cells = tables["cells"].dropna(subset="raw")
    scores = [score for score in _SCORES if cells[score].notna().any()]
    best, boxes, clouds = scores[-1], [], []
    for role in [role for role in _GROUPS if role in cells and cells[role].notna().any()]:
        grouped = cells.groupby(role)[best]
        shown = grouped.median()[grouped.size().nlargest(_MOST_BOXES).index].sort_values()
        spec = box_plots(
            {_GROUPS[role]: {level: grouped.get_group(level).to_numpy() for level in shown.index}}, _SCORES[best]
        )
        caption = "Each box holds the middle half of the cells." + f" The {_MOST_BOXES} largest groups are drawn." * (
            len(shown) < grouped.ngroups
        )
        boxes.append(Figure(name=role, title=f"By {_GROUPS[role].lower()}", caption=caption, spec=spec))
    for score in scores:
        spec = scatter(
            pd.DataFrame({"label": cells["cell"], "x": cells["genes_detected"], "y": cells[score]}),
            "Genes detected",
            _SCORES[score],
        )
        clouds.append(
            Figure(
                name=f"depth-{score}",
                title=_SCORES[score],
                caption="Each point is a cell; of very many, an even sample.",
                spec=spec,
            )
        )
    headings = _GROUPS | {
        "cells": "Cells",
        "genes_detected": "Genes detected",
        "raw_median": "Raw median",
        "adjusted_median": "Adjusted median",
        "adjusted_sd": "Adjusted SD",
    }
    methods = (
        f"Each cell's {summary['index']} is Spearman's correlation of its expression with the index's weights (Malta"
        " et al. 2018), with undetected genes tied. The adjusted score is moved to the median depth along a quadratic"
        " in the logarithm of genes detected, fitted within each tumour and cell type where those were given."
    )
    return Page(
        title=f"Stemness of single cells in {name}",
        subtitle=(
            f"{counted(summary['cells'], 'cells')} \N{MIDDLE DOT} {summary['coverage']:.0%} of {summary['index']}'s "
            "genes"
        ),
        findings=_findings(cells, best, summary["correlation_with_genes_detected"]),
        sections=[
            Section(
                title="Spread",
                figures=boxes,
                listings=[Listing.of("spread", "Each group of cells", tables["spread"], headings)],
            ),
            Section(title="Genes detected", figures=clouds),
        ],
        methods=methods,
        references=[MALTA],
    )


def _findings(cells: pd.DataFrame, score: str, depth: dict[str, float | None]) -> list[Finding]:
    low, high = cells[score].quantile([0.25, 0.75])
    detail = "These are correlations. Undetected genes tie, so cells cannot be put on TCGA's scale."
    if "tumour" in cells and cells["tumour"].nunique() > 1 and cells[score].nunique() > 1:
        known = cells.dropna(subset="tumour")
        within = (known[score] - known.groupby("tumour")[score].transform("mean")).var() / known[score].var()
        detail = f"{within:.0%} of the variance lies within tumours. {detail}"
    answer = f"The middle half of the {score} scores lie from {low:.3f} to {high:.3f}"
    found = [Finding(question="How far do the cells differ?", verdict="neutral", answer=answer, detail=detail)]
    if depth["raw"] is not None and depth["adjusted"] is not None:
        detail = (
            f"After adjustment it is {depth['adjusted']:.2f}. Stem-like cells may truly express more genes, so read "
            "both scores."
        )
        answer = f"The raw score's correlation with genes detected is {depth['raw']:.2f}"
        found.append(
            Finding(question="Does the score follow sequencing depth?", verdict="neutral", answer=answer, detail=detail)
        )
    return found
