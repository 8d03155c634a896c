"""A cBioPortal study, read by its meta files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from oncoweave.cohort.clinical import plain_name
from oncoweave.engine.runner import block_rows, spans
from oncoweave.errors import InputError, some
from oncoweave.io.context import Context, Pending, Plan
from oncoweave.io.formats.genome_build import named_build
from oncoweave.io.formats.variants import read_variants
from oncoweave.io.matrices.loading import load_matrix
from oncoweave.io.matrices.raw import RawMatrix, ScratchRows, release
from oncoweave.io.sources.arrays import arrays_named
from oncoweave.io.sources.cbioportal_meta import DATATYPES, Profile, is_meta, read_keys, study_folder
from oncoweave.io.sources.profiles import Offer, choose_profile, refuse_unknown_profiles
from oncoweave.io.tables.cells import is_gap
from oncoweave.io.tables.opening import open_table
from oncoweave.reference.genes import resolve_gene
from oncoweave.vocabulary import LayerName, Scale

_PREFERRED = ("rna_seq_v2", "tpm", "rna_seq", "epic$", "hm450$", "quantification")
_CLINICAL = ("PATIENT_ATTRIBUTES", "SAMPLE_ATTRIBUTES")
_PANELS = "GENE_PANEL_MATRIX"
_ID_COLUMNS = ("hugosymbol", "entrezgeneid", "entitystableid", "compositeelementref")
_WHOLE_EXOME = re.compile(r"(?i)wxs|wes|wgs|wxs/wgs")
_STUDY_FILE = re.compile(r"(.*_)?(data|meta)_.*\.(txt|seg|maf)")
_BOOKKEEPING = re.compile(r"(?i)(licen[cs]e|readme|study_tags|validation_report|data_gene_panel.*)(\.\w+)?")


def recognises(files: Sequence[Path]) -> bool:
    return any("data_filename" in read_keys(path) for path in files if is_meta(path))


def plan(files: Sequence[Path], context: Context) -> Plan:
    metas = [Profile(path, read_keys(path)) for path in files if is_meta(path)]
    # A user's own meta_data.txt is no meta file.
    metas = [profile for profile in metas if profile["data_filename"] or profile.meta.name == "meta_study.txt"]
    study = study_folder(metas)
    described = [profile for profile in metas if profile["data_filename"]]
    dangling = [profile for profile in described if not profile.data.is_file()]
    names = (f"{profile.meta.name} names {profile['data_filename']}" for profile in dangling)
    context.account.leave_out("meta files", "name a data file that is absent", names)
    present = [profile for profile in described if profile not in dangling]
    refuse_unknown_profiles([profile["stable_id"] for profile in present if profile.layer], context.options)
    profiles = _published(present, study, context)

    tumours, normals = _choose_layers(profiles, context)
    found = Plan()
    for chosen, planned in ((tumours, found.layers), (normals, found.normals)):
        for layer, profile in chosen.items():
            planned[layer] = Pending([profile.data], partial(_load, layer, profile, profiles, files))
    clinical = [profile for profile in profiles if profile["datatype"] in _CLINICAL]
    found.clinical = [profile.data for profile in sorted(clinical, key=lambda profile: profile["datatype"])]
    if not (found.layers or found.normals or found.clinical):
        message = "The study has no data files that can be read."
        if dangling:
            message += (
                f" Its meta files name data files that are absent: {some(profile.meta.name for profile in dangling)}."
            )
        raise InputError(message)

    read = [profile for profile in present if profile.layer or profile["datatype"] in (*_CLINICAL, _PANELS)]
    accounted_for = {profile.data for profile in read} | {profile.meta for profile in metas}
    rest = [path for path in files if path not in accounted_for and not _is_bookkeeping(path)]
    data_files = {profile.data for profile in present}
    unread = [path for path in rest if path in data_files or _is_studys_own(path, study)]
    context.account.leave_out("files", "of the study are of a kind that is not read", (path.name for path in unread))
    found.beside = [path for path in rest if path not in unread]
    return found


def _is_bookkeeping(path: Path) -> bool:
    return path.parent.name == "case_lists" or _BOOKKEEPING.fullmatch(path.name) is not None


def _is_studys_own(path: Path, study: Path) -> bool:
    return path.is_relative_to(study) and _STUDY_FILE.fullmatch(path.name) is not None


def _published(profiles: Sequence[Profile], study: Path, context: Context) -> list[Profile]:
    """The study's own profiles and its normals.

    Other subfolders, such as `archived_files`, hold what the portal does not show. They are used only if
    --profile names one of their profiles, or if the study has no measurements of its own.
    """
    if not any(profile.layer and profile.meta.parent == study for profile in profiles):
        return list(profiles)
    published, shelved = [], []
    for profile in profiles:
        is_own = profile.meta.parent == study or (profile.is_of_normals and profile.meta.parent.parent == study)
        if is_own or _is_wanted(profile, context):
            published.append(profile)
        elif profile.layer or profile["datatype"] in _CLINICAL:
            shelved.append(profile.data.relative_to(study).as_posix())
    context.account.leave_out("files", "are in a subfolder of the study (see --profile)", shelved)
    return published


def _is_wanted(profile: Profile, context: Context) -> bool:
    return profile["stable_id"].casefold() in map(str.casefold, context.options.profile)


def _choose_layers(
    profiles: Sequence[Profile], context: Context
) -> tuple[dict[LayerName, Profile], dict[LayerName, Profile]]:
    """The profile of each layer for the tumours, and for the normals that have files of their own."""

    def rank(profile: Profile) -> tuple[object, ...]:
        preferred = [not re.search(pattern, profile["stable_id"]) for pattern in _PREFERRED]
        datatype = DATATYPES.index(profile["datatype"])
        return not _is_wanted(profile, context), datatype, preferred, len(profile.meta.parts), profile.meta.name

    measured = sorted((profile for profile in profiles if profile.layer), key=rank)
    of_tumours: dict[LayerName, list[Profile]] = defaultdict(list)
    of_normals: dict[LayerName, list[Profile]] = defaultdict(list)
    for profile in measured:
        if profile.layer:
            (of_normals if profile.is_of_normals else of_tumours)[profile.layer].append(profile)
    if context.options.normals_only:
        # A tumours' file is needed only if it may hold the normals too.
        of_tumours = {layer: listed for layer, listed in of_tumours.items() if layer not in (*of_normals, "mutations")}

    tumours = {layer: _best(layer, listed, context) for layer, listed in of_tumours.items()}
    normals: dict[LayerName, Profile] = {}
    for layer, listed in of_normals.items():
        if layer == "methylation" and layer in tumours:
            same_array = [profile for profile in listed if _are_comparable(profile, tumours[layer])]
            if same_array:
                normals[layer] = same_array[0]
        else:
            normals[layer] = _best(layer, listed, context)
    used = [*tumours.values(), *normals.values()]
    passed_over = [profile["stable_id"] for profile in measured if profile not in used]
    context.account.leave_out(
        "profiles", "are alternatives to the profile used for their layer (see --profile)", passed_over
    )
    return tumours, normals


def _best(layer: LayerName, ranked: Sequence[Profile], context: Context) -> Profile:
    """Methylation arrays are chosen by their samples, since the newer one may have only a few."""
    if layer != "methylation" or len(ranked) == 1:
        return ranked[0]
    offers = [_offer(profile) for profile in ranked]
    return ranked[offers.index(choose_profile(layer, offers, context.options, context.account))]


def _offer(profile: Profile) -> Offer:
    offer = Offer(profile["stable_id"], tier=int(profile["datatype"] == "Z-SCORE"))
    try:
        header = open_table(profile.data, "methylation").header
    except InputError:
        # It offers no samples. If it is chosen all the same, reading it will say what is wrong.
        return offer
    annotations = {*_ID_COLUMNS, *map(plain_name, profile["generic_entity_meta_properties"].split(","))}
    samples = {name for name in header if plain_name(name) not in annotations}
    return replace(offer, normals=len(samples)) if profile.is_of_normals else offer.with_samples(samples)


def _are_comparable(normals: Profile, tumours: Profile) -> bool:
    """Normals from another array would differ from the tumours by the array, and genes are not probes."""
    if normals["generic_assay_type"] != tumours["generic_assay_type"]:
        return False
    theirs, ours = (arrays_named(f"{one['stable_id']} {one.data.name}") for one in (normals, tumours))
    return not theirs or not ours or not theirs.isdisjoint(ours)


def _load(
    layer: LayerName, profile: Profile, profiles: Sequence[Profile], files: Sequence[Path], context: Context
) -> RawMatrix:
    if layer == "mutations":
        lists = (read_keys(path) for path in files if path.parent == profile.meta.parent / "case_lists")
        sequenced = (one.get("case_list_ids", "") for one in lists if one.get("stable_id", "").endswith("_sequenced"))
        raw = read_variants([context.table(profile.data, "mutations")], context.account, " ".join(sequenced).split())
    else:
        build = context.options.genome_build or named_build(profile["reference_genome_id"])
        raw = load_matrix(
            layer, profile.data, replace(context, options=context.options.model_copy(update={"genome_build": build}))
        )
    if layer == "methylation" and "correlat" in profile["profile_description"]:
        context.account.note(
            "methylation: the study says that each gene's probe was chosen by its correlation with expression. If "
            "so, a test of methylation against expression is circular."
        )
    scales: dict[str, Scale] = {"Z-SCORE": "z-score", "DISCRETE": "gistic", "DISCRETE_LONG": "gistic"}
    raw = replace(raw, scale=scales.get(profile["datatype"], raw.scale))
    if layer == "mutations" or raw.scale == "gistic":
        raw = _within_panels(raw, _panel_of(profile, profiles, context), files, layer == "mutations", context)
    return raw


def _panel_of(profile: Profile, profiles: Sequence[Profile], context: Context) -> dict[str, str]:
    """Each sample's gene panel, for those not measured whole. The key "" stands for every other sample."""
    panels = {"": profile["gene_panel"]}
    for matrix in (one for one in profiles if one["datatype"] == _PANELS):
        table = context.table(matrix.data, "gene panels")
        for column, name in enumerate(table.header):
            if f"_{name}".endswith(f"_{profile['stable_id']}"):
                panels |= {cells[0]: cells[column] for _, cells in table.rows()}
    return {sample: "" if is_gap(panel) or _WHOLE_EXOME.fullmatch(panel) else panel for sample, panel in panels.items()}


