"""Finding clinical columns by name, and reading age, sex, stage, grade and cancer type from them."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from oncoweave.cohort.staging import NOTATIONS, read_grade, read_stage
from oncoweave.errors import InputError

STANDARD = ("age", "sex", "stage", "grade")
PURITY_COLUMNS = (
    "purity",
    "tumorpurity",
    "tumourpurity",
    "cpe",
    "absolutepurity",
    "purityabsolute",
    "absolute",
    "estimatepurity",
    "purityestimate",
    "puritycancer",
    "cancerpurity",
)
BATCH_COLUMNS = ("batch", "batchid", "batchnumber", "plate", "plateid", "sampleplate")

_AGE = ("age", "ageyears", "ageatdiagnosis", "ageatdiagnosisyears", "ageatinitialpathologicdiagnosis",
        "diagnosisage", "ageatindex", "yearstobirth", "ageinyears", "ageyrs", "ageatdiagnosisinyears", "ageatdx",
        "ageatdiagnosisindays", "ageatdiagnosisdays", "donorageatdiagnosis", "patientage",
        "ageatdiagnosisyear", "ageyear", "agemonths", "ageinmonths", "agedays", "ageindays", "ageatsurgery",
        "ageatenrollment", "ageatenrolment")  # fmt: skip
SEX_COLUMNS = ("sex", "gender", "sexatbirth", "donorsex", "patientsex")
_STAGE = ("stage", "ajccpathologictumorstage", "ajccpathologicstage", "pathologicstage", "pathologicalstage",
          "tumorstage", "tumourstage", "tumorstagepathological", "ajccstage", "figostage", "clinicalstage")  # fmt: skip
_GRADE = ("grade", "histologicalgrade", "histologicgrade", "neoplasmhistologicgrade", "tumorgrade",
          "tumourgrade", "whograde", "histologicgradefigo")  # fmt: skip
_CANCER = (
    "cancertypeacronym",
    "cancertypeabbreviation",
    "cancertype",
    "cancer",
    "projectid",
    "acronym",
    "type",
)
_SEXES = {
    "m": "male",
    "male": "male",
    "man": "male",
    "f": "female",
    "w": "female",
    "female": "female",
    "woman": "female",
}
_OLDEST_IN_YEARS = 125
_TCGA_STUDIES = re.compile(
    "ACC|BLCA|BRCA|CESC|CHOL|COAD|DLBC|ESCA|GBM|HNSC|KICH|KIRC|KIRP|LAML|LGG|LIHC|LUAD|LUSC|MESO|OV|PAAD|PCPG|"
    "PRAD|READ|SARC|SKCM|STAD|TGCT|THCA|THYM|UCEC|UCS|UVM"
)


def plain_name(name: object) -> str:
    """A column's name without case, spaces or punctuation."""
    return _without_punctuation(str(name))


