"""From a user's files to a cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.layer import TITLES, Layer
from oncoweave.cohort.store import open_cohort
from oncoweave.errors import InputError, OptionError, some
from oncoweave.io.clinical import join_clinical, one_row_each, sample_columns
from oncoweave.io.endpoints import read_endpoints
from oncoweave.io.features import names_antibodies, read_antibody_map
from oncoweave.io.genotypes import read_genotypes
from oncoweave.io.layers import build_layer, measured_columns
from oncoweave.io.maf import is_maf, read_maf
from oncoweave.io.matrix import RawMatrix, read_matrix, refuse_repeats
from oncoweave.io.options import ImportOptions
from oncoweave.io.sample_ids import FileColumns, Links, SampleBook, require_columns
from oncoweave.io.segments import is_segments, read_segments
from oncoweave.io.sheet import Sheet, id_column, layer_columns, mentioned_ids, orient, patient_key, read_sheet
from oncoweave.io.table import Source, open_table
from oncoweave.io.text import file_checksum
from oncoweave.vocabulary import LayerName


@dataclass(frozen=True)
class _File:
    layer: LayerName
    raw: RawMatrix
    columns: FileColumns


def read(
    source: str | Path | None = None,
    *,
    expression: Source | None = None,
    methylation: Source | None = None,
    copy_number: Source | None = None,
    mutations: Source | None = None,
    mirna: Source | None = None,
    protein: Source | None = None,
    genotypes: str | Path | None = None,
    normal_expression: Source | None = None,
    normal_methylation: Source | None = None,
    clinical: Source | Sequence[Source] = (),
    samples: Source | None = None,
    antibody_map: Source | None = None,
    **options: Any,
) -> Cohort:
    """Open the cohort store at `source`, or make a cohort from tables, each a path or a DataFrame.

    `options` are the flags of `oncoweave import`, such as `expression_scale="log2"`.
    """
    chosen = ImportOptions.parse(options)
    tumours: dict[LayerName, Source | None] = {
        "expression": expression,
        "methylation": methylation,
        "copy_number": copy_number,
        "mutations": mutations,
        "mirna": mirna,
        "protein": protein,
        "genotypes": genotypes,
    }
    normals: dict[LayerName, Source | None] = {
        "expression": normal_expression,
        "methylation": normal_methylation,
    }
    matrices = [(layer, file, False) for layer, file in tumours.items() if file is not None]
    matrices += [(layer, file, True) for layer, file in normals.items() if file is not None]
    tables = list(clinical) if isinstance(clinical, list | tuple) else [] if clinical is None else [clinical]
    given = [
        *(file for _, file, _ in matrices),
        *tables,
        *(file for file in (samples, antibody_map) if file is not None),
    ]
    if source is not None:
        if given or chosen.flags():
            raise OptionError("Give a cohort store, or tables to import, but not both.")
        return open_cohort(Path(source).expanduser())
    if not matrices and not tables:
        raise OptionError("There is nothing to import. Give --expression, or another layer, and --clinical.")
    paths = [Path(file).expanduser() for file in given if isinstance(file, str | Path)]
    sources = tuple({"file": path.name, "sha256": file_checksum(path)} for path in paths)
    return _import(matrices, tables, samples, antibody_map, chosen, sources)


def _import(
    matrices: Sequence[tuple[LayerName, Source, bool]],
    clinical: Sequence[Any],
    samples: Source | None,
    antibody_map: Source | None,
    options: ImportOptions,
    sources: tuple[dict[str, str], ...],
) -> Cohort:
    account = Account()
    sheets = [read_sheet(open_table(table, "clinical")) for table in clinical]
    sample_sheet = None if samples is None else read_sheet(open_table(samples, "samples"))
    antibodies = None if antibody_map is None else read_antibody_map(open_table(antibody_map, "antibody map"))
    mentioned = mentioned_ids([*sheets, *filter(None, [sample_sheet])])
    files = [_read_file(*matrix, options, mentioned, account) for matrix in matrices]

    links, keyed, about_samples = _link(files, sample_sheet, sheets, options, account)
    book = SampleBook([file.columns for file in files], links)
    layers = {
        name: _layer(name, [file for file in files if file.layer == name], book, antibodies, options, account)
        for name in TITLES
        if any(file.layer == name for file in files)
    }
    table = book.table({sample for layer in layers.values() for sample in layer.samples})
    tables = [one_row_each(sheet, ids, table, links, account) for sheet, ids in keyed]
    described = {patient for _, owners in tables for patient in owners}
    _refuse_islands(layers, table, described)
    patients = pd.Index(sorted(described | set(table["patient"])), name="patient")
    endpoints = read_endpoints(tables, patients, options, account)
    joined = join_clinical(tables, patients, account)
    by_sample = sample_columns([*about_samples, *keyed], table)
    return Cohort(options.name or "cohort", layers, table, joined, endpoints, account, sources, sample_data=by_sample)


def _read_raw(
    layer: LayerName, source: Source, options: ImportOptions, mentioned: set[str], account: Account
) -> RawMatrix:
    if layer == "genotypes" and not isinstance(source, pd.DataFrame):
        return read_genotypes(Path(source).expanduser(), options.genome_build, account)
    table = open_table(source, TITLES[layer])
    if is_segments(table):
        if layer != "copy_number":
            raise InputError(f"{table.name} holds copy-number segments. Give it to --copy-number.")
        return read_segments(table, options.genome_build, account)
    if is_maf(table):
        if layer != "mutations":
            raise InputError(f"{table.name} is a MAF, not a table of {TITLES[layer]}. Give it to --mutations.")
        return read_maf(table, account)
    return read_matrix(table, samples_in=options.samples_in, known_samples=mentioned)


def _read_file(
    layer: LayerName,
    source: Source,
    normals: bool,
    options: ImportOptions,
    mentioned: set[str],
    account: Account,
) -> _File:
    raw = _read_raw(layer, source, options, mentioned, account)
    if raw.transposed:
        account.note(f"{TITLES[layer]}: the file has its samples in rows.")
    refuse_repeats(raw.labels, raw.source)
    labels = dict(enumerate(raw.labels))
    measured = measured_columns(raw)
    if any(measured[position] and not label for position, label in labels.items()):
        raise InputError(f"{raw.source} has measurements under no sample id. Name that sample, or remove it.")
    empty = [label for position, label in labels.items() if label and not measured[position]]
    account.leave_out(f"{TITLES[layer]} samples", "have no values", empty)
    if not measured.any():
        raise InputError(f"{raw.source} holds no values.")
    kept = {position: label for position, label in labels.items() if measured[position]}
    return _File(layer, raw, FileColumns(layer, raw.source, kept, normals))


def _link(
    files: Sequence[_File],
    sample_sheet: Sheet | None,
    sheets: Sequence[Sheet],
    options: ImportOptions,
    account: Account,
) -> tuple[Links, list[tuple[Sheet, str]], list[tuple[Sheet, str]]]:
    """What the tables say of the samples, then the clinical tables and the sample sheet, each with its ids."""
    links = Links()
    known = {patient_key(label) for file in files for label in file.columns.labels.values()}
    oriented = []
    if sample_sheet:
        sheet = orient(sample_sheet, known)
        id_column(sheet, known)
        names = layer_columns(sheet, TITLES)
        ids = id_column(sheet, () if names else known)
        oriented.append((sheet, ids))
        links.learn(sheet, ids, options, account)
        links.learn_names(sheet, ids, names)
        known |= {patient_key(sample) for sample in links.sample.values()}
    # A table of patients can be placed only after the table that links samples to them.
    keyed: dict[int, tuple[Sheet, str]] = {}
    for last_chance in (False, True):
        for number in (number for number in range(len(sheets)) if number not in keyed):
            known |= {patient_key(patient) for key, patient in links.patient.items() if key in known}
            sheet = orient(sheets[number], known)
            try:
                keyed[number] = sheet, id_column(sheet, known)
            except InputError:
                if last_chance:
                    raise
            else:
                links.learn(*keyed[number], options, account)
    require_columns([sheet for sheet, _ in (*oriented, *keyed.values())], options)
    return links, [keyed[number] for number in sorted(keyed)], oriented


def _layer(
    name: LayerName,
    files: Sequence[_File],
    book: SampleBook,
    antibody_map: Mapping[str, str] | None,
    options: ImportOptions,
    account: Account,
) -> Layer:
    columns = [book.columns(file.columns, account) for file in files]
    twice = {column.sample for column in columns[0]} & {column.sample for other in columns[1:] for column in other}
    if twice:
        raise InputError(f"{files[0].raw.source} and {files[1].raw.source} both have {some(sorted(twice))}. Keep one.")
    antibodies = None
    if name == "protein" and options.protein_ids != "genes":
        if options.protein_ids or antibody_map is not None or names_antibodies(files[0].raw):
            antibodies = antibody_map or {}
        if antibodies == {}:
            account.note("protein: names are taken as antibodies, not genes (see --antibody-map, --protein-ids).")
    parts = [(file.raw, found) for file, found in zip(files, columns, strict=True)]
    return build_layer(name, parts, getattr(options, f"{name}_scale", None), antibodies, account)


def _refuse_islands(layers: Mapping[LayerName, Layer], samples: pd.DataFrame, described: set[str]) -> None:
    patients = {name: set(samples.loc[layer.samples, "patient"]) for name, layer in layers.items()}
    for name in reversed(patients):
        others = described.union(*(theirs for other, theirs in patients.items() if other != name))
        if others and not others & patients[name]:
            raise InputError(
                f"The {TITLES[name]} layer shares no samples with the rest: it has {some(layers[name].labels[:3])}, "
                f"and they have {some(sorted(others)[:3])}. Link the ids in a sample sheet (--samples), or give "
                "--samples-in if those are not samples."
            )
