"""Text for a terminal."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(*lines: str, to: TextIO | None = None) -> None:
    """Write to stderr by default. Control characters in users' text would drive the terminal."""
    for line in lines:
        (to or sys.stderr).write(_CONTROL.sub("?", line) + "\n")


def _aligned(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [isinstance(cell, int) for cell in rows[-1]]
    for row in cells:
        padded = (
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        )
        yield "  ".join(padded).rstrip()


def table_lines(table: Any) -> list[str]:
    """A DataFrame, for a person."""
    cells = [
        ["" if cell != cell else f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in table.to_numpy(dtype=object)
    ]
    return list(_aligned([list(table.columns), *cells]))


def cohort_lines(described: dict[str, Any]) -> list[str]:
    """What `Cohort.describe` says, for a person."""
    layers, endpoints = described["layers"], described["endpoints"]
    lines = [
        f"{described['name']}: {described['patients']:,} patients, {len(described['clinical_columns'])} clinical"
        " columns"
    ]
    if layers:
        rows = [
            [name, one["features"], one["tumours"], one["normals"], f"{one['scale']} ({one['scale_reason']})"]
            for name, one in layers.items()
        ]
        lines += ["", *_aligned([["Layer", "Features", "Tumours", "Normals", "Scale"], *rows])]
    if len(layers) > 1:
        rows = [[name, *one["shared_patients"].values()] for name, one in layers.items()]
        lines += ["", *_aligned([["Patients in both", *layers], *rows])]
    rows = [
        [name, one["patients"], one["events"], one["unit"] or "not stated", ", ".join(one["columns"])]
        for name, one in endpoints.items()
    ]
    lines += (
        ["", *_aligned([["Endpoint", "Patients", "Events", "Unit", "From"], *rows])]
        if rows
        else ["", "No survival endpoint was found. If there is one, name its columns with --time and --status."]
    )
    if described["left_out"]:
        lines += ["", "Left out:"]
        for entry in described["left_out"]:
            examples = f" ({entry['examples']})" if entry["examples"] else ""
            lines.append(f"  {entry['what']}: {entry['count']:,} {entry['reason']}{examples}")
    return lines + (["", "Notes:", *(f"  {note}" for note in described["notes"])] if described["notes"] else [])
