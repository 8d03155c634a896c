"""A user's lists of genes: plain, by pathway, or by the miRNA that targets them."""

import re
from pathlib import Path

from oncoweave.cohort.clinical import columns_named
from oncoweave.errors import InputError
from oncoweave.io.gmt import read_gene_sets
from oncoweave.io.table import Table, open_table
from oncoweave.io.text import open_text
from oncoweave.reference.gene_sets import GeneSets
from oncoweave.reference.genes import resolve_gene

_GENE = ("gene", "symbol", "genesymbol", "hugosymbol", "genename", "genes", "targetgene", "target")
_MIRNA = re.compile(r"(?:hsa-)?(?:mir-?)?(let|(?<=mir)|(?<=mir-))-?(\d+[a-z]*)(?:-?\d)?(?:-[35]p|\*)?")


def read_gene_list(path: Path) -> frozenset[str]:
    """Current symbols, from one name on each line or from a table's gene column."""
    if path.suffix.lower() not in (".xlsx", ".xlsm", ".xls", ".ods"):
        with open_text(path) as file:
            lines = [line.strip().strip('"') for line in file if line.strip() and not line.startswith("#")]
        if not lines:
            raise InputError(f"{path} lists no genes.")
        if not any(re.search(r"[\t,;]", line) for line in lines):
            return frozenset(resolve_gene(line).symbol for line in lines[bool(columns_named(lines[:1], _GENE)) :])
    table = open_table(path, "gene list")
    column = _column(table, _GENE)
    return frozenset(resolve_gene(name).symbol for name in {cells[column] for _, cells in table.rows()} if name)


def read_pathways(path: Path | None) -> GeneSets:
    """A GMT file, a table of pathway and gene, or by default the Hallmark sets."""
    if path is None or ".gmt" in map(str.lower, path.suffixes):
        return read_gene_sets(path)
    return _grouped(open_table(path, "pathways"), ("pathway", "geneset", "set", "term"))


def read_mirna_targets(path: Path) -> GeneSets:
    """The target genes of each miRNA, by its `mirna_key`."""
    targets: dict[str, frozenset[str]] = {}
    for mirna, genes in _grouped(open_table(path, "miRNA targets"), ("mirna", "mir", "microrna")).items():
        if key := mirna_key(mirna):
            targets[key] = targets.get(key, frozenset()) | genes
    return targets


def mirna_key(name: str) -> str:
    """What a miRNA's gene (MIR29B1) and its product (hsa-miR-29b-3p) have in common. Empty for other names."""
    match = _MIRNA.fullmatch(name.lower())
    return match[1] + match[2] if match else ""


def _grouped(table: Table, names: tuple[str, ...]) -> GeneSets:
    group, gene = _column(table, names), _column(table, _GENE)
    groups: dict[str, set[str]] = {}
    for _, cells in table.rows():
        if cells[group] and cells[gene]:
            groups.setdefault(cells[group], set()).add(resolve_gene(cells[gene]).symbol)
    return {name: frozenset(genes) for name, genes in groups.items()}


def _column(table: Table, names: tuple[str, ...]) -> int:
    found = columns_named(table.header, names)
    if not found:
        raise InputError(f"{table.name} needs a column headed {names[0]}. It has: {', '.join(table.header[:10])}.")
    return table.header.index(found[0])
