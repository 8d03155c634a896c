"""What an analysis declares about itself."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from oncoweave.engine.options import AnalysisOptions


@dataclass(frozen=True)
class Analysis:
    """Its code is named as `module:attribute`, so that listing analyses imports no numerics."""

    name: str
    question: str
    options: type[AnalysisOptions]
    run: str
    """A function of (cohorts, options, runner, provenance) that returns a `Result`."""
    model: str | None = None
    """Its `Model` class, if it fits one."""

    def load_run(self) -> Any:
        return resolve_name(self.run)

    def load_model(self) -> Any:
        return resolve_name(self.model) if self.model else None
