"""Copy-number segments, mapped to genes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.errors import InputError, some
from oncoweave.io.formats.genome_build import settle_build
from oncoweave.io.formats.segment_tables import Segments, layout_of, positions_of, segments_of
from oncoweave.io.formats.tool_headers import settle_header
from oncoweave.io.matrices.raw import RawMatrix, ScratchRows, take_rows, transposed
from oncoweave.io.tables.table import Table
from oncoweave.reference.positions import gene_positions
from oncoweave.stats.arrays import Floats, Ints, divide
from oncoweave.vocabulary import Build, Scale

# Far enough apart that chromosomes can lie end to end on one axis.
_CHROMOSOME_SPAN = 10**9
# With fewer segments than this, it can be chance that none of their log ratios is negative.
_ENOUGH_SEGMENTS = 20


def is_segments(table: Table) -> bool:
    settle_header(table)
    return layout_of(table) is not None


def segment_columns(table: Table) -> dict[str, str]:
    """Say what each column that is read holds."""
    settle_header(table)
    return {table.header[position]: role for role, position in positions_of(table).items()}


def read_segments(tables: Iterable[Table], build: Build | None, account: Account) -> RawMatrix:
    """Read one table, or one for each sample or batch.

    Each gene gets the mean of the segments over it, weighted by overlap. A gene under none is a gap.
    """
    files = []
    for table in tables:
        settle_header(table)
        files.append(segments_of(table, account))
    account.count_out("segments", "have a missing value or end before they start", sum(file.unusable for file in files))
    files = _one_file_each(files, account)
    source = some([file.source for file in files], 1)
    segments = pd.concat([file.rows for file in files], ignore_index=True)
    places = pd.concat([segments[["chromosome", "position"]], files[0].chromosome_ends], ignore_index=True)
    build = settle_build(places, build, source, account)
    # A search is several times as fast for positions that come in order.
    genes = gene_positions(build).sort_values(["chromosome", "start"], kind="stable")
    chromosomes = pd.Index(sorted(genes["chromosome"].unique()))
    segments = segments[segments["chromosome"].isin(chromosomes)]
    if segments.empty:
        raise InputError(f"{source} has no segments with a start, an end and a value on a human chromosome.")
    levels, scale = _on_known_scale(segments["value"].to_numpy(), files, account)

    def on_one_axis(rows: pd.DataFrame, end: str) -> tuple[Ints, Ints]:
        offset = chromosomes.get_indexer(pd.Index(rows["chromosome"])) * _CHROMOSOME_SPAN
        return offset + rows["start"].to_numpy(dtype=np.int64), offset + rows[end].to_numpy(dtype=np.int64) + 1

    samples = segments.assign(value=levels).groupby("sample")
    spans, is_covered = on_one_axis(genes, "end"), np.zeros(len(genes), dtype=bool)
    with ScratchRows(len(genes)) as scratch:
        for _, own in samples:
            means = _overlap_means(*on_one_axis(own, "position"), own["value"].to_numpy(), *spans)
            is_covered |= ~np.isnan(means)
            scratch.add(means[None])
        by_sample = scratch.array()
    covered = np.flatnonzero(is_covered)
    if not len(covered):
        raise InputError(f"No segment of {source} lies over a gene. Check that its positions are in bases.")
    account.note("copy number: segments are mapped to genes by their mean over each gene.")
    names, labels = list(genes.index[covered]), [str(label) for label, _ in samples]
    values = take_rows(transposed(by_sample), covered)
    return RawMatrix(source, "gene", names, [""] * len(names), labels, values, scale=scale)


def _one_file_each(files: Sequence[Segments], account: Account) -> list[Segments]:
    """Callers write several files for a sample. Segments beat bins, and P01.cns beats P01.call.cns."""
    kept, passed_over = [], []
    source_of: dict[tuple[str, str], str] = {}
    for file in sorted(files, key=lambda file: (file.layout.bins, len(file.source), file.source)):
        covered = set(zip(file.rows["sample"], file.rows["chromosome"], strict=True))
        repeated = min(covered & source_of.keys(), default=None)
        if repeated is None:
            kept.append(file)
            source_of |= dict.fromkeys(covered, file.source)
        elif file.named_after_file and Path(file.source).name != Path(source_of[repeated]).name:
            passed_over.append(Path(file.source).name)
        else:
            raise InputError(f"{source_of[repeated]} and {file.source} both have segments of {repeated[0]}. Keep one.")
    account.leave_out("files", "are superseded by other segments of the same sample", passed_over)
    return kept


def _on_known_scale(values: Floats, files: Sequence[Segments], account: Account) -> tuple[Floats, Scale | None]:
    """Return the values with their scale: the one that the column's name states, unless they contradict it."""
    source_by_unit = {file.layout.unit: file.source for file in files}
    if len(source_by_unit) > 1:
        raise InputError(
            f"{source_by_unit['copies']} holds numbers of copies, but {source_by_unit['log ratio']} log ratios. "
            "Give files of one kind."
        )
    middle = np.median(values)
    if "copies" in source_by_unit:
        if middle < 1:
            return values, None
        # A fit for purity can put a deep deletion a little below zero.
        return np.maximum(values, 0), "linear"
    if len(values) < _ENOUGH_SEGMENTS or values.min() < 0 or middle < 0.7:
        return values, "log-ratio"
    if middle >= 1.5:
        return values, None
    account.note("copy number: the segments' values lie around 1 and none is negative, so their log2 is taken.")
    # The floor keeps a ratio of zero finite, as a deep deletion.
    return np.log2(np.maximum(values, 2**-10)), "log-ratio"


def _overlap_means(starts: Ints, stops: Ints, values: Floats, gene_starts: Ints, gene_stops: Ints) -> Floats:
    edges = np.unique([starts, stops])
    depth, level = np.zeros((2, len(edges) + 1))
    for first, last, value in zip(np.searchsorted(edges, starts), np.searchsorted(edges, stops), values, strict=True):
        depth[first + 1 : last + 1] += 1
        level[first + 1 : last + 1] += value
    first, last = np.searchsorted(edges, gene_starts, "right"), np.searchsorted(edges, gene_stops, "left")
    # Most genes lie inside one piece and take its value exactly, so that they tie.
    means = divide(level[first], depth[first])
    # The other genes have a row for each piece that they overlap.
    split = np.flatnonzero(last > first)
    counts = last[split] - first[split] + 1
    owners = np.repeat(np.arange(len(split)), counts)
    genes = split[owners]
    pieces = first[genes] + np.arange(len(genes)) - (np.cumsum(counts) - counts)[owners]
    limits = np.concatenate([[-np.inf], edges, [np.inf]])
    lengths = np.minimum(limits[pieces + 1], gene_stops[genes]) - np.maximum(limits[pieces], gene_starts[genes])
    means[split] = divide(np.bincount(owners, lengths * level[pieces]), np.bincount(owners, lengths * depth[pieces]))
    return means
