"""Checks of a cohort as imported."""

from oncoweave.analyses.quality.options import QualityOptions
from oncoweave.engine.analysis import Analysis

ANALYSIS = Analysis(
    name="quality",
    position=9,
    question="Is the cohort sound: do samples match across layers, and is the follow-up usable?",
    options=QualityOptions,
    run=f"{__name__}.run:run",
)
