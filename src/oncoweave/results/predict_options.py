"""How a model is applied to new samples."""

from pathlib import Path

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
    normals: Path | None = None
    """For a signature: a cohort whose normal samples replace the summary of normals in the model."""
