"""Pages as one self-contained HTML file that makes no request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import jinja2
import vl_convert
from markupsafe import Markup

from oncoweave.report.page import Page
from oncoweave.version import VERSION

SIGNATURE = b'<meta name="generator" content="Oncoweave'

_ASSETS = Path(__file__).parent / "assets"
_ROWS_FOR_ONE_CANCER = 300


@dataclass(frozen=True)
class Chapter:
    """One run: its page, and those of its cancer types by folder."""

    folder: str
    page: Page
    cancers: Mapping[str, Page] = field(default_factory=dict)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["thousands"] = "{:,}".format
    vega = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;").replace("</script", r"<\/script")
    return environment.get_template("report.html", globals={"vega": Markup(vega), "version": VERSION})


def render_report(chapters: Sequence[Chapter], *, saved: bool = True) -> str:
    """`saved` adds links to the tables and figures that lie beside the report."""
    return _template().render(chapters=chapters, saved=saved, cancer_rows=_ROWS_FOR_ONE_CANCER)