def _within_panels(
    raw: RawMatrix, panel_of: dict[str, str], files: Sequence[Path], add_genes: bool, context: Context
) -> RawMatrix:
    """Off a sample's panel, "no change" is unknown. A gene altered in any sample of a panel is on it."""
    panels = np.array([panel_of.get(label, panel_of[""]) for label in raw.labels])
    used = sorted(set(panels.tolist()) - {""})
    if not used:
        return raw
    described = (read_keys(path) for path in files if "gene_panel" in path.name and "matrix" not in path.name)
    genes = {
        keys.get("stable_id"): {resolve_gene(gene).symbol for gene in keys["gene_list"].split()}
        for keys in described
        if "gene_list" in keys
    }
    symbols = [resolve_gene(feature).symbol for feature in raw.features]
    added = sorted({gene for panel in used for gene in genes.get(panel, ())} - set(symbols)) if add_genes else []
    members = {panel: panels == panel for panel in used}
    listed = {panel: np.isin(symbols + added, list(genes.get(panel, ()))) for panel in used}
    with ScratchRows(len(panels)) as scratch:
        for rows in spans(len(symbols) + len(added), block_rows(len(panels))):
            block, is_in_file = np.zeros((len(rows), len(panels)), dtype=np.float32), rows < len(symbols)
            block[is_in_file] = raw.values[rows[is_in_file]]
            release(raw.values)
            for panel in used:
                on_panel = listed[panel][rows] | (np.abs(block[:, members[panel]]) > 0).any(axis=1)
                block[np.ix_(~on_panel, members[panel])] = np.nan
            scratch.add(block)
        values = scratch.array()
    if undefined := [panel for panel in used if panel not in genes]:
        context.account.note(
            f"The study lists no genes for the panel {some(undefined)}, so its altered genes are used as the gene list."
        )
    features, other_ids = raw.features + added, raw.other_ids + [""] * len(added)
    return replace(raw, features=features, other_ids=other_ids, values=values, unlisted_are_zero=False)
