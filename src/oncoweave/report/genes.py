"""What the report's gene search needs, and the parts of a gene's page that it shares with Python's."""

import base64
import gzip
import json
from collections.abc import Iterable, Sequence
from typing import Any

import altair as alt
import pandas as pd

from oncoweave.charts.base import GREY, ORANGE, Spec, chart, colour, finish, tips
from oncoweave.reference.genes import other_names
from oncoweave.report.page import Listing

SHARDS = 64
EVIDENCE_HEADINGS = {
    "run": "Analysis",
    "scope": "Cancer",
    "feature": "Feature",
    "layer": "Layer",
    "measure": "Measure",
    "value": "Value",
    "q": "q (FDR)",
    "finding": "Finding",
}
CONVERGING_TEXT = (
    "Genes are ranked by how many analyses have a finding on them in the same patients. The analyses share data, "
    "so their agreement is a lead to follow, not a combined test."
)


def shard_of(name: str) -> int:
    """genes.js computes the same."""
    return sum(place * ord(letter) for place, letter in enumerate(name.upper(), 1)) % SHARDS


def pack(text: str) -> bytes:
    return gzip.compress(text.encode(), compresslevel=4, mtime=0)


def as_text(shards: Iterable[bytes]) -> list[str]:
    return [base64.b64encode(shard).decode() for shard in shards]


def name_shards(genes: Iterable[str]) -> list[str]:
    """From every id and alias of these genes, in capitals, to its symbol."""
    present = set(genes)
    shards: list[dict[str, str]] = [{} for _ in range(SHARDS)]
    for name, gene in (other_names(present) | {gene.upper(): gene for gene in sorted(present)}).items():
        shards[shard_of(name)][name] = gene
    return as_text(pack(json.dumps(shard, separators=(",", ":"), sort_keys=True)) for shard in shards)


def across_cancers() -> Spec:
    """A template for one gene's evidence rows: each measure's value in each cancer."""
    levels = {"A finding": ORANGE, "None": GREY}
    drawing = (
        chart()
        .transform_calculate(group="datum.finding ? 'A finding' : 'None'", panel="datum.run + ': ' + datum.measure")
        .mark_circle(size=60, opacity=1)
        .encode(
            alt.X("value:Q", title=None, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=4)),
            alt.Y("scope:N", title=None, sort=None, axis=alt.Axis(grid=True)),
            colour(levels),
            tooltip=tips(scope="Cancer", feature="Feature", value="Value", q="q", finding="Finding"),
        )
        .properties(width=200, height=alt.Step(16))
        .facet(alt.Facet("panel:N", title=None, header=alt.Header(labelLimit=230, labelFontSize=11)), columns=3)
        .resolve_scale(x="independent")
    )
    return finish(drawing)


def with_rows(spec: dict[str, Any], rows: pd.DataFrame) -> Spec:
    return spec | {
        "datasets": spec.get("datasets", {}) | {"rows": json.loads(rows.to_json(orient="records", double_precision=15))}
    }


def converging_listing(table: pd.DataFrame) -> Listing:
    analyses: Sequence[str] = list(table.columns[4:])
    headings = {"gene": "Gene", "cancer": "Cancer", "analyses": "Analyses"} | {
        name: name.capitalize() for name in analyses
    }
    return Listing.of("converging", "Converging evidence", table, headings)
