"""The open data of one GDC project, laid out as the portal's cart would be."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from oncoweave.engine.output import write_file
from oncoweave.engine.progress import with_progress
from oncoweave.errors import DownloadError
from oncoweave.io.fetch.client import Client, NotFoundError
from oncoweave.io.writing import safe_names, table_bytes

PAGE = 500
_DATA_TYPES = {
    "expression": "Gene Expression Quantification",
    "methylation": "Methylation Beta Value",
    "copy_number": "Masked Copy Number Segment",
    "mutations": "Masked Somatic Mutation",
    "mirna": "miRNA Expression Quantification",
}
_FILE_FIELDS = (
    "file_id,file_name,md5sum,file_size,data_type,cases.submitter_id,cases.samples.submitter_id,"
    "cases.samples.tissue_type,cases.samples.tumor_descriptor"
)


def _pages(client: Client, address: str, key: str, **query: Any) -> list[dict[str, Any]]:
    """Every hit. Without a sort GDC's order shifts between pages, and hits are lost unnoticed."""
    hits: dict[str, dict[str, Any]] = {}
    start, total = 0, 1
    while start < total:
        reply = client.json(address, json=query | {"sort": f"{key}:asc", "size": PAGE, "from": start})
        try:
            page, total = reply["data"]["hits"], reply["data"]["pagination"]["total"]
            hits |= {hit[key]: hit for hit in page}
        except (KeyError, TypeError):
            raise DownloadError(f"{address} did not answer as GDC does.") from None
        start += len(page) or total
    if len(hits) != total:
        raise DownloadError(f"{address} gave {len(hits):,} of its {total:,} records. Run it again.")
    return list(hits.values())


def _matching(**values: Sequence[str]) -> dict[str, Any]:
    parts = [
        {"op": "in", "content": {"field": name.replace("__", "."), "value": list(one)}} for name, one in values.items()
    ]
    return {"op": "and", "content": parts}


def projects(client: Client, address: str) -> list[str]:
    return [hit["project_id"] for hit in _pages(client, f"{address}/projects", "project_id", fields="project_id")]


def download_project(client: Client, address: str, project: str, layers: Sequence[str], cache: Path) -> Path:
    types = sorted(_DATA_TYPES[layer] for layer in layers if layer in _DATA_TYPES)
    filters = _matching(cases__project__project_id=[project], access=["open"], data_type=types)
    files = _pages(client, f"{address}/files", "file_id", filters=filters, fields=_FILE_FIELDS)
    if not files:
        raise NotFoundError(f"GDC has no open files of those layers for {project}. See --list.")
    rows = []
    for file in with_progress(files, f"Downloading {project}"):
        folder, name = (safe_names([part], 200)[part] for part in (file["file_id"], file["file_name"]))
        # One id a request: the reply is then the file itself, never an archive, and has its own checksum.
        remote = f"{address}/data/{quote(file['file_id'], safe='')}"
        client.download(remote, cache / folder / name, size=file.get("file_size"), md5=file.get("md5sum"))
        samples = [sample for case in file["cases"] for sample in case.get("samples", [])]
        joined = (
            ", ".join(str(one.get(key, "")) for one in samples)
            for key in ("submitter_id", "tissue_type", "tumor_descriptor")
        )
        rows.append([name, file["data_type"], project, file["cases"][0]["submitter_id"], *joined])
    columns = ["File Name", "Data Type", "Project ID", "Case ID", "Sample ID", "Tissue Type", "Tumor Descriptor"]
    write_file(cache / "gdc_sample_sheet.tsv", table_bytes(pd.DataFrame(rows, columns=columns)))

    cases = _pages(
        client,
        f"{address}/cases",
        "submitter_id",
        filters=_matching(project__project_id=[project]),
        fields="submitter_id",
        expand="demographic,diagnoses,follow_ups",
    )
    write_file(cache / "clinical.tsv", table_bytes(pd.DataFrame(_diagnoses(cases, project))))
    visits = [
        (case["submitter_id"], visit.get("days_to_follow_up"))
        for case in cases
        for visit in case.get("follow_ups") or [{}]
    ]
    write_file(
        cache / "follow_up.tsv",
        table_bytes(pd.DataFrame(visits, columns=["cases.submitter_id", "follow_ups.days_to_follow_up"])),
    )
    return cache


def _diagnoses(cases: Sequence[dict[str, Any]], project: str) -> Iterator[dict[str, Any]]:
    for case in cases:
        for diagnosis in case.get("diagnoses") or [{}]:
            nodes = {"demographic": case.get("demographic") or {}, "diagnoses": diagnosis}
            cells = {f"{node}.{key}": value for node, fields in nodes.items() for key, value in fields.items()}
            scalars = {key: value for key, value in cells.items() if not isinstance(value, list | dict)}
            yield {"project.project_id": project, "cases.submitter_id": case["submitter_id"]} | scalars