@lru_cache(maxsize=4096)
def _without_punctuation(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def plain_text(cell: str) -> str:
    """Return a cell in lower case, with ordinary spaces, letters and digits for their typographic forms."""
    return unicodedata.normalize("NFKC", cell).casefold()


def columns_named(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that go by any of the plain `names`, in the order of `names`."""
    listed = sorted(columns)
    return [column for name in names for column in listed if plain_name(column) == name]


def find_column(columns: Iterable[str], name: str, where: str) -> str:
    """The column that a user named, in any letter case."""
    listed = list(columns)
    matches = [name] if name in listed else columns_named(listed, [plain_name(name)])
    if len(matches) == 1:
        return matches[0]
    close = matches or difflib.get_close_matches(name, listed, n=3, cutoff=0.5)
    hint = f"Did you mean {' or '.join(close)}?" if close else f"It has: {', '.join(listed[:20]) or 'none'}."
    raise InputError(f"{where} has no column {name!r}. {hint}")


def _as_typed(cell: Any) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def as_text(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Values as they would be typed, with gaps kept."""
    return values.astype(object).map(_as_typed, na_action="ignore")


def as_levels(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Text in which spellings that differ only in letter case are one level."""
    text = as_text(values)
    spelling = {level.casefold(): level for level in sorted(text.dropna().unique(), reverse=True)}
    return text.map(lambda level: spelling[level.casefold()], na_action="ignore")


def _age(text: str) -> float:
    match = re.fullmatch(r"[<>=\s]*(\d+(\.\d+)?)\s*(\+|y|yrs?|years?)?", text)
    return float(match[1]) if match else np.nan


def _sex(text: str) -> object:
    return _SEXES.get(text, text if text.isdigit() else np.nan)


_READERS: dict[str, tuple[tuple[str, ...], Callable[[str], object]]] = {
    "age": (_AGE, _age),
    "sex": (SEX_COLUMNS, _sex),
    "stage": (_STAGE, read_stage),
    "grade": (_GRADE, read_grade),
}


def standard_names() -> list[tuple[str, ...]]:
    """Return the plain names that age, sex, stage and grade each go by."""
    return [names for names, _ in _READERS.values()]


def is_standard(column: str) -> bool:
    """Say whether the name alone makes a column the age, sex, stage or grade."""
    if any(plain_name(column) in names for names, _ in _READERS.values()):
        return True
    return any(notation.is_named_by(column) for notation in NOTATIONS.values())


def standard_columns(clinical: pd.DataFrame, variable: str) -> list[str]:
    """Return the columns whose names say that they hold a standard variable, whether or not they can be read."""
    usual = columns_named(clinical.columns, _READERS[variable][0])
    if variable not in NOTATIONS:
        return usual
    others = sorted(set(clinical.columns) - set(usual))
    return usual + [column for column in others if NOTATIONS[variable].is_named_by(column)]


def standard_sources(clinical: pd.DataFrame, variable: str) -> "dict[str, pd.Series[Any]]":
    """Return the columns that a standard variable is read from, best first, each with its values as read.

    These are the columns with a usual name. Where they leave most patients without a stage or grade, one more is
    sought by its longer name or by its values.
    """
    usual = columns_named(clinical.columns, _READERS[variable][0])
    sources = {column: _read(clinical[column], variable) for column in usual}
    covered = {patient for values in sources.values() for patient in values.index}
    if variable in NOTATIONS and 2 * len(covered) < len(clinical):
        sources |= _best_other_source(clinical.drop(columns=usual), variable)
    return {column: values for column, values in sources.items() if len(values)}


def _best_other_source(clinical: pd.DataFrame, variable: str) -> "dict[str, pd.Series[Any]]":
    notation = NOTATIONS[variable]
    found = {}
    for column in sorted(clinical.columns):
        if clinical[column].dtype.kind == "f" and not notation.is_named_by(column):
            continue
        codes, distinct = pd.factorize(clinical[column])
        texts = np.array([plain_text(_as_typed(cell)) for cell in distinct], dtype=object)
        if notation.is_held_by(column, texts[codes[codes >= 0]].tolist()):
            found[column] = _read(clinical[column], variable)
    if not found:
        return {}

    def merit(column: str) -> tuple[bool, bool, int]:
        covers_most = 2 * len(found[column]) >= len(clinical)
        is_pathologic = "path" in column.casefold()
        return covers_most, covers_most and is_pathologic, len(found[column])

    best = max(found, key=merit)
    return {best: found[best]}


def _read(column: "pd.Series[Any]", variable: str) -> "pd.Series[Any]":
    """Return a column's values as the standard variable, without the patients whose cell says nothing."""
    read = _READERS[variable][1]
    cells = column.dropna()
    codes, distinct = pd.factorize(cells)
    readings = np.array([read(plain_text(cell)) for cell in map(_as_typed, distinct)], dtype=object)
    values = pd.Series(readings[codes], index=cells.index, dtype=object).dropna()
    if variable == "age" and len(values):
        return values / _units_in_a_year(str(column.name), values.astype(float))
    return values


def _units_in_a_year(column: str, ages: "pd.Series[float]") -> float:
    """Portals give ages in years, months or days, often without saying which."""
    if "days" in column.casefold():
        return 365.25
    if "months" in column.casefold():
        return 12
    if ages.median() <= _OLDEST_IN_YEARS:
        return 1
    return 365.25 if ages.max() > 12 * _OLDEST_IN_YEARS else 12


def standard_variable(clinical: pd.DataFrame, variable: str) -> "pd.Series[Any]":
    """Return age in years, sex, stage (0 to 4) or grade (1 to 4), from the first column with a value."""
    found = pd.Series(np.nan, index=clinical.index, dtype=object, name=variable)
    for values in standard_sources(clinical, variable).values():
        found = found.where(found.notna(), values)
    return found if variable == "sex" else found.astype(float)


def standard_variables(clinical: pd.DataFrame) -> pd.DataFrame:
    """Return all four. Seeking a stage or a grade is slow, so ask for one alone if one will do."""
    return pd.DataFrame({variable: standard_variable(clinical, variable) for variable in STANDARD})


def variable(clinical: pd.DataFrame, name: str, where: str) -> "pd.Series[Any]":
    """A standard variable, or any column, by the name that a user gave."""
    if name.casefold() in STANDARD:
        values = standard_variable(clinical, name.casefold())
        if values.notna().any():
            return values
    return clinical[find_column(clinical.columns, name, where)]


def cancer_column(clinical: pd.DataFrame) -> str | None:
    """The usual cancer-type column. A bare `type` counts only if it holds TCGA codes such as LUAD."""
    for column in columns_named(clinical.columns, _CANCER):
        levels = as_text(clinical[column]).dropna().unique()
        coded = any(_TCGA_STUDIES.fullmatch(level.upper()) for level in levels)
        if len(levels) and clinical[column].dtype.kind != "f" and (coded or plain_name(column) != "type"):
            return column
    return None
