"""The one rule for pairing a patient's samples across layers."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from oncoweave.cohort.cohort import Cohort
from oncoweave.vocabulary import LayerName


def paired_samples(cohort: Cohort, samples: Iterable[str], layer: LayerName) -> "pd.Series[str]":
    """Return the sample that stands for each of `samples` in a layer, or a gap.

    That is the same specimen if the layer has it. Files can give one tumour different ids, so it is otherwise the
    patient's first sample of the same kind: a primary stands for a primary, and never for a metastasis. Two ids that
    one layer measures side by side are two specimens, and neither stands for the other. The germline is read from any
    of the patient's samples.

    The result is in the order of `samples`. It keeps the index of a Series, and is otherwise indexed by `samples`.
    """
    wanted = pd.Index(list(samples), dtype=object)
    index = samples.index if isinstance(samples, pd.Series) else wanted
    if layer not in cohort.layers:
        return pd.Series(np.nan, index=index, dtype=object, name="sample")

    if layer == "genotypes":
        patients = cohort.samples["patient"].reindex(wanted)
        paired = cohort.tumours(layer).reindex(patients).to_numpy(dtype=object)
    else:
        is_measured = wanted.isin(cohort.layer(layer).samples)
        paired = wanted.to_numpy(dtype=object, copy=True)
        if not is_measured.all():
            others = wanted[~is_measured]
            paired[~is_measured] = _stand_ins(cohort, others, layer).reindex(others).to_numpy(dtype=object)
    return pd.Series(paired, index=index, dtype=object, name="sample")


def _stand_ins(cohort: Cohort, samples: "pd.Index[str]", layer: LayerName) -> "pd.Series[str]":
    """Return, by sample, the layer's sample that may be the same lesion under another id."""
    wanted = cohort.samples.loc[cohort.samples.index.isin(samples), ["patient", "kind"]]
    offered = cohort.samples_in(layer)[["patient", "kind"]]
    pairs = pd.merge(wanted.reset_index(names="sample"), offered.reset_index(names="stand_in"), on=["patient", "kind"])
    for other in cohort.layers.values() if len(pairs) else ():
        side_by_side = pairs["sample"].isin(other.samples) & pairs["stand_in"].isin(other.samples)
        pairs = pairs[~side_by_side]
    first = pairs.sort_values("stand_in").drop_duplicates("sample")
    return first.set_index("sample")["stand_in"]


def best_paired_tumours(
    cohort: Cohort, tumours: "pd.Series[str]", samples: pd.DataFrame, layers: Sequence[LayerName]
) -> "pd.Series[str]":
    """Return `tumours`, by patient, with each exchanged for one of the same kind that more of the layers measure.

    The choice is among `samples`, and ties go to the first id.
    """
    kinds = tumours.map(samples["kind"])
    candidates = samples[samples["kind"] == samples["patient"].map(kinds)]
    candidates = candidates[candidates["patient"].duplicated(keep=False)].sort_index()
    if candidates.empty or not layers:
        return tumours
    measured = [paired_samples(cohort, candidates.index, layer).notna().to_numpy() for layer in layers]
    candidates = candidates.assign(layers=np.sum(measured, axis=0))
    best = candidates.sort_values("layers", ascending=False, kind="stable").drop_duplicates("patient")
    chosen = tumours.copy()
    chosen.loc[best["patient"].to_numpy()] = best.index.to_numpy()
    return chosen
