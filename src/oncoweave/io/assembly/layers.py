"""Joining a layer's files into one sorted, checked layer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.cohort.layer import TITLES, Layer, Stored
from oncoweave.cohort.scales import LIMITS, SCALES, Inference, could_be_centred, infer_scale
from oncoweave.engine.options import flag
from oncoweave.engine.runner import block_rows, spans
from oncoweave.errors import InputError, ScaleError
from oncoweave.io.assembly.features import Feature, name_features
from oncoweave.io.assembly.sample_ids import Column
from oncoweave.io.matrices.raw import RawMatrix, release
from oncoweave.stats.arrays import Bools, Ints, columns_of
from oncoweave.vocabulary import LayerName, Scale

_FEATURES_JUDGED, _MOST_CELLS_JUDGED = 2000, 2**22


@dataclass(frozen=True)
class _Part:
    """Where one file's cells go in the layer."""

    values: Stored
    rows: Ints
    """Each feature's row in the file, or -1."""
    columns: Ints
    places: Ints
    further_rows: Mapping[int, list[int]]
    """Repeats of a mutated gene: it is mutated if any of them is."""


def measured_columns(raw: RawMatrix) -> Bools:
    measured = np.zeros(len(raw.labels), dtype=bool)
    step = block_rows(len(raw.labels))
    for start in range(0, len(raw.features), step):
        measured |= np.isfinite(raw.values[start : start + step]).any(axis=0)
        release(raw.values)
        if measured.all():
            break
    return measured


def build_layer(
    name: LayerName,
    files: Sequence[tuple[RawMatrix, Sequence[Column]]],
    scale: Scale | None,
    antibodies: Mapping[str, str] | None,
    account: Account,
) -> Layer:
    """`files` holds the main matrix and perhaps one of normals, each with its columns sorted by sample."""
    labels = {column.sample: column.label for _, columns in files for column in columns}
    samples = pd.Index(sorted(labels))
    named: list[dict[str, Feature]] = []
    for raw, columns in files:
        # The normals take each gene from the same id as the tumours did.
        chosen = {}
        if named:
            chosen = {feature: files[0][0].features[found.rows[0]] for feature, found in named[0].items()}
        named.append(name_features(raw, name, _positions(columns), antibodies, chosen, account))
    if not named[0]:
        raise InputError(f"{files[0][0].source} has no named features.")
    if not named[0].keys() & named[-1].keys():
        raise InputError(f"{files[-1][0].source} shares no features with {files[0][0].source}. Check the feature ids.")
    account.leave_out(f"{TITLES[name]} rows", "are only in the file of normals", named[-1].keys() - named[0].keys())
    features = pd.Index(sorted(named[0]))
    parts = [
        _Part(
            raw.values,
            np.array([found[feature].rows[0] if feature in found else -1 for feature in features]),
            _positions(columns),
            samples.get_indexer(pd.Index([column.sample for column in columns])),
            _further_rows(features, found) if name == "mutations" else {},
        )
        for (raw, columns), found in zip(files, named, strict=True)
    ]
    layer = Layer(
        name=name,
        scale=SCALES[name][0],
        scale_reason="",
        features=features,
        genes=pd.Index([named[0][feature].gene for feature in features]),
        samples=samples,
        labels=pd.Index([labels[sample] for sample in samples]),
        read=partial(_gather, parts, len(samples)),
        unlisted_are_zero=files[0][0].unlisted_are_zero,
        build=files[0][0].build,
    )
    scales = [_settle_scale(layer, part, raw, scale, account) for part, (raw, _) in zip(parts, files, strict=True)]
    (main_scale, reason), (normals_scale, _) = scales[0], scales[-1]
    if main_scale != normals_scale:
        raise ScaleError(
            f"{files[0][0].source} looks like {main_scale} values, but {files[-1][0].source} like {normals_scale}. "
            f"Give both on one scale, or set {flag(f'{name}_scale')} if they are."
        )
    if main_scale == "percent":
        reason = f"percentages, divided by 100: {reason}"
        return replace(layer, scale="beta", scale_reason=reason, read=lambda rows: layer.read(rows) / np.float32(100))
    return replace(layer, scale=main_scale, scale_reason=reason)


