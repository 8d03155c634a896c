"""Finding clinical columns by name, and reading age, sex, stage, grade and cancer type from them."""

import difflib
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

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
        "diagnosisage", "ageatindex", "yearstobirth")  # fmt: skip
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
_SEXES = {"m": "male", "male": "male", "man": "male", "f": "female", "female": "female", "woman": "female"}
_NUMERALS = {"0": 0, "i": 1, "ii": 2, "iii": 3, "iv": 4, "1": 1, "2": 2, "3": 3, "4": 4}
_TCGA_STUDIES = re.compile(
    "ACC|BLCA|BRCA|CESC|CHOL|COAD|DLBC|ESCA|GBM|HNSC|KICH|KIRC|KIRP|LAML|LGG|LIHC|LUAD|LUSC|MESO|OV|PAAD|PCPG|"
    "PRAD|READ|SARC|SKCM|STAD|TGCT|THCA|THYM|UCEC|UCS|UVM"
)


def plain_name(name: object) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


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


def as_text(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Values as they would be typed, with gaps kept."""
    return values.astype(object).map(lambda cell: cell if isinstance(cell, str) else f"{cell:.15g}", na_action="ignore")


def as_levels(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Text in which spellings that differ only in letter case are one level."""
    text = as_text(values)
    spelling = {level.casefold(): level for level in sorted(text.dropna().unique(), reverse=True)}
    return text.map(lambda level: spelling[level.casefold()], na_action="ignore")


def _age(text: str) -> float:
    match = re.fullmatch(r"[<>=\s]*(\d+(\.\d+)?)\s*(\+|y|yrs?|years?)?", text)
    return float(match[1]) if match else np.nan


def _stage(text: str) -> float:
    match = re.fullmatch(r"(figo|ajcc|y?[pc])?[ _-]*(stage)?[ _-]*(iv|i{1,3}|[0-4]) ?([a-c]\d?|s)?", text)
    return _NUMERALS[match[3]] if match else np.nan


def _grade(text: str) -> float:
    match = re.fullmatch(r"(figo|who)?[ _-]*(grade|g)?[ _-]*(iv|i{1,3}|[1-4])", text)
    named = {"low": 1.0, "intermediate": 2.0, "high": 3.0}
    return _NUMERALS[match[3]] if match else named.get(text.removesuffix("grade").strip(" -_"), np.nan)


_READERS: dict[str, tuple[tuple[str, ...], Callable[[str], object]]] = {
    "age": (_AGE, _age),
    "sex": (("sex", "gender", "sexatbirth"), lambda text: _SEXES.get(text, text if text.isdigit() else np.nan)),
    "stage": (_STAGE, _stage),
    "grade": (_GRADE, _grade),
}


def is_standard(column: str) -> bool:
    return any(plain_name(column) in names for names, _ in _READERS.values())


def standard_columns(clinical: pd.DataFrame, variable: str) -> list[str]:
    return columns_named(clinical.columns, _READERS[variable][0])


def standard_variables(clinical: pd.DataFrame) -> pd.DataFrame:
    """Age in years, sex, stage (0 to 4) and grade (1 to 4), from the first usual column with a value."""
    table = pd.DataFrame(np.nan, index=clinical.index, columns=list(STANDARD), dtype=object)
    for variable, (names, read) in _READERS.items():
        for column in columns_named(clinical.columns, names):
            cells = as_text(clinical[column]).dropna()
            values = pd.Series([read(cell.casefold()) for cell in cells], index=cells.index, dtype=object)
            if variable == "age" and values.notna().any():
                typical = values.dropna().astype(float).median()
                values = values / (365.25 if typical > 1500 else 12 if typical > 125 else 1)
            table[variable] = table[variable].where(table[variable].notna(), values)
    return table.astype({"age": float, "stage": float, "grade": float})


def variable(clinical: pd.DataFrame, name: str, where: str) -> "pd.Series[Any]":
    """A standard variable, or any column, by the name that a user gave."""
    if name.casefold() in STANDARD:
        values = standard_variables(clinical)[name.casefold()]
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
