"""Listing a portal's studies, and downloading one into the cache."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from oncoweave.engine.output import write_file
from oncoweave.errors import DownloadError, OptionError, some
from oncoweave.io.fetch import gdc
from oncoweave.io.fetch.client import Client, NotFoundError
from oncoweave.io.fetch.options import FetchOptions, Portal
from oncoweave.io.writing import safe_names
from oncoweave.reference.downloads import cache_folder

_ADDRESSES = {"cbioportal": "https://datahub.assets.cbioportal.org", "gdc": "https://api.gdc.cancer.gov"}
_XENA_QUERY = "(query {:select [:name :cohort :text] :from [:dataset]})"
# For each role, the endings of the usual data sets' names, best first.
_XENA_USUAL = {
    "expression": ("star_counts.tsv", "htseq_counts.tsv", "/HiSeqV2", "geneExp.xena", "RSEM_gene_tpm"),
    "methylation": ("methylation450.tsv", "/HumanMethylation450", "methylation27.tsv", "/HumanMethylation27"),
    "copy_number": ("all_thresholded.by_genes", "masked_cnv_DNAcopy.tsv", "masked_cnv.tsv"),
    "mutations": ("somaticmutation_wxs.tsv", "mutect2_snv.tsv", "_mc3.txt", "mc3.v0.2.8.PUBLIC.xena"),
    "mirna": (".mirna.tsv", "/miRNA_HiSeq_gene"),
    "protein": (".protein.tsv", "/RPPA"),
    "survival": ("survival.tsv", "_survival.txt", "xena_sp"),
    "clinical": (".clinical.tsv", "GDC_phenotype.tsv", "_clinicalMatrix"),
}


def _address(portal: Portal, options: FetchOptions) -> str:
    if portal not in (*_ADDRESSES, "xena"):
        raise OptionError(f"There is no portal {portal}. Give cbioportal, xena or gdc.")
    return (options.address or _ADDRESSES.get(portal, f"https://{options.hub}.xenahubs.net")).rstrip("/")


def list_studies(portal: Portal, study: str | None, options: FetchOptions) -> list[str]:
    """The portal's ids; for a Xena cohort, its data sets."""
    client, address = Client(options.retries), _address(portal, options)
    if portal == "gdc":
        return gdc.projects(client, address)
    if portal == "cbioportal":
        return sorted(map(str, client.json(f"{address}/study_list.json")))
    datasets = _xena_datasets(client, address, study)
    return sorted({row["name"] if study else row["cohort"] for row in datasets})


def download_study(portal: Portal, study: str, options: FetchOptions) -> dict[str, Any]:
    """Download what the cache lacks, and return the keywords that import it."""
    client, address = Client(options.retries), _address(portal, options)
    service = hashlib.sha256(address.encode()).hexdigest()[:8]
    folder = cache_folder() / f"{portal}-{service}" / safe_names([study])[study]
    if portal == "cbioportal":
        return {
            "source": client.download(f"{address}/{quote(study, safe='')}.tar.gz", folder / f"{folder.name}.tar.gz")
        }
    if portal == "gdc":
        return {"source": gdc.download_project(client, address, study, options.layers, folder)}
    return _download_xena(client, address, study, options, folder)


def _xena_datasets(client: Client, address: str, study: str | None) -> list[dict[str, Any]]:
    rows = client.json(f"{address}/data/", data=_XENA_QUERY, headers={"Content-Type": "text/plain"})
    if not isinstance(rows, list):
        raise DownloadError(f"{address} did not answer as a Xena hub does.")
    rows = [row for row in rows if row.get("cohort")]
    if study is None:
        return rows
    code = f"({study.upper().removeprefix('TCGA-')})"
    cohorts = {row["cohort"] for row in rows if row["cohort"].casefold() == study.casefold()}
    cohorts = cohorts or {row["cohort"] for row in rows if row["cohort"].upper().endswith(code)}
    if len(cohorts) != 1:
        raise NotFoundError(f"The hub has no one cohort {study} ({some(sorted(cohorts)) or 'none'}). See --list.")
    return sorted((row for row in rows if row["cohort"] in cohorts), key=lambda row: row["name"])


def _download_xena(client: Client, address: str, study: str, options: FetchOptions, folder: Path) -> dict[str, Any]:
    datasets = {row["name"]: row for row in _xena_datasets(client, address, study)}
    if unknown := set(options.dataset) - datasets.keys():
        raise NotFoundError(f"{study} has no data set {some(sorted(unknown))}. See --list.")
    roles = [*([] if options.dataset else options.layers), "survival", "clinical"]
    usual = {
        role: next((name for end in _XENA_USUAL[role] for name in datasets if name.endswith(end)), None)
        for role in roles
    }
    named = folder / hashlib.sha256(str(sorted(options.dataset)).encode()).hexdigest()[:8]

    def get(name: str, into: Path) -> Path:
        file = safe_names([last := name.rsplit("/", 1)[-1]])[last]
        write_file(into / f"{file}.json", json.dumps(json.loads(datasets[name].get("text") or "{}")).encode())
        remote = f"{address}/download/{quote(last if options.hub == 'gdc' else name, safe='')}"
        if (into / file).exists():
            return into / file
        try:
            return client.download(f"{remote}.gz", into / f"{file}.gz")
        except NotFoundError:
            return client.download(remote, into / file)

    files: dict[str, Any] = {role: get(name, folder) for role, name in usual.items() if name}
    for name in options.dataset:
        get(name, named)
    clinical = [files.pop(role) for role in ("survival", "clinical") if role in files]
    if not files and not options.dataset:
        raise NotFoundError(f"{study} has none of the usual data sets. Name some with --dataset; see --list.")
    if re.search("masked_cnv", str(files.get("copy_number"))):
        files["genome_build"] = "hg38"
    return files | {"clinical": clinical, "source": named if options.dataset else None}
