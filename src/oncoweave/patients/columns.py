"""What a cohort records of its patients and samples: the clinical table and the sample sheet, read as one."""

from typing import Any

import pandas as pd

from oncoweave.cohort.clinical import as_levels, cancer_column, columns_named, plain_name
from oncoweave.cohort.cohort import Cohort
from oncoweave.cohort.samples import one_tumour_each
from oncoweave.patients.terms import read_term
from oncoweave.patients.terms.columns import column_values


def columns_by_patient(cohort: Cohort, samples: "pd.Series[str]") -> pd.DataFrame:
    """Return every column for the patients who index `samples`, each with the values that it has as a term."""
    # One look-up serves all the columns that only the clinical table has.
    columns = dict(cohort.clinical.reindex(samples.index).items())
    columns |= {name: column_values(name, cohort, samples) for name in cohort.sample_data.columns}
    return pd.DataFrame(columns, index=samples.index)


def columns_by_sample(cohort: Cohort) -> pd.DataFrame:
    """Return every column for every sample.

    A column of the sample sheet is never filled in from the patient's row, since a normal need not share its tumour's
    batch or label.
    """
    of_patients = cohort.clinical.reindex(cohort.samples["patient"]).set_axis(cohort.samples.index)
    return of_patients.drop(columns=cohort.sample_data.columns, errors="ignore").join(cohort.sample_data)


def variable_by_sample(cohort: Cohort, text: str) -> "pd.Series[Any]":
    """Return a term's value for every sample, for options such as a batch that describe samples and not patients."""
    in_sheet = [text] if text in cohort.sample_data else columns_named(cohort.sample_data.columns, [plain_name(text)])
    if len(in_sheet) == 1:
        return cohort.sample_data[in_sheet[0]].reindex(cohort.samples.index)
    samples = pd.Series(cohort.samples.index, index=pd.Index(cohort.samples["patient"]))
    return read_term(text, cohort, samples).values.set_axis(cohort.samples.index)


def cancer_types(cohort: Cohort, term: str | None, tumours: "pd.Series[str] | None" = None) -> "pd.Series[Any] | None":
    """Return each patient's cancer type, from a term or else from a column with a usual name. None if there is neither.

    `tumours` gives the patients and their samples. By default these are all patients, even those with only a normal.
    """
    term = term or cancer_column(cohort.clinical)
    if term is None:
        return None
    if tumours is None:
        tumours = one_tumour_each(cohort.samples).reindex(cohort.patients)
    return as_levels(read_term(term, cohort, tumours).values)
