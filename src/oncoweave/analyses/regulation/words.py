"""The findings and the methods paragraph."""

from typing import Any

import pandas as pd

from oncoweave.analyses.regulation.options import RegulationOptions
from oncoweave.analyses.regulation.sources import FDR, NAMES, SOURCES
from oncoweave.analyses.regulation.tables import Tables, significant
from oncoweave.report.page import Finding
from oncoweave.report.wording import counted, in_words

REFERENCES = [
    "Rau A, Flister M, Rui H, Auer PL. Exploring drivers of gene expression in The Cancer Genome Atlas.",
    "Shen H, Huang JZ (2008). Sparse principal component analysis via regularized low rank matrix approximation.",
    "Yang J et al. (2010). Common SNPs explain a large proportion of the heritability for human height.",
]


def percent(share: float) -> str:
    return f"{round(share, 3) + 0:.1%}"


def fitted_sources(summary: dict[str, Any]) -> list[str]:
    return [source for source in SOURCES if summary["sources"][source]["genes"]]


def top_genes(estimates: pd.DataFrame, source: str, count: int) -> pd.DataFrame:
    """The significant genes with the largest shares."""
    found = estimates[(estimates["source"] == source) & significant(estimates)]
    return found.sort_values("share", ascending=False, kind="stable").head(count)


def findings(options: RegulationOptions, tables: Tables, summary: dict[str, Any]) -> list[Finding]:
    sources, figures = fitted_sources(summary), summary["sources"]
    removed = (
        f"That is after removing {in_words(summary['covariates'])}, which took "
        f"{percent(max(summary['mean_removed'], 0))}. "
        if summary["covariates"]
        else ""
    )
    inflated = "The authors' shares are in-sample, and credit even useless predictors. " * options.two_stage
    random = figures["tf"]["mean_random_share"]
    coexpression = (
        f"Random genes in the factors' place would alone explain {percent(random)}. " if (random or 0) > 0.01 else ""
    )
    absent = [NAMES[source] for source in SOURCES if source not in sources]
    overall = Finding(
        question="How much of a gene's variation do these sources explain?",
        verdict="neutral",
        answer=f"{percent(1 - summary['mean_residual'])} on average, over {counted(summary['fitted'], 'genes')}",
        detail=(
            f"{removed}{inflated}{coexpression}Predicting patients left out of the fit is harder: there the median "
            "gene gets "
            f"{percent(summary['held_out']['median_r2'])}{', without the germline' * ('germline' in sources)}."
            + f" There is no share for {in_words(absent)}."
            * bool(absent)
        ),
    )
    return [overall, *(_source_finding(source, figures[source], tables["estimates"]) for source in sources)]


def _source_finding(source: str, figures: dict[str, Any], estimates: pd.DataFrame) -> Finding:
    question = f"Which genes follow their {NAMES[source]}?"
    detail = f"The mean share is {percent(figures['mean_share'])}"
    if "mean_adjusted_share" in figures:
        detail += f" ({percent(figures['mean_adjusted_share'])} once adjusted)"
    if source == "tf":
        question = "Which genes follow transcription factors more than they follow random genes?"
        if figures["mean_random_share"] is not None:
            detail += f", and blocks of random genes get {percent(figures['mean_random_share'])}"
            detail += " once adjusted" * ("mean_adjusted_share" in figures)
    if source == "mirna":
        question = "Which genes move with miRNAs?"
    top = top_genes(estimates, source, 3)
    examples = in_words(f"{gene} ({share:.0%})" for gene, share in zip(top["gene"], top["share"], strict=True))
    detail += f". The largest {'are' if len(top) > 1 else 'is'} {examples}." if len(top) else "."
    detail += " Moving together does not show that one regulates the other." * (source == "mirna" and len(top) > 0)
    if not figures["tested"]:
        return Finding(question=question, verdict="neutral", answer="Not tested", detail=detail)
    found = f"{figures['significant']:,}" if figures["significant"] else "None"
    answer = f"{found} of {counted(figures['tested'], 'genes')}, at an FDR of {FDR:.0%}"
    return Finding(question=question, verdict="yes" if len(top) else "no", answer=answer, detail=detail)


def methods(options: RegulationOptions, summary: dict[str, Any]) -> str:
    sources = fitted_sources(summary)
    sentences = [f"Each gene's expression, on a log scale, was modelled on {in_words(NAMES[one] for one in sources)}."]
    if summary["covariates"]:
        also = " and the predictors" * options.adjust_predictors
        sentences.append(f"The effects of {in_words(summary['covariates'])} were first removed from expression{also}.")
    if "methylation" in sources:
        sentences.append("Methylation is the logit of the gene's most variable promoter probe.")
    if {"tf", "mirna"} & set(sources):
        sentences.append(
            f"Factors and miRNAs each enter as up to {options.components} sparse principal components of "
            f"{options.loadings} loadings (Shen and Huang 2008), and no factor is in its own components."
        )
    if "germline" in sources:
        near = f"of the variants within {options.window:,} bases of the start site"
        matrix = (
            "that was supplied"
            if options.relationship_matrix
            else near
            if options.relationship == "cis"
            else "of all variants"
        )
        sentences.append(
            f"Germline variation is a random effect with the relationship matrix {matrix} (Yang et al. 2010), fitted "
            "by REML and tested by its likelihood ratio."
        )
    sentences.append(
        "Shares follow Rau et al.: the variance of each block's least-squares fit, then REML on the residuals, "
        "rescaled "
        "to sum to 1. Intervals belong to the adjusted shares."
        if options.two_stage
        else "Shares are Shapley averages of adjusted R-squared, with the gene's own sources credited before factors "
        "and miRNAs. They are not clipped, so a useless source averages zero and can be negative."
    )
    sentences.append(
        f"The factors were tested against {options.random_blocks} blocks built alike from random genes, and other "
        "fixed "
        "effects by F tests on both expression and its normal scores, with Benjamini-Hochberg's FDR for each source."
    )
    if len(summary["cancers"]) > 1:
        sentences.append(
            "Each cancer was fitted alone; shares were averaged by patients, and p-values joined by Fisher's method."
        )
    return " ".join(sentences)
