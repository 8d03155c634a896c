"""What `prognosis` holds beside its blocks, which is checked before the work starts."""

from oncoweave.analyses.prognosis.study import SurvivalStudy
from oncoweave.engine.runner import Runner

_SCREEN_BYTES_A_FEATURE = 500
# Its weights and quantiles in each saved model, and its rows in the tables that describe the score.
_MODEL_BYTES_A_FEATURE = 1000
_BYTES_A_SPLIT_AND_PATIENT = 300
# The kernel, and one part of it in single precision.
_BYTES_A_PAIR = 12
# The panels of all the splits choose from this many features at most, which are held as one byte each.
_CANDIDATES = 20_000


def with_room(study: SurvivalStudy, runner: Runner) -> Runner:
    """Return the runner for the whole run, or refuse if all the patients together cannot fit in memory."""
    options, (features, patients) = study.options, study.matrix.shape
    needed = _SCREEN_BYTES_A_FEATURE * features
    if options.screen_only:
        return runner.holding(needed, f"the screen of {features:,} features")
    needed += _MODEL_BYTES_A_FEATURE * features

    def for_patients(count: int) -> int:
        each = _BYTES_A_SPLIT_AND_PATIENT * options.splits + min(features, _CANDIDATES)
        return each * count + (_BYTES_A_PAIR * count**2 if "ridge" in options.kinds else 0)

    largest_cancer = int(study.selection.table["cancer"].value_counts().max())
    return runner.holding(
        needed + for_patients(patients),
        f"a risk score of {features:,} features in {patients:,} patients",
        shared=for_patients(patients) - for_patients(largest_cancer),
        instead="choose --score lasso or --screen-only" if "ridge" in options.kinds else "choose --screen-only",
    )
