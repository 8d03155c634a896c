"""The demo's cohort and settings."""

from pathlib import Path
from typing import Any

from oncoweave.cohort.simulation.simulate import simulate
from oncoweave.io.demo import demo_cohort


def prepare_demo(results: Path, *, simulated: bool, replace: bool) -> tuple[Path, dict[str, Any]]:
    """The cohort is saved, so that the report's commands can be repeated and the app can use it."""
    if simulated:
        # Stemness needs a whole transcriptome.
        cohort, signature = simulate(genes=20_000), {"outcome": "response", "positive": "responder"}
    else:
        cohort, signature = demo_cohort(), {"outcome": "C1A.C1B", "positive": "C1A"}
    return cohort.save(results / "cohorts" / ("simulated" if simulated else "acc"), replace=replace), {
        "signature": signature
    }
