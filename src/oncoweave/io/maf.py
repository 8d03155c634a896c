"""Mutation Annotation Format: one row for each variant, read as genes by sequenced samples."""

from collections import Counter

import numpy as np

from oncoweave.cohort.account import Account
from oncoweave.cohort.clinical import plain_name
from oncoweave.errors import InputError, some
from oncoweave.io.cells import is_gap
from oncoweave.io.matrix import RawMatrix
from oncoweave.io.table import Table

_COLUMNS = ("Hugo_Symbol", "Tumor_Sample_Barcode", "Variant_Classification")
_CHANGES_PROTEIN = {
    "missensemutation", "nonsensemutation", "nonstopmutation", "frameshiftdel", "frameshiftins", "inframedel",
    "inframeins", "splicesite", "translationstartsite", "startcodondel", "startcodonins", "startcodonsnp",
    "stopcodondel", "stopcodonins",
}  # fmt: skip
_LEAVES_PROTEIN = {
    "silent", "intron", "igr", "3utr", "5utr", "3flank", "5flank", "rna", "lincrna", "spliceregion",
    "targetedregion", "denovostartinframe", "denovostartoutofframe",
}  # fmt: skip
_SEQUENCED = "#sequenced_samples:"


def is_maf(table: Table) -> bool:
    return any(plain_name(name) in map(plain_name, _COLUMNS[1:]) for name in table.header)


def read_maf(table: Table, account: Account) -> RawMatrix:
    """A sample with any row, even a silent one, was sequenced. Others are not taken for wild type."""
    names = [plain_name(name) for name in table.header]
    absent = [column for column in _COLUMNS if plain_name(column) not in names]
    if absent:
        raise InputError(f"{table.name} is a MAF without the column {some(absent)}. Add it.")
    positions = [names.index(plain_name(column)) for column in _COLUMNS]
    listed = (line[len(_SEQUENCED) :].split() for line in table.comments if line.casefold().startswith(_SEQUENCED))
    samples = {sample for line in listed for sample in line}
    hits: set[tuple[str, str]] = set()
    classes: Counter[str] = Counter()
    unnamed = 0
    for _, cells in table.rows():
        gene, sample, effect = (cells[position] for position in positions)
        samples.add(sample)
        classes[effect] += 1
        if is_gap(gene) or not sample:
            unnamed += 1
        elif plain_name(effect) in _CHANGES_PROTEIN:
            hits.add((gene, sample))
    unknown = sorted(effect for effect in classes if plain_name(effect) not in _CHANGES_PROTEIN | _LEAVES_PROTEIN)
    if not hits or 2 * sum(classes[effect] for effect in unknown) > classes.total():
        raise InputError(
            f"{table.name} has few or no variants of the MAF classes that change a protein, such as "
            f"Missense_Mutation (it has {some(unknown or sorted(classes))}). Convert it with vcf2maf."
        )
    quiet = sum(count for effect, count in classes.items() if plain_name(effect) in _LEAVES_PROTEIN)
    account.count_out("variants", "are silent or outside coding sequence", quiet)
    account.count_out("variants", f"are of an unknown class ({some(unknown)})", sum(map(classes.__getitem__, unknown)))
    account.count_out("variants", "name no gene or no sample", unnamed)

    row = {gene: number for number, gene in enumerate(sorted({gene for gene, _ in hits}))}
    column = {sample: number for number, sample in enumerate(sorted(samples - {""}))}
    values = np.zeros((len(row), len(column)), dtype=np.float32)
    values[[row[gene] for gene, _ in hits], [column[sample] for _, sample in hits]] = 1
    return RawMatrix(table.name, "gene", list(row), [""] * len(row), list(column), values, unlisted_are_zero=True)
