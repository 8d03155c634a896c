"""The patients of an analysis: one tumour each, from one cohort or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from oncoweave.cohort.account import Account
from oncoweave.cohort.barcodes import parse_barcode
from oncoweave.cohort.clinical import as_levels, cancer_column, find_column, standard_variables, variable
from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.conditions import matches
from oncoweave.cohort.endpoint import DAYS
from oncoweave.cohort.layer import TITLES
from oncoweave.engine.options import AnalysisOptions
from oncoweave.errors import InputError, TooLittleDataError
from oncoweave.stats.arrays import Bools, Ints
from oncoweave.vocabulary import LayerName, TimeUnit


@dataclass(frozen=True)
class Selection:
    cohorts: tuple[Cohort, ...]
    table: pd.DataFrame
    """`cohort` (its position), `patient`, `sample` and `cancer`, sorted by cohort and patient."""

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, kept: Bools | Ints) -> "Selection":
        return Selection(self.cohorts, self.table.iloc[kept].reset_index(drop=True))

    @property
    def cancers(self) -> list[str]:
        return sorted(self.table["cancer"].unique())

    @property
    def groups(self) -> Ints:
        """A number for each cancer type within each cohort."""
        return self.table.groupby(["cancer", "cohort"]).ngroup().to_numpy()

    def leave_out(self, unwanted: Bools, reason: str, account: Account) -> "Selection":
        account.leave_out("patients", reason, self.table["patient"][unwanted])
        return self[~unwanted]

    def gather(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """One row for each selected patient, from one patient-indexed table for each cohort."""
        parts = [
            tables[number].reindex(self.table["patient"][self.table["cohort"] == number])
            for number in self.table["cohort"].unique()
        ]
        return pd.concat(parts, ignore_index=True) if parts else tables[0].iloc[:0].reset_index(drop=True)

    def standard_variables(self) -> pd.DataFrame:
        return self.gather([standard_variables(cohort.clinical) for cohort in self.cohorts])

    def variable(self, name: str) -> "pd.Series[Any]":
        columns = [variable(cohort.clinical, name, cohort.name).to_frame(name) for cohort in self.cohorts]
        return self.gather(columns)[name]

    def endpoint(self, name: str | None) -> tuple[pd.DataFrame, str, TimeUnit | None]:
        """`time` and `event` (NaN where unknown), the endpoint's name, and the unit of `time`."""
        name = self.cohorts[0].endpoint(name).name
        endpoints = [cohort.endpoint(name) for cohort in self.cohorts]
        units = {endpoint.unit for endpoint in endpoints}
        if None in units and len(units) > 1:
            vague = next(cohort for cohort in self.cohorts if cohort.endpoint(name).unit is None)
            raise InputError(f"{vague.name} does not say its unit of time. Import it with --time-unit to pool it.")
        tables = [
            end.table.astype(float).assign(time=end.table["time"] * (DAYS[end.unit] if end.unit else 1))
            for end in endpoints
        ]
        return self.gather(tables), name, None if None in units else "days"


def select_patients(
    cohorts: Sequence[Cohort], layer: LayerName, options: AnalysisOptions, account: Account
) -> Selection:
    """The patients who have a tumour in `layer` and meet `options.where`."""
    ordered = tuple(sorted(cohorts, key=lambda cohort: (cohort.name, cohort.checksum)))
    tables = [_patients_of(cohort, layer, options, account).assign(cohort=n) for n, cohort in enumerate(ordered)]
    selection = Selection(ordered, pd.concat(tables, ignore_index=True))
    selection = selection.leave_out(_repeated(selection), "are also in an earlier cohort", account)
    if options.where:
        clinical = selection.gather([cohort.clinical for cohort in ordered])
        kept = np.all([matches(clinical, condition) for condition in options.where], axis=0)
        selection = selection.leave_out(~kept, f"do not match {' and '.join(options.where)}", account)
    selection = selection.leave_out(selection.table["cancer"].isna().to_numpy(), "have no cancer type", account)
    if not len(selection):
        limit = " and matches --where" if options.where else ""
        raise TooLittleDataError(f"No patient has a tumour in the {TITLES[layer]} layer{limit}.")
    return Selection(ordered, selection.table.assign(cancer=as_levels(selection.table["cancer"])))


def _patients_of(cohort: Cohort, layer: LayerName, options: AnalysisOptions, account: Account) -> pd.DataFrame:
    tumours, samples = cohort.tumours(layer), cohort.samples_in(layer)
    without = cohort.patients.difference(tumours.index)
    account.leave_out("patients", f"have no primary tumour or metastasis in the {TITLES[layer]} layer", without)
    spare = samples.index[samples["patient"].isin(tumours.index) & ~samples.index.isin(tumours)]
    account.leave_out("samples", "are normals or further tumours of a patient who is counted", spare)
    column = cancer_column(cohort.clinical)
    if options.cancer_column:
        column = find_column(cohort.clinical.columns, options.cancer_column, cohort.name)
    cancer: Any = cohort.name if options.by_cancer else "all"
    if options.by_cancer and column:
        cancer = as_levels(cohort.clinical[column].loc[tumours.index])
        # A gap in a column that names one cancer is no reason to lose the patient.
        cancer = cancer.dropna().iloc[0] if cancer.nunique() == 1 else cancer.to_numpy()
    return pd.DataFrame({"patient": tumours.index, "sample": tumours.to_numpy(), "cancer": cancer})


def different_people(one: Cohort, other: Cohort) -> set[str]:
    """The ids in both cohorts that name different patients, as P001 may in two studies.

    Barcodes are unique across studies. Other ids are different people if their follow-up mostly disagrees.
    """
    ids = pd.Index([patient for patient in one.patients.intersection(other.patients) if not parse_barcode(patient)])
    for name in sorted(one.endpoints.keys() & other.endpoints.keys()):
        ends = one.endpoints[name], other.endpoints[name]
        timed = ids.intersection(ends[0].table.index).intersection(ends[1].table.index)
        if len(timed):
            first, second = (end.table.loc[timed, "time"].to_numpy() * DAYS[end.unit or "days"] for end in ends)
            if (ends[0].unit is None or ends[1].unit is None) and len(timed) > 2 and np.median(second) > 0:
                second = second * np.median(first) / np.median(second)
            return set() if np.isclose(first, second, rtol=0.05).mean() >= 0.4 else set(ids)
    return set()


def _repeated(selection: Selection) -> Bools:
    """Patients who are also in an earlier cohort."""
    cohort, patient = selection.table["cohort"].to_numpy(), selection.table["patient"]
    repeated = np.zeros(len(selection), dtype=bool)
    for earlier, later in combinations(range(len(selection.cohorts)), 2):
        if in_both := set(patient[cohort == earlier]) & set(patient[cohort == later]):
            pair = selection.cohorts[earlier], selection.cohorts[later]
            same = in_both - different_people(*pair)
            # With no follow-up to compare, plain ids are one patient only in copies of one cohort.
            if not pair[0].endpoints.keys() & pair[1].endpoints.keys() and pair[0].checksum != pair[1].checksum:
                same = set(filter(parse_barcode, same))
            repeated |= (cohort == later) & patient.isin(same).to_numpy()
    return repeated
