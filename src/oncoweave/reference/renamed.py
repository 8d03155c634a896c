"""Current symbols for the genes of shipped signatures and sets, so that a command need not load every gene's ids."""

import gzip
from functools import cache

from oncoweave.reference.genes import TABLES

FILE = TABLES / "renamed.tsv.gz"


def current_symbol(shipped_id: str) -> str:
    """Return what `resolve_gene` would, for a symbol or a `symbol|Entrez id` of a shipped table."""
    return _renamed().get(shipped_id) or shipped_id.partition("|")[0]


@cache
def _renamed() -> dict[str, str]:
    lines = gzip.decompress(FILE.read_bytes()).decode().splitlines()
    return {shipped_id: symbol for shipped_id, _, symbol in (line.partition("\t") for line in lines)}
