"""The known layouts of a table of copy-number segments, and reading their rows."""

import re
import sys
from dataclasses import dataclass
from itertools import chain
from typing import Literal

import numpy as np
import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.cohort.clinical import plain_name
from oncoweave.errors import InputError, some
from oncoweave.io.formats.headings import SAMPLE_HEADINGS, columns_matching
from oncoweave.io.sample_names import sample_of_table
from oncoweave.io.tables.table import Table
from oncoweave.reference.positions import plain_chromosome


@dataclass(frozen=True)
class Layout:
    """Columns are given as patterns of their plain names."""

    values: tuple[str, ...]
    """The column of values, or the two alleles' columns, which are added."""
    unit: Literal["log ratio", "copies"]
    known_by: tuple[str, ...] = ()
    """Other columns that a table must have to be of this layout."""
    first_base: int = 1
    bins: bool = False
    """Whether the rows are the bins that segments are made from."""


# The first that fits is taken.
_LAYOUTS: tuple[Layout, ...] = (
    Layout(("seg(ment)?mean",), "log ratio"),  # IGV, DNAcopy, TCGA
    Layout(("log2",), "log ratio", known_by=("pbintest",), first_base=0, bins=True),  # CNVkit's .bintest.cns
    Layout(("log2",), "log ratio", known_by=("probes",), first_base=0),  # CNVkit's .cns
    Layout(("log2",), "log ratio", known_by=("depth", "weight"), first_base=0, bins=True),  # CNVkit's .cnr
    Layout(("meanlog2copyratio|log2copyratioposterior50",), "log ratio"),  # GATK's segments
    Layout(("log2copyratio",), "log ratio", bins=True),  # GATK's denoised ratios
    Layout(("(total)?copynumber|(modal)?totalcn|cntotal",), "copies"),  # GDC's ASCAT, PURPLE, ABSOLUTE
    Layout(("tcnem",), "copies"),  # FACETS
    Layout(("cnt",), "copies", known_by=("depthratio",)),  # Sequenza
    Layout(("nmajor|majorcn", "nminor|minorcn"), "copies"),  # ASCAT
    Layout(("(seg|mean|median)?(log2?(r|ratio)|log2|lrr)(mean|median)?|cnlrmedian|value",), "log ratio"),
    Layout(("t?cn|copies",), "copies"),
)
_PLACE = {
    "chromosome": ("chromosome|chrom|chr|contig|seqnames",),
    "start": ("(loc|chrom|chromosome|seg|segment)?start(pos|position|bp)?",),
    "end": ("(loc|chrom|chromosome|seg|segment)?(end|stop)(pos|position|bp)?",),
}
_SAMPLE = ("sample", "id", "sampleid", "gdcaliquot(id)?", "icgcdonorid", *SAMPLE_HEADINGS)
_GENE = re.compile(r"gene.*|.*symbol|ensembl.*")
# CNVkit gives a bin with no reads a log ratio of about -20.
_NO_READS = -15


@dataclass(frozen=True)
class Segments:
    source: str
    layout: Layout
    rows: pd.DataFrame
    """`sample`, `chromosome`, `start`, `position` (the end) and `value`."""
    unusable: int
    named_after_file: bool
    chromosome_ends: pd.DataFrame
    """`chromosome` and `position`, where the file states them. They tell the build."""


def layout_of(table: Table) -> Layout | None:
    """Return the table's layout, or None if it is no table of segments."""
    has_place = all(columns_matching(table.header, _PLACE[role]) for role in ("start", "end"))
    # A table of genes gives their places too. Its other columns are samples, whatever they are called.
    lists_genes = _GENE.fullmatch(plain_name(table.header[0])) is not None
    layouts = _LAYOUTS if has_place else _LAYOUTS[:1]
    if has_place and lists_genes:
        layouts = _LAYOUTS[:-2]
    for layout in layouts:
        if all(columns_matching(table.header, [pattern]) for pattern in (*layout.values, *layout.known_by)):
            return layout
    # IGV takes the last column of a .seg file for the value, under any name.
    if has_place and not lists_genes and table.name.lower().endswith((".seg", ".seg.gz")):
        return Layout((plain_name(table.header[-1]),), "log ratio")
    return None


