"""Tables, JSON and names as they are written to disk."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula; the apostrophe keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_START) and len(cell) > 1 else cell


def table_bytes(table: pd.DataFrame, separator: str = "\t") -> bytes:
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].astype(object).map(_as_text)
    text = safe.rename(columns=_as_text).to_csv(
        sep=separator, index=False, na_rep="NA", float_format="%.10g", lineterminator="\n"
    )
    return text.encode()


def plain(value: Any) -> Any:
    """JSON's own types, with null for what is not finite."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def json_bytes(value: Any) -> bytes:
    return (json.dumps(plain(value), indent=1, ensure_ascii=False) + "\n").encode()


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """A file name for each of a user's names, distinct even where the file system ignores case."""
    chosen: dict[str, str] = {}
    for name in sorted(names):
        safe = stem = re.sub(r"[^\w.-]+", "_", name).strip("._-")[:60] or "unnamed"
        copies = 1
        while safe.casefold() in map(str.casefold, chosen.values()):
            copies += 1
            safe = f"{stem}-{copies}"
        chosen[name] = safe
    return chosen
