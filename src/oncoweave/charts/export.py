"""Charts as files, drawn without a browser."""

import re

import vl_convert

from oncoweave.charts.base import Spec
from oncoweave.vocabulary import FigureFormat

_GRADIENT = re.compile(r"""(<[^>]*?(?: id="|="url\(#)gradient_)(\d+)""")


def _numbered_afresh(svg: str) -> str:
    """Vega counts gradients over all that a process has drawn, so a figure's bytes would depend on the others."""
    numbers: dict[str, int] = {}
    return (
        _GRADIENT.sub(lambda found: f"{found[1]}{numbers.setdefault(found[2], len(numbers))}", svg)
        if "gradient_" in svg
        else svg
    )


def export(spec: Spec, formats: set[FigureFormat]) -> dict[FigureFormat, bytes]:
    """SVG always, and the other `formats` from it."""
    svg = _numbered_afresh(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
    files: dict[FigureFormat, bytes] = {"svg": svg.encode()}
    if "pdf" in formats:
        files["pdf"] = vl_convert.svg_to_pdf(svg)
    if "png" in formats:
        files["png"] = vl_convert.svg_to_png(svg, scale=3)
    return files
