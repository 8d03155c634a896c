"""Several cancers side by side. A difference in one need not hold in another, so they are never pooled."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from oncoweave.analyses.compare.columns import FEATURES, LAYERS
from oncoweave.analyses.compare.groups import Groups
from oncoweave.analyses.compare.options import FDR, CompareOptions
from oncoweave.analyses.compare.page import with_group_names
from oncoweave.analyses.compare.tables import Tables
from oncoweave.analyses.compare.words import AT_THE_FDR, contrast, layer_heading
from oncoweave.charts.heat_maps import grid
from oncoweave.cohort.account import Account
from oncoweave.cohort.layer import TITLES
from oncoweave.report.methods import Methods
from oncoweave.report.page import Figure, Finding, Listing, Page, Section
from oncoweave.report.wording import NO_EVIDENCE, agreeing, counted, first_few, in_words, out_of, subtitle
from oncoweave.results.provenance import Provenance
from oncoweave.results.result import Result
from oncoweave.vocabulary import LayerName

_MOST_IN_A_GRID, _MOST_LISTED, _NAMED = 15, 2000, 4


def side_by_side(
    groups: Groups,
    by_cancer: Mapping[str, Result],
    methods: Methods,
    options: CompareOptions,
    account: Account,
    provenance: Provenance,
) -> Result:
    """Stack each cancer's tables, with the column `cancer`. `methods` are those of the first cancer."""
    names = dict.fromkeys(name for one in by_cancer.values() for name in one.tables)
    tables = {name: _stacked(list(_parts(by_cancer, name))) for name in names if name != "evidence"}
    # The gene page has each cancer's own evidence. This is of the cancer with the smallest q.
    evidence = pd.DataFrame()
    for part in _parts(by_cancer, "evidence"):
        evidence = _stacked([part] if evidence.empty else [evidence, part]).sort_values("q", kind="stable")
        evidence = evidence.drop_duplicates(["layer", "feature"])
    finding = evidence["finding"].where(evidence["finding"] == "", evidence["finding"] + ", in " + evidence["cancer"])
    tables["evidence"] = evidence.assign(finding=finding).drop(columns="cancer").reset_index(drop=True)

    summary = {
        "by": groups.term.name,
        "groups": list(groups.names),
        "patients": sum(one.summary["patients"] for one in by_cancer.values()),
        "by_cancer": {cancer: one.summary for cancer, one in by_cancer.items()},
    }
    account.note("Each cancer type was compared separately, and has its own figures. --no-by-cancer pools them.")
    draw = partial(_draw, groups, by_cancer, methods, tables, options)
    return Result("compare", tables, summary, account, provenance, draw, {}, by_cancer)


def _parts(by_cancer: Mapping[str, Result], name: str) -> Iterator[pd.DataFrame]:
    return (one.tables[name].assign(cancer=cancer) for cancer, one in by_cancer.items() if name in one.tables)


def _stacked(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _draw(
    groups: Groups, by_cancer: Mapping[str, Result], methods: Methods, tables: Tables, options: CompareOptions
) -> Page:
    layers, features = tables["layers"], tables["features"]
    findings, sections = [], []
    for layer in layers["layer"].unique():
        own = features[features["layer"] == layer]
        confounded = [cancer for cancer, one in by_cancer.items() if layer in one.summary["confounded"]]
        if len(own) or confounded:
            findings.append(_finding(layer, own, confounded))
        if (own["q"] < FDR).any():
            scale = layers["scale"][(layers["layer"] == layer) & (layers["tested"] > 0)].unique()
            sections.append(_section(layer, own, " or ".join(scale), groups))
    columns = with_group_names(LAYERS, ["cancer", *LAYERS.names[:-1]], groups)
    sections.append(
        Section(
            title="Patients and samples",
            listings=[Listing.of(LAYERS, "Samples and tests in each layer", layers, columns)],
        )
    )

    first_cancer = next(iter(by_cancer))
    patients = sum(one.summary["patients"] for one in by_cancer.values())
    return Page(
        title=f"Comparison: {contrast(groups)}",
        subtitle=subtitle([counted(len(by_cancer), "cancer types"), counted(patients, "patients")], options.where),
        findings=findings,
        sections=sections,
        methods=(
            f"Each cancer type was compared separately, as its own page describes. In {first_cancer}: "
            f"{methods.paragraph}"
        ),
        references=methods.references,
        simulated=any(cohort.truth is not None for cohort in groups.patients.cohorts),
    )


def _most_shared(rows: pd.DataFrame) -> "pd.Series[int]":
    """Count the cancers in which each finding holds in one direction. The most come first, then the smallest p."""
    found = rows[rows["q"] < FDR]
    counts = found.groupby([found["feature"], found["effect"] > 0]).agg(cancers=("cancer", "size"), p=("p", "min"))
    ordered = counts.reset_index(level="feature").sort_values(
        ["cancers", "p", "feature"], ascending=[False, True, True]
    )
    return ordered.drop_duplicates("feature").set_index("feature")["cancers"]


def _finding(layer: LayerName, rows: pd.DataFrame, confounded: list[str]) -> Finding:
    question = f"Do the groups differ in {TITLES[layer]}?"
    cannot = (
        f"In {in_words(confounded)}, the groups are completely confounded and were not compared." if confounded else ""
    )
    if rows.empty:
        return Finding(question=question, verdict="neutral", answer="Confounded, so not tested", detail=cannot)
    counts = (rows["q"] < FDR).groupby(rows["cancer"]).sum()
    detail = (
        f"The number of features that differ {AT_THE_FDR} is "
        f"{in_words((f'{count:,} in {name}' for name, count in counts.items()))}."
    )
    shared = _most_shared(rows).loc[lambda cancers: cancers > 1]
    if len(shared):
        detail += (
            f" In more than one cancer type, {first_few(shared.index, _NAMED)} "
            f"{agreeing(len(shared), 'differs', 'differ')} in the same direction."
        )
    answer = f"{NO_EVIDENCE} in {counted(len(counts), 'cancer types')}"
    if counts.any():
        cancers = out_of(int(counts.gt(0).sum()), len(counts), "cancer types")
        answer = f"Yes, in {cancers}, led by {in_words(_most_shared(rows).index[:3])}"
    verdict = "yes" if counts.any() else "no"
    return Finding(question=question, verdict=verdict, answer=answer, detail=f"{detail} {cannot}".strip())


def _section(layer: LayerName, rows: pd.DataFrame, scale: str, groups: Groups) -> Section:
    leading = _most_shared(rows).index[:_MOST_IN_A_GRID]
    effects = rows[rows["feature"].isin(leading)].pivot(index="feature", columns="cancer", values="effect").loc[leading]
    figure = Figure(
        name=f"cancers-{layer.replace('_', '-')}",
        title=f"{layer_heading(layer)} in each cancer type: {contrast(groups)}, in {groups.patients.title}",
        caption=(
            f"The adjusted {scale} of the {len(leading)} features that differ in the most cancer types, {AT_THE_FDR}. "
            "Each type was compared separately. Cells are coloured whether or not they are significant, and blank if "
            "not tested."
        ),
        spec=grid(effects, "Effect", limit=float(effects.abs().max().max())),
    )
    found = rows[rows["q"] < FDR].sort_values("p", kind="stable")
    columns = with_group_names(FEATURES, ["cancer", "feature", "effect", "mean_a", "mean_b", "p", "q"], groups)
    listing = Listing.of(FEATURES, "Differences, sorted by p-value", found, columns, _MOST_LISTED)
    return Section(title=layer_heading(layer), figures=[figure], listings=[listing])
