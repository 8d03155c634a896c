"""What `methylmix` holds beside its blocks, for `--memory`."""

import numpy as np

from oncoweave.analyses.methylmix.options import MethylMixOptions
from oncoweave.analyses.methylmix.screen import Calls
from oncoweave.analyses.methylmix.study import MethylationStudy
from oncoweave.engine.runner import Runner
from oncoweave.patients.patients import Patients

_BYTES_A_PROBE = 900
"""One cancer's states, regressions and tables, if each probe is a feature."""
_BYTES_A_POOLED_GENE = 600
_MOST_GENES = 25_000
_BYTES_AN_IMPUTED_BETA = 40
_BYTES_A_DRIVER_VALUE = 120
"""The drivers' betas, outcomes, states and tables, and the copies that compare and cluster them."""


def holding_features(selection: Patients, options: MethylMixOptions, runner: Runner) -> Runner:
    """Speak for one cancer's features and all cancers' genes, or refuse before any work."""
    probes = min(len(cohort.layer("methylation").features) for cohort in selection.present_cohorts)
    size = _BYTES_A_PROBE * probes + _BYTES_A_POOLED_GENE * min(probes, _MOST_GENES) * len(selection.cancers)
    what = f"the results of {probes:,} methylation features"
    if options.impute:
        tumours = int(selection.table["cancer"].value_counts().max())
        size += _BYTES_AN_IMPUTED_BETA * probes * tumours
        what = f"imputing {probes:,} methylation features in {tumours:,} tumours"
    return runner.holding(size, what, instead="leave out --impute" if options.impute else "")


def holding_drivers(study: MethylationStudy, calls: Calls, runner: Runner) -> Runner:
    """Speak for the drivers' values in every tumour. Only the screen can tell how many drivers there are."""
    drivers, tumours = int(np.any(list(calls.drivers.values()), axis=0).sum()), study.betas.tumours
    return runner.holding(_BYTES_A_DRIVER_VALUE * drivers * tumours, f"{drivers:,} drivers in {tumours:,} tumours")
