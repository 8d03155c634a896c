"""The regulation page: the genome first, then the top genes, the cancers, single genes and the whole table."""

from typing import Any

import numpy as np
import pandas as pd

from oncoweave.analyses.regulation.charts import (
    COLOURS,
    along_genome,
    cancer_map,
    colours_of,
    gene_regulators,
    gene_shares,
    source_bars,
)
from oncoweave.analyses.regulation.options import RegulationOptions
from oncoweave.analyses.regulation.references import References
from oncoweave.analyses.regulation.sources import FDR, HEADINGS, NAMES
from oncoweave.analyses.regulation.tables import Tables, significant
from oncoweave.analyses.regulation.words import REFERENCES, findings, fitted_sources, methods, top_genes
from oncoweave.charts.estimates import bars, forest
from oncoweave.charts.heat_maps import grid, share_panels
from oncoweave.reference.genes import resolve_gene
from oncoweave.reference.positions import CHROMOSOMES
from oncoweave.report.page import Figure, GeneChart, Listing, Page, Section
from oncoweave.report.wording import counted

_TOP = 10
_TOP_SHOWN = 30
_HEAT_MAP_ROWS = 50
_SINGLE_GENES = 6
_LISTED_REGULATORS = 5000
_REGULATOR_COLUMNS = {
    "gene": "Gene",
    "cancer": "Cancer",
    "source": "Kind",
    "rank": "Rank",
    "regulator": "Regulator",
    "correlation": "Partial correlation",
    "weight": "Weight",
    "supported": "In the target table",
}


def draw_page(name: str, references: References, tables: Tables, summary: dict[str, Any], *, simulated: bool) -> Page:
    options, sources, cancers = references.options, fitted_sources(summary), len(summary["cancers"])
    chosen = _chosen_genes(options, tables, sources)
    sections = [
        _genome(tables, summary),
        _top(tables, sources),
        *([_cancers(tables, sources)] if "cancers" in tables else []),
        _heat_maps(references, tables, sources, chosen),
        _single_genes(options, tables, sources, chosen[: _SINGLE_GENES if options.genes else 1], cancers),
        _regulators(tables),
        _every_gene(tables["shares"], sources),
    ]
    facts = [
        counted(summary["patients"], "patients"),
        counted(summary["fitted"], "genes"),
        *[f"{cancers} cancer types"] * (cancers > 1),
        *options.where,
        *["the authors' procedure"] * options.published,
    ]
    gene_charts = [
        GeneChart(
            table="cancer_shares",
            title="What drives its expression",
            caption=(
                "Shares of its variance between patients. Chance puts a useless source a little either side of zero."
            ),
            spec=gene_shares([*sources, "residual"], cancers),
        ),
        GeneChart(
            table="leading_regulators",
            title="The factors and miRNAs that it follows most",
            caption=(
                "Given its own copy number, methylation and mutations. They are the strongest of many, and are "
                "leads, not proof."
            ),
            spec=gene_regulators(),
        ),
    ]
    return Page(
        title=f"Regulation in {name}",
        subtitle=" \N{MIDDLE DOT} ".join(facts),
        findings=findings(options, tables, summary),
        sections=[section for section in sections if section.figures or section.listings],
        methods=methods(options, summary),
        references=REFERENCES,
        gene_charts=[one for one in gene_charts if len(tables[one.table])],
        simulated=simulated,
    )


