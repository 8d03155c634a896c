"""What methylation probes measure: from the layer, a user's manifest or map, or the pinned annotations."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from oncoweave.cohort.clinical import columns_named, plain_name
from oncoweave.cohort.layer import Layer
from oncoweave.engine.output import write_file
from oncoweave.errors import InputError, OutputError
from oncoweave.io.cells import is_gap
from oncoweave.io.table import Table, open_table
from oncoweave.io.text import file_checksum
from oncoweave.reference.downloads import ANNOTATION_27K, ANNOTATION_450K, cache_folder, is_r_data, read_r_object
from oncoweave.reference.genes import resolve_gene

OPTION = "--probe-annotation"
PROMOTER_REGIONS = frozenset({"TSS200", "TSS1500", "promoter"})

_PROBES_ON_27K = 27_578
_NAMES = {
    "probe": ("probe", "probeid", "ilmnid", "siteid", "name", "id", "cpg"),
    "gene": ("gene", "genesymbol", "ucscrefgenename", "genes", "symbol"),
    "region": ("region", "ucscrefgenegroup", "distance"),
    "island": ("island", "relationtoucsccpgisland", "relationtocgi"),
    "chromosome": ("chromosome", "chr", "chrom"),
    "position": ("position", "poshg19", "hg19coord", "mapinfo", "loc", "pos"),
}


def probe_annotation(layer: Layer, file: Path | None = None) -> pd.DataFrame:
    """`probe`, `gene`, `region`, `island`, `chromosome` and `position` for the layer's annotated features.

    A probe has a row for each of its genes and regions, in the annotation's order. Text that is unknown is
    empty. Pinned positions are hg19. A layer that names its own genes needs no annotation, and its features
    count as promoters.
    """
    if file is None and 2 * np.count_nonzero(layer.genes != "") > len(layer.genes):
        own = pd.DataFrame({"probe": layer.features, "gene": layer.genes, "region": "promoter"})
        return own[own["gene"] != ""].assign(island="", chromosome="", position=np.nan).reset_index(drop=True)
    table = read_annotation(file) if file else _pinned(layer.features)
    table = table[table["probe"].isin(layer.features)]
    if table.empty:
        raise InputError(f"No methylation feature is in the probe annotation. Give the array's manifest to {OPTION}.")
    return _one_gene_a_row(table)


def _pinned(probes: "pd.Index[str]") -> pd.DataFrame:
    if len(probes) <= _PROBES_ON_27K:
        table = read_annotation(ANNOTATION_27K.fetch(OPTION))
        if probes.isin(table["probe"]).mean() > 0.95:
            return table
    return read_annotation(ANNOTATION_450K.fetch(OPTION))


def read_annotation(path: Path) -> pd.DataFrame:
    """One row for each probe, as text, with genes and regions as `;` lists."""
    if not is_r_data(path):
        return _from_table(open_table(path, "probe annotation"))
    # Reading R's format takes a quarter of a minute, so it is done once.
    converted = cache_folder() / f"probes-{file_checksum(path)[:16]}.tsv"
    if converted.exists():
        return pd.read_csv(converted, sep="\t", dtype=str, keep_default_na=False)
    frame = read_r_object(path)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{path} holds no table of probes.")
    table = _from_table(open_table(frame.reset_index(drop=True), path.name))
    with suppress(OutputError):
        write_file(converted, table.to_csv(sep="\t", index=False).encode())
    return table


def _from_table(table: Table) -> pd.DataFrame:
    found = {
        name: [table.header.index(c) for c in columns_named(table.header, usual)] for name, usual in _NAMES.items()
    }
    if not found["probe"] or not (found["gene"] or found["position"]):
        raise InputError(f"{table.name} needs a column of probes, and one of genes or positions.")
    has_27k_islands = "cpgisland" in map(plain_name, table.header)
    rows = []
    for _, cells in table.rows():
        # The first usual column that has a value: the 27k table has both Illumina's symbol and UCSC's.
        row = {name: next((cells[c] for c in columns if not is_gap(cells[c])), "") for name, columns in found.items()}
        rows.append(row | {"region": row["region"] or "promoter" * has_27k_islands})
    return pd.DataFrame(rows, columns=list(_NAMES))


def _one_gene_a_row(table: pd.DataFrame) -> pd.DataFrame:
    def links(genes: str, regions: str) -> list[tuple[str, str]]:
        symbols = [resolve_gene(gene.strip()).symbol for gene in genes.split(";")]
        places = regions.split(";")
        aligned = len(symbols) == len(places)
        pairs = zip(symbols, places, strict=True) if aligned else ((g, place) for g in symbols for place in places)
        return list(dict.fromkeys(pairs))

    keys = list(zip(table["gene"], table["region"], strict=True))
    known = {key: links(*key) for key in set(keys)}
    rows = table.iloc[np.repeat(np.arange(len(table)), [len(known[key]) for key in keys])].reset_index(drop=True)
    rows[["gene", "region"]] = [link for key in keys for link in known[key]]
    chromosome = rows["chromosome"].str.replace("(?i)^chr", "", regex=True)
    return rows.assign(chromosome=chromosome, position=pd.to_numeric(rows["position"], errors="coerce"))
