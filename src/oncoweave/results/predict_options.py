"""How a model is applied to new samples."""

from pydantic import Field

from oncoweave.engine.options import Options


class PredictOptions(Options):
    restandardise: bool = False
    """Standardise each feature within the new cohort, for another platform. Scores are then relative to it."""
    min_coverage: float = Field(0.75, gt=0, le=1)
    """The least share of the model's weight that a sample must have measured."""
    endpoint: str | None = None
    """The endpoint to validate on. By default the model's own, if the cohort has it."""
    where: tuple[str, ...] = ()
    """Validate on the patients who match, as in 'Histology=GBM'. May be repeated."""
