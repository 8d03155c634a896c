"""Tables of variants, read as genes by sequenced samples: 1 where a sound somatic call changes the protein."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

import numpy as np

from oncoweave.cohort.account import Account
from oncoweave.errors import InputError, some
from oncoweave.io.formats.annotated_vcf import is_vcf, tumour_positions, vcf_calls, vcf_columns
from oncoweave.io.formats.consequences import Effect, effect_of, failed_filters, is_somatic
from oncoweave.io.formats.headings import columns_matching
from oncoweave.io.formats.tool_headers import settle_header
from oncoweave.io.formats.variant_tables import Call, Layout, layout_of, positions_of, table_calls
from oncoweave.io.matrices.raw import RawMatrix, ScratchRows
from oncoweave.io.sample_names import sample_of_table
from oncoweave.io.tables.cells import is_gap
from oncoweave.io.tables.table import Table

_SEQUENCED = "#sequenced_samples:"
# What callers and converters write when they are not told the sample's name.
_PLACEHOLDERS = ("TUMOR", "TUMOUR", "__UNKNOWN__")


def is_variants(table: Table) -> bool:
    settle_header(table)
    if is_vcf(table) or layout_of(table):
        return True
    # A MAF that has lost its consequences is still no matrix, and reading it says what it lacks.
    return len(columns_matching(table.header, ["hugosymbol", "tumorsamplebarcode"])) == 2


def variant_columns(table: Table) -> dict[str, str]:
    """Say what each column that is read holds."""
    settle_header(table)
    if is_vcf(table):
        return vcf_columns(table)
    positions = positions_of(table, _layout(table))
    _, first_row = next(table.rows(), (0, []))
    if first_row and "sample" in positions and first_row[positions["sample"]] in _PLACEHOLDERS:
        del positions["sample"]
    return {table.header[position]: role for role, position in positions.items()}


def read_variants(tables: Iterable[Table], account: Account, sequenced: Iterable[str] = ()) -> RawMatrix:
    """Read one table, or one for each sample or batch.

    A sample with any row, even a silent or a failed one, was sequenced. Others are not taken for wild type.
    """
    tally = _Tally(samples=set(sequenced))
    names = []
    for table in tables:
        settle_header(table)
        names.append(table.name)
        _add_table(table, tally, account)
    source = some(names, 1)
    if tally.germline and not (tally.mutated or tally.silent):
        account.note("mutations: no variant is somatic, so the germline ones are counted.")
        tally.mutated, tally.not_somatic = tally.germline, 0
    _refuse_unusable(tally, source)
    _report(tally, account)

    genes, samples = sorted(tally.mutated), sorted(tally.samples - {""})
    column_of = {sample: column for column, sample in enumerate(samples)}
    with ScratchRows(len(samples)) as scratch:
        for gene in genes:
            row = np.zeros((1, len(samples)), dtype=np.float32)
            row[0, [column_of[sample] for sample in tally.mutated[gene]]] = 1
            scratch.add(row)
        values = scratch.array()
    return RawMatrix(source, "gene", genes, [""] * len(genes), samples, values, unlisted_are_zero=True)


@dataclass
class _Tally:
    """The samples in which each gene is mutated, and what became of the other variants."""

    samples: set[str]
    mutated: dict[str, list[str]] = field(default_factory=partial(defaultdict, list))
    germline: dict[str, list[str]] = field(default_factory=partial(defaultdict, list))
    failed_flags: Counter[str] = field(default_factory=Counter)
    unknown_classes: Counter[str] = field(default_factory=Counter)
    changing: int = 0
    silent: int = 0
    failed: int = 0
    not_somatic: int = 0
    unnamed: int = 0

    def add(self, sample: str, rows: Sequence[Call]) -> None:
        """Count one variant, from its rows."""
        # A pan-cancer file has millions of rows, which can share one copy of each name.
        sample = sys.intern(sample)
        self.samples.add(sample)
        changes = [change for row in rows for change in row.changes]
        if not changes:
            return
        gravest = min((consequence for _, consequence in changes), key=effect_of)
        genes = {gene for gene, consequence in changes if effect_of(consequence) == Effect.CHANGES_PROTEIN}
        hits = [gene for gene in genes if sample and not is_gap(gene)]
        if flags := failed_filters(rows[0].filter):
            self.failed += 1
            self.failed_flags.update(flags)
        elif not is_somatic(rows[0].status):
            self.not_somatic += 1
            for gene in hits:
                self.germline[gene].append(sample)
        elif effect_of(gravest) == Effect.LEAVES_PROTEIN:
            self.silent += 1
        elif effect_of(gravest) == Effect.UNKNOWN:
            self.unknown_classes[gravest or "empty"] += 1
        elif not hits:
            self.unnamed += 1
        else:
            self.changing += 1
            for gene in hits:
                self.mutated[gene].append(sample)


def _layout(table: Table) -> Layout:
    layout = layout_of(table)
    if layout is None:
        raise InputError(
            f"{table.name} has no column of consequences, such as Missense_Mutation or missense_variant. Add one, "
            "headed Variant_Classification, or convert the calls with vcf2maf."
        )
    return layout


def _add_table(table: Table, tally: _Tally, account: Account) -> None:
    def named(sample: str | None) -> str:
        if sample is None or sample in _PLACEHOLDERS:
            account.note("mutations: a file without sample ids is read as one sample, named after the file.")
            return sample_of_table(table)
        return sample

    for line in table.comments:
        if line.casefold().startswith(_SEQUENCED):
            tally.samples.update(line[len(_SEQUENCED) :].split())
    calls: Iterator[Call]
    if is_vcf(table):
        calls = vcf_calls(table)
        tumours = [table.header[position] for position in tumour_positions(table)]
        tally.samples.update(map(named, tumours) if tumours else [named(None)])
    else:
        calls = table_calls(table, _layout(table))
    is_empty = True
    for (sample, _), rows in groupby(calls, key=lambda call: (call.sample, call.variant)):
        tally.add(named(sample), list(rows))
        is_empty = False
    # A sample's own file shows that it was sequenced, even if nothing was found.
    if is_empty and not is_vcf(table) and "sample" not in variant_columns(table).values():
        tally.samples.add(named(None))


def _refuse_unusable(tally: _Tally, source: str) -> None:
    unknown = tally.unknown_classes.total()
    if tally.failed and not (tally.mutated or tally.silent or unknown):
        raise InputError(
            f"No variant in {source} passed its filter (the column has {some(sorted(tally.failed_flags))}). Write PASS "
            "for the sound calls, or remove that column if all are sound."
        )
    if not tally.mutated or unknown > tally.changing + tally.silent + tally.unnamed:
        found = f" (it has {some(sorted(tally.unknown_classes))})" if unknown else ""
        raise InputError(
            f"{source} has few or no variants of a class that changes a protein, such as Missense_Mutation or "
            f"missense_variant{found}. Convert it with vcf2maf."
        )


def _report(tally: _Tally, account: Account) -> None:
    account.count_out("variants", "failed the caller's filter", tally.failed)
    if tally.failed:
        commonest = sorted(tally.failed_flags, key=lambda flag: (-tally.failed_flags[flag], flag))
        account.note(f"mutations: calls that are flagged {some(commonest, 5)} are not counted.")
    account.count_out("variants", "are marked as germline or otherwise not somatic", tally.not_somatic)
    account.count_out("variants", "are silent or outside coding sequence", tally.silent)
    unknown = tally.unknown_classes
    account.count_out("variants", f"are of an unknown class ({some(sorted(unknown))})", unknown.total())
    account.count_out("variants", "have no gene or no sample", tally.unnamed)