def _positions(columns: Sequence[Column]) -> Ints:
    return np.array([column.position for column in columns], dtype=np.int64)


def _further_rows(features: "pd.Index[str]", found: Mapping[str, Feature]) -> dict[int, list[int]]:
    return {number: found[name].rows[1:] for number, name in enumerate(features) if len(found[name].rows) > 1}


def _cells(part: _Part, features: Ints) -> Stored:
    rows = part.rows[features]
    values = columns_of(part.values[rows], part.columns)
    release(part.values)
    values[rows < 0] = np.nan
    for place in np.flatnonzero(np.isin(features, list(part.further_rows))) if part.further_rows else ():
        for row in part.further_rows[int(features[place])]:
            values[place] = np.fmax(values[place], part.values[row, part.columns])
    return values


def _gather(parts: Sequence[_Part], samples: int, features: Ints) -> Stored:
    if len(parts) == 1:
        values = _cells(parts[0], features)
    else:
        values = np.empty((len(features), samples), dtype=np.float32)
        for part in parts:
            values[:, part.places] = _cells(part, features)
    values[~np.isfinite(values)] = np.nan
    return values


def _settle_scale(
    layer: Layer, part: _Part, raw: RawMatrix, given: Scale | None, account: Account
) -> tuple[Scale, str]:
    source, low, high, infinite = raw.source, np.inf, -np.inf, 0
    step = block_rows(len(part.columns))
    for start in range(0, len(layer.features), step):
        values = _cells(part, np.arange(start, min(start + step, len(layer.features))))
        least, most = _range_of(values)
        if np.isinf(least) or np.isinf(most):
            infinite += int(np.count_nonzero(endless := np.isinf(values)))
            least, most = _range_of(np.where(endless, np.nan, values))
        low, high = np.fmin(low, least), np.fmax(high, most)
    account.count_out(f"{TITLES[layer.name]} values", "are infinite and are treated as missing", infinite)
    if low > high:
        raise InputError(f"{source} holds no values for its named features.")
    wanted = max(min(_FEATURES_JUDGED, _MOST_CELLS_JUDGED // len(part.columns)), 1)
    judged = np.flatnonzero(part.rows >= 0)[:: max(len(layer.features) // wanted, 1)]
    sample = np.vstack([layer.read(judged[rows])[:, part.places] for rows in spans(len(judged), step)], dtype=float)
    option = flag(f"{layer.name}_scale")
    stated = Inference(given or raw.scale, f"set by {option}" if given else "stated by the source")
    found = stated if stated.scale else infer_scale(layer.name, sample, low, high)
    if found.scale is None:
        choices = ", ".join(SCALES[layer.name])
        raise ScaleError(f"The scale of {source} is unclear ({found.reason}). Give {option} one of: {choices}.")
    floor, ceiling = LIMITS.get(found.scale, (-np.inf, np.inf))
    if low < floor or high > ceiling or found.scale == "binary":
        _refuse_misfit(layer, part, source, found.scale, (floor, ceiling))
    if stated.scale and found.scale in ("z-score", "log-ratio") and not could_be_centred(sample, low, high):
        raise ScaleError(
            f"{source} has values from {low:,.6g} to {high:,.6g}, which cannot be {found.scale} values: those lie "
            f"around zero. Correct {option}, or leave it out."
        )
    return found.scale, found.reason


def _range_of(values: Stored) -> tuple[float, float]:
    return np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)


def _refuse_misfit(layer: Layer, part: _Part, source: str, scale: Scale, limits: tuple[float, float]) -> None:
    for features, block in layer.blocks():
        values = block[:, part.places]
        wrong = (values < limits[0]) | (values > limits[1]) | ((values > np.floor(values)) & (scale == "binary"))
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            remedy = "Give a MAF, or only 0 and 1" if scale == "binary" else f"Correct it, or {flag(layer.name)}-scale"
            raise ScaleError(
                f"{source}: {layer.features[features[row]]} is {values[row, column]:g} in "
                f"{layer.labels[part.places[column]]}, which cannot be a {scale} value. {remedy}."
            )
