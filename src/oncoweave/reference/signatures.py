"""Shipped signatures: mRNAsi's weights and gene lengths, ESTIMATE's genes, and TIL10. Leave the tables unchanged."""

from functools import cache

import pandas as pd

from oncoweave.reference.genes import TABLES
from oncoweave.reference.renamed import current_symbol


def by_shipped_id(name: str) -> pd.DataFrame:
    """Return a table by its own symbols, each joined by `|` to any Entrez id."""
    table = pd.read_csv(TABLES / f"{name}.tsv.gz", sep="\t", dtype={"entrez": str}, keep_default_na=False, na_values="")
    entrez = table["entrez"].fillna("") if "entrez" in table else [""] * len(table)
    ids = [f"{gene}|{number}" if number else gene for gene, number in zip(table["gene"], entrez, strict=True)]
    table.index = pd.Index(ids)
    return table.drop(columns=["gene", "entrez"], errors="ignore")


def _by_current_symbol(name: str) -> pd.DataFrame:
    return by_shipped_id(name).rename(index=current_symbol)


def _once_each(table: pd.DataFrame) -> pd.DataFrame:
    return table[~table.index.duplicated()]


@cache
def mrnasi_weights() -> pd.DataFrame:
    """`weight`, and for the genes that TCGA's scale rests on, their `typical` rank in a TCGA sample."""
    table = _by_current_symbol("mrnasi")
    return _once_each(table.sort_values("typical", key=pd.isna, kind="stable")).sort_index()


@cache
def estimate_genes() -> pd.DataFrame:
    """The genes common to six platforms, in ESTIMATE's order, marked as `stromal` and `immune`."""
    return _once_each(_by_current_symbol("estimate")).astype(bool)


@cache
def til10() -> pd.DataFrame:
    """Genes by immune cell types, in TPM."""
    return _once_each(_by_current_symbol("til10")).sort_index()


@cache
def gene_lengths() -> pd.DataFrame:
    """The bases in the exons of mRNAsi's genes: all that `ensembl` knows, and those of the gene models of `tcga`."""
    tables = {source: _once_each(_by_current_symbol(f"lengths_{source}")) for source in ("ensembl", "tcga")}
    return pd.DataFrame({source: table["length"] for source, table in tables.items()}, dtype=float)
