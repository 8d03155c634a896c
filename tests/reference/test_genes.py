import gzip
import runpy
from pathlib import Path

import pytest

from oncoweave.errors import InputError
from oncoweave.reference import renamed
from oncoweave.reference.gene_sets import hallmark_sets, parse_gmt
from oncoweave.reference.genes import resolve_gene, resolve_genes


@pytest.mark.parametrize(
    ("identifier", "symbol"),
    [
        ("TP53", "TP53"), ("tp53", "TP53"), ("7157", "TP53"), ("ENSG00000141510", "TP53"),
        ("ENSG00000141510.18", "TP53"), ("TP53|7157", "TP53"), ("?|7157", "TP53"), ("MLL", "KMT2A"),
        ("GARS", "GARS1"), ("HLA.A", "HLA-A"), ("C1ORF112", "C1orf112"), ("PDK1", "PDK1"),
        ("PDK1|5170", "PDPK1"), ("no such gene", "no such gene"), ("1-Mar", "1-Mar"),
    ],
)  # fmt: skip
def test_ids_resolve(identifier, symbol):
    assert resolve_gene(identifier).symbol == symbol


@pytest.mark.parametrize("numbers", [["7892501", "7892502", "7157"], ["1", "2", "3", "4"]])
def test_probe_and_row_numbers_are_not_entrez_ids(numbers):
    assert [gene.symbol for gene in resolve_genes(numbers)] == numbers


def test_gene_sets_use_current_symbols():
    assert len(hallmark_sets()) == 50
    assert parse_gmt(["a set/1\t\tMLL\t7157\t\n", "\n"], "x") == {"a set/1": {"KMT2A", "TP53"}}


@pytest.mark.parametrize("lines", [["name,note,TP53"], [], ["a\t\tTP53", "a\t\tEGFR"]])
def test_a_bad_gmt_is_refused(lines):
    with pytest.raises(InputError, match="sets.gmt"):
        parse_gmt(lines, "sets.gmt")


def test_the_shipped_list_of_renamed_genes_is_what_resolving_them_gives():
    text = runpy.run_path(str(Path(__file__).parents[2] / "tools/build_renamed.py"))["text"]
    assert gzip.decompress(renamed.FILE.read_bytes()).decode() == text(), "Run python tools/build_renamed.py."
    assert all(resolve_gene(gene).symbol == gene for genes in hallmark_sets().values() for gene in genes)
