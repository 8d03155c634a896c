"""A time-to-event outcome of a cohort's patients."""

from dataclasses import dataclass, field

import pandas as pd

from oncoweave.vocabulary import TimeUnit

DAYS: dict[TimeUnit, float] = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
TITLES = {
    "OS": "overall survival",
    "DSS": "disease-specific survival",
    "PFI": "progression-free interval",
    "PFS": "progression-free survival",
    "DFI": "disease-free interval",
    "DFS": "disease-free survival",
    "RFS": "relapse-free survival",
    "EFS": "event-free survival",
    "DMFS": "distant metastasis-free survival",
}


@dataclass(frozen=True, eq=False)
class Endpoint:
    name: str
    table: pd.DataFrame = field(repr=False)
    """`time` and `event` of each patient who has both."""
    unit: TimeUnit | None
    """None where the file does not say."""
    columns: tuple[str, ...]
    """The clinical columns that it was read from."""

    unusable: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["reason", "event"]), repr=False)
    """The patients whose row could not be used: the `reason`, and their `event` if it is known."""

    @property
    def events(self) -> int:
        return int(self.table["event"].sum())
