"""The six types of event, and how an event reads in words."""

import math
from typing import Literal

from oncoweave.vocabulary import LayerName

EventType = Literal[
    "mutation", "copy_number", "expression", "methylation", "functional_copy_number", "functional_methylation"
]

LAYERS: dict[EventType, tuple[LayerName, ...]] = {
    "mutation": ("mutations",),
    "copy_number": ("copy_number",),
    "expression": ("expression",),
    "methylation": ("methylation",),
    "functional_copy_number": ("copy_number", "expression"),
    "functional_methylation": ("methylation", "expression"),
}
"""The feature's own layer comes first. Ties between events go to the earlier type."""
TYPES = tuple(LAYERS)
CONTINUOUS: tuple[EventType, ...] = ("expression", "methylation")
NEED_NORMALS: dict[EventType, tuple[LayerName, ...]] = {
    "functional_copy_number": ("expression",),
    "functional_methylation": ("methylation", "expression"),
}


def type_title(kind: str) -> str:
    return kind.replace("_", " ")


def rule_text(kind: EventType, sign: int, partner: str, partner_sign: int, low: float, high: float) -> str:
    if kind in CONTINUOUS:
        if math.isfinite(low) and math.isfinite(high):
            return f"{kind} between {low:.4g} and {high:.4g}"
        return f"{kind} > {low:.4g}" if math.isfinite(low) else f"{kind} < {high:.4g}"
    if kind == "mutation":
        return "mutated"
    states = ("hypermethylated", "hypomethylated") if "methylation" in kind else ("amplified", "deleted")
    return states[sign < 0] + (f", with {partner} {'raised' if partner_sign > 0 else 'lowered'}" if partner else "")


def event_name(feature: str, gene: str, rule: str) -> str:
    return f"{feature if gene in ('', feature) else f'{gene} ({feature})'} {rule}"
