"""AnnData and MuData, in memory or as h5ad and h5mu."""

import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from oncoweave.cohort.clinical import plain_name
from oncoweave.cohort.layer import TITLES, Stored
from oncoweave.cohort.scales import SCALES
from oncoweave.engine.extras import optional_library
from oncoweave.engine.runner import block_rows
from oncoweave.errors import InputError, is_disk_full, some
from oncoweave.io.context import Context, Pending, Plan
from oncoweave.io.matrices.raw import RawMatrix, ScratchRows, transposed
from oncoweave.io.tables.text import reading, refuse_impostor
from oncoweave.vocabulary import LAYER_TYPES, LayerName

_MODALITIES: dict[str, LayerName] = {
    plain_name(modality): name for name, layer in LAYER_TYPES.items() for modality in (name, *layer.modalities)
}


def is_annotated(source: Any) -> bool:
    return hasattr(source, "obs_names") and hasattr(source, "var_names")


def is_annotated_file(path: Path) -> bool:
    return path.suffix.lower() in (".h5ad", ".h5mu")


def quiet_mudata() -> "warnings.catch_warnings[None]":
    """mudata 0.3 warns, on every call, of a change to come that does not matter here."""
    return warnings.catch_warnings(action="ignore", category=FutureWarning)


def open_annotated(path: Path, context: Context) -> Any:
    """Open a file whose values stay on the disk until they are read."""
    single = path.suffix.lower() == ".h5ad"
    library = optional_library("anndata" if single else "mudata", "exchange", f"Reading {path.suffix}")
    with reading(path):
        refuse_impostor(path)
    try:
        with quiet_mudata():
            data = (library.read_h5ad if single else library.read_h5mu)(path, backed="r")
    except Exception as error:  # h5py and anndata raise many kinds for one cause.
        raise InputError(f"{path} is cut short or is not {path.suffix[1:]} ({error}).") from error
    context.open_files.callback(data.file.close)
    return data


def plan(data: Any, only: LayerName | None) -> Plan:
    if hasattr(data, "mod"):
        if unknown := [name for name in data.mod if plain_name(name) not in _MODALITIES]:
            raise InputError(f"The modality {some(unknown)} is not a layer. Name each one of: {', '.join(TITLES)}.")
        parts = {_MODALITIES[plain_name(name)]: part for name, part in data.mod.items()}
    else:
        parts = {only or "expression": data}
    found = Plan({layer: Pending([], partial(_load, layer, part)) for layer, part in parts.items()})
    # MuData repeats each modality's columns in its own table, under a prefix.
    own = data.obs[[column for column in data.obs if ":" not in column]]
    tables: list[pd.DataFrame] = [own, *(part.obs for part in parts.values() if part is not data)]
    found.clinical = [
        table.astype(object).rename_axis("obs" if "sample" in table else "sample") for table in tables if table.shape[1]
    ]
    return found


def _load(layer: LayerName, data: Any, _: Context) -> RawMatrix:
    try:
        values = _by_feature(data.X, layer)
    except (KeyError, OSError) as error:  # A file that is left on the disk shows only now what it lacks.
        if isinstance(error, OSError) and is_disk_full(error):
            raise
        raise InputError(f"The {TITLES[layer]} data have no X that can be read. Put the values there.") from error
    features, labels = ([str(name) for name in names] for names in (data.var_names, data.obs_names))
    raw = RawMatrix(
        f"The {TITLES[layer]} AnnData", str(data.var_names.name), features, [""] * len(features), labels, values
    )
    scale = data.uns.get("scale")
    return replace(
        raw, scale=scale if isinstance(scale, str) and scale in SCALES[layer] else None, build=data.uns.get("build")
    )


def _by_feature(matrix: Any, layer: LayerName) -> Stored:
    """Copy a matrix of samples by features to the scratch folder, in the order in which it is kept."""
    if matrix is None:
        raise InputError(f"The {TITLES[layer]} data have no X. Put the values there.")
    is_by_feature = getattr(matrix, "format", None) == "csc"
    count, width = matrix.shape[::-1] if is_by_feature else matrix.shape
    with ScratchRows(width) as rows:
        for start in range(0, count, step := block_rows(width)):
            part = slice(start, min(start + step, count))
            block = matrix[:, part].T if is_by_feature else matrix[part]
            rows.add(block.toarray() if hasattr(block, "toarray") else block)
        return rows.array() if is_by_feature else transposed(rows.array())