def _required_layout(table: Table) -> Layout:
    layout = layout_of(table)
    if layout is None:
        raise InputError(f"{table.name} has no column of segment values. Name that column Segment_Mean or Copy_Number.")
    return layout


def positions_of(table: Table) -> dict[str, int]:
    """Return the position of each column that is read, by what it holds."""
    layout = _required_layout(table)
    wanted = {"sample": _SAMPLE, **_PLACE}
    value_roles = [layout.unit] if len(layout.values) == 1 else ["major copies", "minor copies"]
    wanted |= {role: (pattern,) for role, pattern in zip(value_roles, layout.values, strict=True)}
    positions = {}
    for role, patterns in wanted.items():
        if found := columns_matching(table.header, patterns):
            positions[role] = table.header.index(found[0])
    if absent := [role for role in _PLACE if role not in positions]:
        raise InputError(f"{table.name} holds segments, but has no column for the {some(absent)}. Add it.")
    # The .seg format has the sample before the chromosome, under any name.
    first_is_unknown = table.header[0] and not _GENE.fullmatch(plain_name(table.header[0]))
    if "sample" not in positions and positions["chromosome"] == 1 and first_is_unknown:
        ids = [cells[0] for _, cells in table.rows()]
        if len(set(ids)) < len(ids):
            positions = {"sample": 0} | positions
    return positions


def segments_of(table: Table, account: Account) -> Segments:
    layout, positions = _required_layout(table), positions_of(table)
    text_roles = [role for role in ("sample", "chromosome") if role in positions]
    numeric = [position for role, position in positions.items() if role not in text_roles]
    names: list[str] = []
    parts = []
    for batch in table.numbers([positions[role] for role in text_roles], numeric):
        # A pan-cancer file has millions of rows, which can share one copy of each name.
        names += map(sys.intern, chain.from_iterable(batch.text))
        parts.append(batch.values)
    if not parts:
        raise InputError(f"{table.name} has a header but no rows.")
    rows = pd.DataFrame({role: names[place :: len(text_roles)] for place, role in enumerate(text_roles)})
    numbers = np.concatenate(parts)
    rows["chromosome"] = rows["chromosome"].map({name: plain_chromosome(name) for name in rows["chromosome"].unique()})
    rows["start"] = numbers[:, 0] + 1 - layout.first_base
    rows["position"] = numbers[:, 1]
    rows["value"] = numbers[:, 2:].sum(axis=1)
    if "sample" not in positions:
        rows["sample"] = _only_sample(table, rows, layout, account)
    usable = np.isfinite(numbers).all(axis=1) & (rows["sample"] != "") & (rows["position"] >= rows["start"])
    if layout.bins:
        usable &= rows["value"] > _NO_READS
    stated = re.findall(r"@SQ\tSN:(\w+)\tLN:(\d+)", "\n".join(table.comments))
    ends = pd.DataFrame(
        {
            "chromosome": pd.Series([plain_chromosome(name) for name, _ in stated], dtype=rows["chromosome"].dtype),
            "position": np.array([length for _, length in stated], dtype=float),
        }
    )
    return Segments(table.name, layout, rows[usable], int((~usable).sum()), "sample" not in positions, ends)


def _only_sample(table: Table, rows: pd.DataFrame, layout: Layout, account: Account) -> str:
    """Name the sample of a file that has no column of samples."""
    ordered = rows.sort_values(["chromosome", "start"])
    overlapping = ordered["start"] < ordered.groupby("chromosome")["position"].shift()
    if not layout.bins and 3 * overlapping.sum() > len(rows):
        raise InputError(
            f"{table.name} has no column of samples, but its segments overlap, as those of several samples do. Give "
            "the column that names them the heading sample."
        )
    if read_group := re.search(r"@RG\t.*SM:([^\t\n]+)", "\n".join(table.comments)):
        return read_group[1]
    account.note("copy number: a file without sample ids is read as one sample, named after the file.")
    return sample_of_table(table)
