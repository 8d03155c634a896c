"""Writing the index that `gene_index.py` reads. Cancers go in a few at a time, so memory does not grow with them."""

import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import numpy as np
import pandas as pd

from oncoweave.engine.columns import EVIDENCE
from oncoweave.report.cells import as_json, numbers_of, pack
from oncoweave.report.genes import SHARDS, shards_of
from oncoweave.report.page import Page
from oncoweave.results.gene_index import FILE

EVIDENCE_COLUMNS = tuple(EVIDENCE.names)
"""Every analysis's `evidence` table starts with these. `finding` is empty unless there is one to state."""

_REPORT_BYTES = 2_000_000
_REPORT_ROWS = 150_000
_ROWS_AT_ONCE = 100_000
# With more rows than this, as on a methylation array, a single cancer keeps one feature for each gene and measure.
_MOST_ROWS_OF_A_CANCER = 100_000
_SAMPLED_ROWS = 300
_MOST_BYTES_HELD = 2**24

Tables = Mapping[str, pd.DataFrame]
Scopes = Mapping[str, tuple[Tables, Page]]


def write_gene_index(folder: Path, analysis: str, scopes: Scopes) -> None:
    """Write a run's index. `scopes` gives the tables and page of all patients together, then of each cancer."""
    with SpooledTemporaryFile(_MOST_BYTES_HELD, dir=str(folder)) as spool:
        _write_index(folder, analysis, scopes, spool)


def _write_index(folder: Path, analysis: str, scopes: Scopes, spool: IO[bytes]) -> None:
    """The pieces of the full shards wait in `spool`, and `full` lists where each starts and how long it is."""
    pooled, (pooled_tables, pooled_page) = next(iter(scopes.items()))
    full: list[list[tuple[int, int]]] = [[] for _ in range(SHARDS)]
    findings, strongest = bytearray(), pd.DataFrame()
    genes: set[str] = set()
    measures: set[str] = set()
    rows, left_out = 0, 0
    for batch, weaker_features in _batches(scopes):
        left_out += weaker_features
        for shard, piece in zip(full, _shards(batch), strict=True):
            shard.append((spool.tell(), spool.write(piece)))
        if (evidence := batch.get("evidence")) is None:
            continue
        rows += len(evidence)
        genes.update(evidence["gene"].unique())
        measures.update(evidence["measure"].unique())
        findings += pack(as_json(_split(evidence[evidence["finding"] != ""])) + b"\n")
        strongest = _strongest(pd.concat([strongest, evidence], ignore_index=True), pooled)
    if not rows:
        return

    members = {"findings": findings}
    is_small = rows <= _REPORT_ROWS and spool.tell() <= _REPORT_BYTES
    has_brief, whole = len(scopes) > 1 or not is_small, True
    if has_brief:
        charts = _chart_tables(pooled, pooled_tables, pooled_page)
        brief = _brief(strongest, charts)
        whole = sum(map(len, brief.values())) == rows + sum(map(len, charts.values()))
        members |= {f"brief/{place}": bytearray(shard) for place, shard in enumerate(_shards(brief))}
    about = {
        "analysis": analysis,
        "pooled": pooled,
        "cancer": _sole_cancer(pooled_page),
        "whole": whole,
        "has_brief": has_brief,
        "has_every_feature": not left_out,
        "simulated": pooled_page.simulated,
        "genes": sorted(genes),
        "measures": sorted(measures),
        "charts": {scope: [chart.model_dump() for chart in page.gene_charts] for scope, (_, page) in scopes.items()},
    }
    with zipfile.ZipFile(folder / FILE, "w") as archive:
        archive.writestr(zipfile.ZipInfo("about"), pack(as_json(about)))
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
        for place, shard in enumerate(full):
            archive.writestr(zipfile.ZipInfo(f"full/{place}"), b"".join(_piece(spool, *where) for where in shard))


def _piece(spool: IO[bytes], start: int, size: int) -> bytes:
    spool.seek(start)
    return spool.read(size)


def _sole_cancer(page: Page) -> str | None:
    # Patients who are analysed as one have the type "all", whatever their cancers.
    return page.cancers[0] if len(page.cancers) == 1 and page.cancers != ["all"] else None


def _of_genes(table: pd.DataFrame, scope: str) -> pd.DataFrame:
    return table[table["gene"].notna()].assign(scope=scope)


def _chart_tables(scope: str, tables: Tables, page: Page) -> dict[str, pd.DataFrame]:
    wanted = {chart.table: tables.get(chart.table) for chart in page.gene_charts}
    return {name: _of_genes(table, scope) for name, table in wanted.items() if table is not None and len(table)}


