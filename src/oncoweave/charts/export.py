"""Charts as files, drawn without a browser."""

import vl_convert

from oncoweave.charts.base import Spec
from oncoweave.vocabulary import FigureFormat


def export(spec: Spec, formats: set[FigureFormat]) -> dict[FigureFormat, bytes]:
    """SVG always, and the other `formats` from it."""
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    files: dict[FigureFormat, bytes] = {"svg": svg.encode()}
    if "pdf" in formats:
        files["pdf"] = vl_convert.svg_to_pdf(svg)
    if "png" in formats:
        files["png"] = vl_convert.svg_to_png(svg, scale=3)
    return files