def _chosen_genes(options: RegulationOptions, tables: Tables, sources: list[str]) -> list[str]:
    """The user's genes; else each source's top ones; else the best explained."""
    fitted = tables["shares"].dropna(subset="residual").set_index("gene")
    if options.genes:
        named = (gene if gene in fitted.index else resolve_gene(gene).symbol for gene in options.genes)
        return [gene for gene in dict.fromkeys(named) if gene in fitted.index]
    top = [
        gene
        for source in sources
        for gene in top_genes(tables["estimates"], source, _TOP_SHOWN // len(sources))["gene"]
    ]
    return list(dict.fromkeys(top)) or list(fitted["residual"].nsmallest(_TOP).index)


def _genome(tables: Tables, summary: dict[str, Any]) -> Section:
    sources, shares = fitted_sources(summary), tables["shares"]
    means, random = {}, summary["sources"]["tf"]["mean_random_share"]
    if "adjusted" in tables["estimates"]:
        # The random blocks' share is an adjusted one, which must not stand beside the authors' shares.
        random = None
    for source in sources:
        means[HEADINGS[source]] = summary["sources"][source]["mean_share"]
        means |= {"Random genes": random} if source == "tf" and random is not None else {}
    found = {HEADINGS[source]: summary["sources"][source]["significant"] for source in sources}
    figures = [
        Figure(
            name="mean-shares",
            title="The mean share of each source",
            caption="Over the genes that have the source."
            + " Random genes, put in the factors' place, show how much of that share is plain co-expression."
            * (random is not None),
            spec=source_bars(means, "Mean share of variance", ".1%"),
        ),
        Figure(
            name="significant-genes",
            title="Genes that follow each source",
            caption=f"At an FDR of {FDR:.0%} for each source. A gene may follow several.",
            spec=source_bars(found, "Genes", ",d"),
        ),
    ]
    placed = shares[shares["chromosome"].isin(CHROMOSOMES) & shares["residual"].notna()]
    if tracks := [source for source in sources if placed[source].notna().any()]:
        caption = "Each bar is the mean share of a run of neighbouring genes. The tracks have scales of their own."
        spec = along_genome(placed, tracks)
        figures.append(Figure(name="genome", title="Along the chromosomes", caption=caption, spec=spec, wide=True))
    text = (
        "A share is the part of a gene's variance between patients that goes with one source. A gene's shares and "
        "its unexplained part sum to 100%."
    )
    return Section(title="Across the genome", text=text, figures=figures)


def _top(tables: Tables, sources: list[str]) -> Section:
    figures, random = [], tables["shares"].set_index("gene")["tf_random"]
    for source in sources:
        top = top_genes(tables["estimates"], source, _TOP)
        if top.empty:
            continue
        adjusted = "adjusted" in top
        labels = [f"{gene} (random {random[gene]:.2f})" if source == "tf" else gene for gene in top["gene"]]
        rows = top[["low", "high"]].assign(label=labels, estimate=top["adjusted" if adjusted else "share"])
        figures.append(
            Figure(
                name=f"top-{source.replace('_', '-')}",
                title=NAMES[source][0].upper() + NAMES[source][1:] if source != "mirna" else NAMES[source],
                caption="The largest significant shares, with 95% intervals."
                + " Beside each gene is the share that random genes get." * (source == "tf"),
                spec=forest(rows, "Adjusted share" if adjusted else "Share of variance", reference=0),
            )
        )
    text = "These genes were picked for being extreme, so expect less in a new cohort."
    return Section(title="Top genes for each source", text=text, figures=figures)


def _cancers(tables: Tables, sources: list[str]) -> Section:
    cancers = tables["cancers"]
    headings = {source: HEADINGS[source] for source in sources}
    headings |= {"tf_random": "Random genes"} if cancers["tf_random"].notna().any() else {}
    figures = [
        Figure(
            name="cancers",
            title="Mean shares in each cancer",
            caption="In percent. A blank is a source that the cancer lacks.",
            spec=grid(100 * cancers.set_index("cancer")[list(headings)].rename(columns=headings), "Share, %", digits=1),
        )
    ]
    figures += [
        Figure(
            name=f"pca-{str(source).replace('_', '-')}",
            title=f"Cancers by their shares for {NAMES[str(source)]}",
            caption=(
                "Cancers lie close if the same genes follow this source. Small cohorts lie far out through noise alone."
            ),
            spec=cancer_map(places),
        )
        for source, places in tables["cancer_pca"].groupby("source", sort=False)
    ]
    columns = {"cancer": "Cancer", "patients": "Patients", "genes": "Genes", **headings, "removed": "Covariates"}
    listing = Listing.of("cancers", "Mean shares", cancers, columns)
    text = (
        "Each cancer was fitted alone. The rest of this page averages each source over the cancers that have it, "
        "weighted by their patients."
    )
    return Section(title="Across cancers", text=text, figures=figures, listings=[listing])


def _heat_maps(references: References, tables: Tables, sources: list[str], chosen: list[str]) -> Section:
    shares = tables["shares"].dropna(subset="residual")
    lists = {"heat-map": ("The chosen genes" if references.options.genes else "The top genes", chosen)}
    if references.gene_set:
        title, members = references.gene_set
        inside = shares[shares["symbol"].isin(members) | shares["gene"].isin(members)]
        lists["gene-set"] = (
            f"{title}: the best explained of {counted(len(inside), 'measured genes')}",
            list(inside.sort_values("residual", kind="stable")["gene"]),
        )
    each, figures = tables["cancer_shares"], []
    for name, (title, listed) in lists.items():
        if not (genes := listed[:_HEAT_MAP_ROWS]):
            continue
        rows, cancers = each[each["gene"].isin(genes)], sorted(each["cancer"].unique())
        if len(cancers) > 1:
            by_source = {HEADINGS[one]: rows.pivot(index="gene", columns="cancer", values=one) for one in sources}
            panels = {heading: table.reindex(index=genes, columns=cancers) for heading, table in by_source.items()}
        else:
            panels = {"": rows.set_index("gene").loc[genes, sources].rename(columns=HEADINGS)}
        caption = "Grey is a source that could not be fitted for that gene."
        figures.append(
            Figure(name=name, title=title, caption=caption, spec=share_panels(panels, "Share"), wide=len(cancers) > 1)
        )
    return Section(
        title="Genes side by side", text="--genes and --gene-set choose the genes shown here.", figures=figures
    )


def _single_genes(
    options: RegulationOptions, tables: Tables, sources: list[str], genes: list[str], cancers: int
) -> Section:
    figures, each = [], tables["cancer_shares"]
    for number, gene in enumerate(genes, 1):
        figures.append(
            Figure(
                name=f"gene-{number}",
                title=f"{gene} across cancers" if cancers > 1 else gene,
                caption="Chance puts a useless source a little either side of zero.",
                spec=gene_shares([*sources, "residual"], cancers, each[each["gene"] == gene]),
            )
        )
        ranked = tables["regulators"][tables["regulators"]["gene"] == gene].groupby("source").head(2 * _TOP)
        if len(ranked):
            labels = ranked["regulator"] + (" in " + ranked["cancer"] if "cancer" in ranked else "")
            marked = (
                ranked["supported"].fillna(False).to_numpy(dtype=bool)
                if "supported" in ranked
                else np.zeros(len(ranked), bool)
            )
            rows = pd.DataFrame(
                {
                    "label": labels.where(~marked, labels + " *"),
                    "value": ranked[options.rank_by],
                    "group": ranked["source"].map(HEADINGS),
                }
            )
            measure = "Weight" if options.rank_by == "weight" else "Partial correlation"
            figures.append(
                Figure(
                    name=f"gene-{number}-regulators",
                    title=f"The factors and miRNAs behind {gene}",
                    caption="The strongest of many: leads, not proof."
                    + " * is in the target table." * bool(marked.any()),
                    spec=bars(rows, measure, colours=colours_of(list(ranked["source"].unique()))),
                )
            )
    return Section(title="Single genes", figures=figures)


def _regulators(tables: Tables) -> Section:
    estimates, figures = tables["estimates"], []
    ranked = tables["regulators"].merge(estimates.loc[significant(estimates), ["gene", "source", "share"]])
    for source, first in ranked[ranked["rank"] == 1].groupby("source", sort=False):
        counts = first["regulator"].value_counts().sort_index().sort_values(ascending=False, kind="stable")[:15]
        figures.append(
            Figure(
                name=f"first-{source}",
                title=f"The {NAMES[str(source)]} that most often rank first",
                caption="Among the genes with a significant share for this source.",
                spec=source_bars(
                    {str(name): count for name, count in counts.items()}, "Genes", ",d", COLOURS[HEADINGS[str(source)]]
                ),
            )
        )
    kinds = {"tf": "factor", "mirna": "miRNA"}
    ranked = ranked.sort_values("share", ascending=False, kind="stable").replace({"source": kinds})
    columns = {
        "cancer": "Cancer",
        "source": "Kind",
        "component": "Component",
        "regulator": "Name",
        "loading": "Loading",
    }
    listings = [
        Listing.of(
            "regulators",
            "Regulators of the genes with a significant share",
            ranked,
            _REGULATOR_COLUMNS,
            _LISTED_REGULATORS,
        ),
        Listing.of("components", "The sparse components", tables["components"].replace({"source": kinds}), columns),
    ]
    text = (
        "The partial correlation is with the gene, given its own copy number, methylation and mutations. The weight is "
        "a component's coefficient times the regulator's loading, and is 0 outside the components. Neither shows who "
        "regulates whom."
    )
    return Section(
        title="Factors and miRNAs", text=text, figures=figures, listings=[one for one in listings if one.total]
    )


def _every_gene(shares: pd.DataFrame, sources: list[str]) -> Section:
    columns = {"gene": "Gene", "chromosome": "Chr"}
    for source in sources:
        columns |= {source: HEADINGS[source], **({"tf_random": "Random genes"} if source == "tf" else {})}
    fitted = shares.dropna(subset="residual")
    found = (fitted[[f"{one}_q" for one in sources]].to_numpy() < FDR) & (fitted[sources].to_numpy() > 0)
    headings = np.array([HEADINGS[one] for one in sources])
    table = fitted.assign(significant=[", ".join(headings[row]) for row in found])
    numbers = [*sources, "tf_random", "residual"]
    table[numbers] = table[numbers].round(3) + 0.0
    table = table.iloc[np.argsort(-np.where(found, fitted[sources], 0).sum(axis=1), kind="stable")]
    columns |= {"residual": HEADINGS["residual"], "significant": f"At an FDR of {FDR:.0%}"}
    text = "Shares as fractions; a blank could not be fitted. estimates.tsv has each one's interval, test and reason."
    return Section(title="Every gene", text=text, listings=[Listing.of("shares", "Shares", table, columns, len(table))])
