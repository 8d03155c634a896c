"""Gene ids of every kind, resolved to current symbols through one shipped table."""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

TABLES = Path(__file__).parent / "tables"

_ENSEMBL = re.compile(r"(ENSG\d{11})(\.\d+)?(_PAR_Y)?")


class Match(IntEnum):
    """How surely an id names its gene; lower is surer."""

    STABLE_ID = 0
    SYMBOL = 1
    ALIAS = 2
    NONE = 3


class Gene(NamedTuple):
    symbol: str
    match: Match


@dataclass(frozen=True)
class _Lookup:
    stable: dict[str, str]
    symbols: dict[str, str]
    aliases: dict[str, str]
    coding: list[str]


def _unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    distinct = {pair for pair in pairs if pair[0]}
    uses = Counter(key for key, _ in distinct)
    return {key: symbol for key, symbol in distinct if uses[key] == 1}


@cache
def _lookup() -> _Lookup:
    with gzip.open(TABLES / "genes.tsv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]
    # A few symbols name two genes; the protein-coding one keeps it.
    genes = {row[0]: row for row in sorted(rows, key=lambda row: row[4])}.values()
    return _Lookup(
        stable=_unambiguous((key, row[0]) for row in genes for key in (row[1], *row[2].split("|"))),
        symbols={row[0].upper(): row[0] for row in genes},
        aliases=_unambiguous((alias, row[0]) for row in genes for alias in row[3].upper().split("|")),
        coding=sorted(row[0] for row in genes if row[4] == "1"),
    )


def coding_symbols() -> list[str]:
    return list(_lookup().coding)


def other_names(symbols: set[str]) -> dict[str, str]:
    """The ids and aliases, in capitals, that resolve to any of `symbols`."""
    lookup = _lookup()
    return {
        name: symbol for name, symbol in (lookup.aliases | lookup.symbols | lookup.stable).items() if symbol in symbols
    }


def resolve_gene(identifier: str, *, entrez: bool = True) -> Gene:
    """The current symbol, in any letter case, of an id or of several joined by `|`.

    An id that names no gene, or an alias of several, is returned as it is.
    """
    lookup = _lookup()
    parts = [part.strip() for part in identifier.upper().split("|")]
    for part in parts:
        ensembl = _ENSEMBL.fullmatch(part)
        key = ensembl[1] if ensembl else part
        if key in lookup.stable and (ensembl or entrez or len(parts) > 1):
            return Gene(lookup.stable[key], Match.STABLE_ID)
    for table, match in ((lookup.symbols, Match.SYMBOL), (lookup.aliases, Match.ALIAS)):
        # R turns HLA-A into HLA.A.
        for part in (*parts, *(part.replace(".", "-") for part in parts if "." in part)):
            if part in table and not part.isdigit():
                return Gene(table[part], match)
    return Gene(identifier, Match.NONE)


def resolve_genes(identifiers: Iterable[str]) -> list[Gene]:
    """Resolve a file's ids. Bare numbers are Entrez ids only if most are; array probes are numbers too."""
    listed = list(identifiers)
    numbers = [identifier for identifier in listed if identifier.isdigit()]
    counting = len(numbers) > 3 and max(map(int, numbers)) <= len(numbers)
    entrez = not counting and 2 * sum(number in _lookup().stable for number in numbers) >= len(numbers)
    return [resolve_gene(identifier, entrez=entrez) for identifier in listed]
