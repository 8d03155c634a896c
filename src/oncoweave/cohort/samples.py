"""Kinds of sample, and the rule that picks one tumour for each patient."""

import re
from typing import Literal

import pandas as pd

Kind = Literal["primary", "metastasis", "recurrence", "normal", "other"]

TUMOURS: tuple[Kind, ...] = ("primary", "metastasis", "recurrence")
KINDS: tuple[Kind, ...] = (*TUMOURS, "normal", "other")

_CODES: dict[Kind, tuple[int, ...]] = {
    "primary": (1, 3, 5, 9),
    "metastasis": (6, 7),
    "recurrence": (2, 4, 40),
    "normal": tuple(range(10, 20)),
}
# In order: "tumor adjacent normal" is a normal, "recurrent tumor" a recurrence.
_WORDS: tuple[tuple[Kind, str], ...] = (
    ("other", r"cell ?line|xenograft|organoid|control analyte"),
    (
        "normal",
        r"\bnormal|adjacent|healthy|benign|\b(non?|para|peri) ?(tumou?r|cancer|malignant|neoplas)"
        r"|(tumou?r|cancer) free|^(nat|nt|nb|n|control|ctrl)$",
    ),
    ("primary", r"non ?(metasta|recurr)"),
    ("recurrence", r"recurr|relapse|^tr$"),
    ("metastasis", r"metasta|^(mets?|tm)$"),
    ("primary", r"tumou?r|primary|cancer|carcinoma|malignant|neoplas|^(t|tp|tb|case)$"),
)


def kind_of_code(code: str) -> Kind:
    return next((kind for kind, codes in _CODES.items() if int(code) in codes), "other")


def kind_of_word(word: str) -> Kind | None:
    plain = re.sub(r"[\W_]+", " ", word.casefold()).strip()
    if re.fullmatch(r"\d\d", plain):
        return kind_of_code(plain)
    return "other" if plain == "other" else next((kind for kind, words in _WORDS if re.search(words, plain)), None)


def by_preference(samples: pd.DataFrame) -> pd.DataFrame:
    """Samples from the most to the least representative: by kind, then by id."""
    return samples.sort_index().sort_values("kind", key=lambda kinds: kinds.map(KINDS.index), kind="stable")


def one_tumour_each(samples: pd.DataFrame) -> "pd.Series[str]":
    """Each patient's sample: the primary tumour, else a metastasis; ties go to the first id.

    A recurrence is sampled after follow-up starts, so it stands in only where most patients have no other.
    """
    best = by_preference(samples[samples["kind"].isin(TUMOURS)]).drop_duplicates("patient")
    recurrent = best["kind"] == "recurrence"
    if 2 * recurrent.sum() <= len(best):
        best = best[~recurrent]
    return pd.Series(best.index, index=pd.Index(best["patient"]), name="sample").sort_index()
