"""Telling whose download a source is, and loading one layer or the clinical data from any source."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from oncoweave.cohort.layer import TITLES
from oncoweave.engine.paths import user_path
from oncoweave.errors import InputError
from oncoweave.io.context import Context, Pending, Plan
from oncoweave.io.formats.geo import is_series
from oncoweave.io.matrices.loading import load_matrix
from oncoweave.io.matrices.proteins import with_zeros_as_gaps
from oncoweave.io.matrices.raw import RawMatrix
from oncoweave.io.matrices.replicate_probes import one_row_a_site
from oncoweave.io.sources import annotated, cbioportal, gdc, idat, loose
from oncoweave.io.sources.archives import files_under, is_archive, is_clutter
from oncoweave.io.sources.own_tables import with_own_tables
from oncoweave.vocabulary import LayerName

_MOST_PLAIN_FILES = 12


def is_bundle(source: Any) -> bool:
    """Whether it can hold several layers."""
    if isinstance(source, str | Path):
        path = user_path(source)
        return path.is_dir() or is_archive(path) or annotated.is_annotated_file(path)
    return annotated.is_annotated(source)


def plain_files(source: Path) -> dict[Path, str]:
    """Each file's likely role, if the source is a few tables that a user could assign; else nothing."""
    files = [source] if source.is_file() else list(islice(_files_below(source), _MOST_PLAIN_FILES + 1))
    # A pipeline gives each sample a folder, in which the files have the same names.
    nested = [path.name for path in files if source not in (path, path.parent)]
    if len(files) > _MOST_PLAIN_FILES or len(set(nested)) < len(nested):
        return {}
    is_whole = any(is_bundle(path) or is_series(path) for path in files)
    if is_whole or any(portal.recognises(files) for portal in (cbioportal, gdc, idat)):
        return {}
    roles: dict[Path, str] = {}
    for path in files:
        role = loose.role_of(path, None).replace("unknown", "")
        # A subfolder may hold an older copy.
        is_second = path.parent != source and role in roles.values()
        roles[path] = "" if is_second else role
    return roles


def _files_below(folder: Path) -> Iterator[Path]:
    """Yield a folder's own files, and then those of its subfolders."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        yield from (Path(parent, name) for name in sorted(names) if not is_clutter(name))


def plan_source(source: Any, context: Context, only: LayerName | None = None) -> Plan:
    """`only` is the layer that the user gave it as, if any."""
    if annotated.is_annotated(source):
        return annotated.plan(source, only)
    if not isinstance(source, str | Path):
        raise InputError(f"Say which layer that {type(source).__name__} is, as in read(expression=...).")
    path = user_path(source)
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    if annotated.is_annotated_file(path):
        return annotated.plan(annotated.open_annotated(context.use(path), context), only)
    files = files_under(path, context)
    for portal in (cbioportal, gdc, idat):
        if portal.recognises(files):
            plan: Plan = portal.plan(files, context)
            return plan if only else with_own_tables(plan, context)
    return loose.plan(path, files, context, only)


def layer_source(layer: LayerName, source: Any, context: Context, *, normals: bool = False) -> Any:
    """The file, DataFrame or `Pending` of one layer, within a source that may hold several."""
    if not is_bundle(source):
        return source
    plan = plan_source(source, context, layer)
    found = (plan.layers | plan.normals if normals else plan.layers).get(layer)
    if found is None:
        raise InputError(f"{source if isinstance(source, str | Path) else 'That'} holds no {TITLES[layer]}.")
    return found


def load_layer(layer: LayerName, source: Any, context: Context, *, normals: bool = False) -> RawMatrix:
    source = layer_source(layer, source, context, normals=normals)
    raw: RawMatrix = source.load(context) if isinstance(source, Pending) else load_matrix(layer, source, context)
    if layer == "methylation":
        return one_row_a_site(raw, context.account)
    if layer == "protein":
        return with_zeros_as_gaps(raw, context.options.scale_of(layer), context.account)
    return raw


def clinical_sources(source: Any, context: Context) -> list[Any]:
    if not is_bundle(source):
        return [source]
    found = plan_source(source, context).clinical
    if not found:
        raise InputError(f"{source} holds no clinical table.")
    return found