def _evidence(scope: str, table: pd.DataFrame, *, is_pooled: bool) -> tuple[pd.DataFrame, int]:
    """Return a scope's evidence as the index holds it, and the number of weaker features that are left out."""
    evidence = _of_genes(table[list(EVIDENCE_COLUMNS)], scope).astype({"value": float, "q": float})
    features = len(evidence)
    if not is_pooled and features > _MOST_ROWS_OF_A_CANCER:
        evidence = evidence.sort_values("q", kind="stable").drop_duplicates(["gene", "measure"])
    evidence["finding"] = evidence["finding"].where(evidence["finding"].notna(), "")
    return evidence, features - len(evidence)


def _batches(scopes: Scopes) -> Iterator[tuple[dict[str, pd.DataFrame], int]]:
    """Stack the evidence of a few scopes at a time, and likewise each table that a gene's chart draws.

    Each batch comes with the number of weaker features that it leaves out.
    """
    gathered: dict[str, list[pd.DataFrame]] = {}
    left_out = 0
    for number, (scope, (tables, page)) in enumerate(scopes.items(), start=1):
        wanted = _chart_tables(scope, tables, page)
        if (evidence := tables.get("evidence")) is not None and len(evidence):
            wanted["evidence"], weaker_features = _evidence(scope, evidence, is_pooled=number == 1)
            left_out += weaker_features
        for name, table in wanted.items():
            gathered.setdefault(name, []).append(table)
        rows = sum(len(part) for parts in gathered.values() for part in parts)
        if rows >= _ROWS_AT_ONCE or number == len(scopes):
            yield {name: pd.concat(parts, ignore_index=True) for name, parts in gathered.items()}, left_out
            gathered, left_out = {}, 0


def _split(table: pd.DataFrame) -> dict[str, Any]:
    """Return a table as its column names and its rows."""
    columns = [numbers_of(column) if column.dtype.kind == "f" else _plain(column) for _, column in table.items()]
    return {"columns": list(table.columns), "data": list(zip(*columns, strict=True))}


def _plain(column: "pd.Series[Any]") -> list[Any]:
    # pandas's own NA has no JSON, where NaN is written as null.
    return [None if cell is pd.NA else cell for cell in column.tolist()]


def _shards(tables: Tables) -> list[bytes]:
    """Return a compressed line for each shard."""
    lines: list[dict[str, Any]] = [{} for _ in range(SHARDS)]
    for name, table in tables.items():
        codes, genes = pd.factorize(table["gene"])
        places = shards_of(genes.tolist())[codes]
        split = _split(table.iloc[np.argsort(places, kind="stable")])
        counts = np.bincount(places, minlength=SHARDS)
        for line, end, count in zip(lines, np.cumsum(counts), counts, strict=True):
            if count:
                line[name] = {"columns": split["columns"], "data": split["data"][end - count : end]}
    return [pack(as_json(line) + b"\n") for line in lines]


def _strongest(evidence: pd.DataFrame, pooled: str) -> pd.DataFrame:
    """Put the rows in the order in which the report wants them: findings, then pooled results, each by q."""
    order = np.lexsort((evidence["q"].fillna(1), evidence["scope"] != pooled, evidence["finding"] == ""))
    return evidence.iloc[order[:_REPORT_ROWS]]


def _bytes_per_row(table: pd.DataFrame) -> float:
    sample = table.iloc[:: max(len(table) // _SAMPLED_ROWS, 1)]
    return len(pack(as_json(_split(sample)))) / max(len(sample), 1)


def _brief(evidence: pd.DataFrame, charts: Tables) -> dict[str, pd.DataFrame]:
    """Return what fits the report: the first rows of `evidence`, and the charts of its first genes.

    The evidence may take two thirds of the room, and more if the charts leave it.
    """
    chart_bytes = sum(_bytes_per_row(table) * len(table) for table in charts.values())
    row_bytes = _bytes_per_row(evidence)
    room = _REPORT_BYTES - min(chart_bytes, _REPORT_BYTES / 3)
    kept = evidence[: int(room / row_bytes)]
    share = (_REPORT_BYTES - row_bytes * len(kept)) / max(chart_bytes, 1)
    brief = {"evidence": kept.sort_index()}
    for name, table in charts.items():
        if share >= 1:
            brief[name] = table
            continue
        ranked = kept["gene"][kept["gene"].isin(table["gene"])].unique()
        brief[name] = table[table["gene"].isin(ranked[: int(share * table["gene"].nunique())])]
    return brief
