"""Lists the genes of the shipped signatures and sets that have another symbol today.

Run it after rebuilding one of those tables, or the table of genes: python tools/build_renamed.py
"""

import gzip

from oncoweave.reference.gene_sets import gmt_rows
from oncoweave.reference.genes import resolve_gene
from oncoweave.reference.renamed import FILE
from oncoweave.reference.signatures import by_shipped_id

SIGNATURES = ("mrnasi", "estimate", "til10", "lengths_ensembl", "lengths_tcga")


def text():
    ids = {one for name in SIGNATURES for one in by_shipped_id(name).index}
    ids |= {gene for _, _, *genes in gmt_rows("hallmark") for gene in genes}
    symbols = {one: resolve_gene(one).symbol.partition("|")[0] for one in sorted(ids)}
    return "".join(f"{one}\t{symbol}\n" for one, symbol in symbols.items() if symbol != one.partition("|")[0])


if __name__ == "__main__":
    FILE.write_bytes(gzip.compress(text().encode(), mtime=0))
