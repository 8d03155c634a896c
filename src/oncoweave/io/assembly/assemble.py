"""Reading a plan's files, and joining them into one cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.layer import TITLES, Layer
from oncoweave.engine.paths import user_path
from oncoweave.engine.runner import Runner
from oncoweave.errors import InputError, some
from oncoweave.io.assembly.features import names_antibodies, read_antibody_map, without_clinical_columns
from oncoweave.io.assembly.layers import build_layer, measured_columns
from oncoweave.io.assembly.links import Links, require_columns
from oncoweave.io.assembly.mangled_ids import restore_ids
from oncoweave.io.assembly.named_kinds import kinds_in_names
from oncoweave.io.assembly.sample_ids import FileColumns, SampleBook
from oncoweave.io.assembly.sample_types import report_unknown_types, require_tumour_types
from oncoweave.io.clinical.describe import note_stage_and_grade
from oncoweave.io.clinical.endpoints import read_endpoints
from oncoweave.io.clinical.joining import join_clinical, one_row_each, sample_columns
from oncoweave.io.clinical.portal_tables import tidy_portal_tables
from oncoweave.io.clinical.records import (
    Records,
    id_column,
    layer_columns,
    mentioned_ids,
    orient,
    patient_key,
    read_records,
)
from oncoweave.io.context import Context, Plan
from oncoweave.io.formats.gct import is_gct, read_gct
from oncoweave.io.formats.geo import is_series, series_clinical
from oncoweave.io.matrices.raw import RawMatrix, refuse_repeats
from oncoweave.io.options import ImportOptions
from oncoweave.io.sources.detect import load_layer
from oncoweave.vocabulary import LayerName

_BYTES_TO_NAME_A_ROW = 450


@dataclass(frozen=True)
class _File:
    layer: LayerName
    raw: RawMatrix
    columns: FileColumns


def assemble(plan: Plan, antibody_map: Any, context: Context) -> Cohort:
    options, account = context.options, context.account
    as_given = [clinical_records(source, context) for source in plan.clinical]
    sheets = tidy_portal_tables(as_given, account)
    sample_sheet = None if plan.samples is None else read_records(context.table(plan.samples, "samples"))
    antibodies = None if antibody_map is None else read_antibody_map(context.table(antibody_map, "antibody map"))
    context.known_samples |= mentioned_ids([*sheets, *filter(None, [sample_sheet])])
    files = [_read_file(layer, source, False, sheets, context) for layer, source in plan.layers.items()]
    files += [_read_file(layer, source, True, sheets, context) for layer, source in plan.normals.items()]
    rows = sum(len(file.raw.features) for file in files)
    Runner().holding(_BYTES_TO_NAME_A_ROW * rows, f"the names of {rows:,} features")

    files, sample_sheet, sheets = _with_restored_ids(files, sample_sheet, sheets, context)
    links, keyed, about_samples = _link(files, sample_sheet, sheets, options, account)
    book = SampleBook([file.columns for file in files], links)
    layers = {
        name: _layer(name, [file for file in files if file.layer == name], book, antibodies, options, account)
        for name in TITLES
        if any(file.layer == name for file in files)
    }
    table = book.table({sample for layer in layers.values() for sample in layer.samples})
    report_unknown_types(table, account)
    tables = [one_row_each(sheet, ids, table, links, account) for sheet, ids in keyed]
    described = {patient for _, owners in tables for patient in owners}
    _refuse_islands(layers, table, described)
    patients = pd.Index(sorted(described | set(table["patient"])), name="patient")
    preferred = [sheet.name for sheet in as_given[: plan.preferred_clinical]]
    whole = [sheet for sheet, _ in keyed]
    endpoints = read_endpoints(tables, patients, options, account, whole_tables=whole, preferred=preferred)
    joined = join_clinical(tables, patients, account)
    note_stage_and_grade(joined, account)
    by_sample = sample_columns([*about_samples, *keyed], table, links)
    return Cohort("cohort", layers, table, joined, endpoints, account, sample_data=by_sample)


def clinical_records(source: Any, context: Context) -> Records:
    path = user_path(source) if isinstance(source, str | Path) else None
    if path and is_series(path):
        source = series_clinical(context.use(path))
    elif path and is_gct(path):
        source = read_gct(context.use(path)).column_data.rename_axis("sample")
    return read_records(context.table(source, "clinical"))


def _read_file(layer: LayerName, source: Any, normals: bool, sheets: Sequence[Records], context: Context) -> _File:
    raw, account = load_layer(layer, source, context, normals=normals), context.account
    raw = without_clinical_columns(
        raw, [column for sheet in sheets for column in sheet.cells.columns], context.options, account
    )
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


def _with_restored_ids(
    files: Sequence[_File], sample_sheet: Records | None, sheets: Sequence[Records], context: Context
) -> tuple[list[_File], Records | None, list[Records]]:
    tables = [sample_sheet, *sheets] if sample_sheet else sheets
    columns, restored = restore_ids([file.columns for file in files], tables, context.options, context.account)
    files = [replace(file, columns=own) for file, own in zip(files, columns, strict=True)]
    if sample_sheet:
        return files, restored[0], restored[1:]
    return files, None, restored


def _link(
    files: Sequence[_File],
    sample_sheet: Records | None,
    sheets: Sequence[Records],
    options: ImportOptions,
    account: Account,
) -> tuple[Links, list[tuple[Records, str]], list[tuple[Records, str]]]:
    """What the tables say of the samples, then the clinical tables and the sample sheet, each with its ids."""
    links = Links()
    known = {patient_key(label): label for file in files for label in file.columns.labels.values()}
    named = kinds_in_names(
        [label for file in files if not file.columns.normals for label in file.columns.labels.values()]
    )
    known |= {patient_key(patient): patient for patient in named.patient.values()}
    oriented = []
    if sample_sheet:
        sheet = orient(sample_sheet, known)
        id_column(sheet, known)
        names = layer_columns(sheet, TITLES)
        ids = id_column(sheet, {} if names else known)
        oriented.append((sheet, ids))
        links.learn(sheet, ids, options, account)
        links.learn_names(sheet, ids, names)
        known |= {patient_key(sample): sample for sample in links.sample.values()}
        links.learn_barcodes(sheet, ids, options)
        known |= {key: barcode for key, barcode in links.barcode.items() if patient_key(barcode) in known}
    # A table of patients can be placed only after the table that links samples to them.
    keyed: dict[int, tuple[Records, str]] = {}
    for last_chance in (False, True):
        for number in (number for number in range(len(sheets)) if number not in keyed):
            known |= {patient_key(patient): patient for key, patient in links.patient.items() if key in known}
            sheet = orient(sheets[number], known)
            try:
                keyed[number] = sheet, id_column(sheet, known, options.patient_column)
            except InputError:
                if last_chance:
                    raise
            else:
                links.learn(*keyed[number], options, account)
    if named.kind and not links.kind:
        links.kind |= named.kind
        links.patient = named.patient | links.patient
        normals = [key for key, kind in named.kind.items() if kind == "normal"]
        account.note(
            "No table gives sample types, so normal samples were recognised by their names "
            f"({some(known[key] for key in normals)}). If that is wrong, give a sample sheet with the column "
            "sample_type."
        )
    every_sheet = [sheet for sheet, _ in (*oriented, *keyed.values())]
    require_columns(every_sheet, options)
    require_tumour_types(every_sheet, options)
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
            account.note("protein: names are read as antibodies, not genes (see --antibody-map, --protein-ids).")
    parts = [(file.raw, found) for file, found in zip(files, columns, strict=True)]
    return build_layer(name, parts, options.scale_of(name), antibodies, account)


def _refuse_islands(layers: Mapping[LayerName, Layer], samples: pd.DataFrame, described: set[str]) -> None:
    patients = {name: set(samples.loc[layer.samples, "patient"]) for name, layer in layers.items()}
    for name in reversed(patients):
        others = described.union(*(theirs for other, theirs in patients.items() if other != name))
        if others and not others & patients[name]:
            raise InputError(
                f"The {TITLES[name]} layer shares no samples with the other data: it has "
                f"{some(layers[name].labels[:3])}, and they have {some(sorted(others)[:3])}. Link the ids in a sample "
                "sheet (--samples), or give --samples-in if those are not samples."
            )
