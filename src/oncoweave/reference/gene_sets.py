"""Gene sets, and where their members sit among a layer's features."""

import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from oncoweave.errors import InputError
from oncoweave.reference.genes import TABLES, resolve_gene
from oncoweave.reference.renamed import current_symbol
from oncoweave.stats.arrays import Ints

GeneSets = Mapping[str, frozenset[str]]


def parse_gmt(lines: Iterable[str], source: str) -> GeneSets:
    """Sets by name, with members as current symbols."""
    sets: dict[str, frozenset[str]] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        name, *rest = (cell.strip() for cell in line.split("\t"))
        if not any(rest[1:]):
            raise InputError(
                f"{source}, line {number}: a GMT line holds a name, a description and genes, between tabs."
            )
        if name in sets:
            raise InputError(f"{source}, line {number}: the set {name!r} is there twice. Rename one.")
        sets[name] = frozenset(resolve_gene(gene).symbol for gene in rest[1:] if gene)
    if not sets:
        raise InputError(f"{source} holds no gene sets.")
    return sets


def gmt_rows(name: str) -> Iterator[list[str]]:
    """Yield the cells of each line of a shipped GMT file."""
    text = gzip.decompress((TABLES / f"{name}.gmt.gz").read_bytes()).decode()
    return (line.split("\t") for line in text.splitlines())


@cache
def hallmark_sets() -> GeneSets:
    return {name: frozenset(map(current_symbol, genes)) for name, _, *genes in gmt_rows("hallmark")}


def go_sets() -> GeneSets:
    """GO's biological processes of 10 to 500 genes, named as "term (GO:id)". Their symbols are current already."""
    return {f"{term} ({code})": frozenset(genes) for term, code, *genes in gmt_rows("go_processes")}


def locate_sets(sets: GeneSets, genes: Sequence[str], *, smallest: int, largest: int) -> dict[str, Ints]:
    """Each set's positions in `genes`, for the sets that have a usable number of them."""
    position = {gene: number for number, gene in enumerate(genes)}
    found = {name: sorted(position[gene] for gene in sets[name] if gene in position) for name in sorted(sets)}
    largest = min(largest, len(genes) - 1)
    return {name: np.array(members) for name, members in found.items() if smallest <= len(members) <= largest}
