"""The options of `fetch`."""

from typing import Literal

from pydantic import Field

from oncoweave.engine.options import Options

Portal = Literal["cbioportal", "xena", "gdc"]
Fetched = Literal["expression", "methylation", "copy_number", "mutations", "mirna", "protein"]


class FetchOptions(Options):
    layers: tuple[Fetched, ...] = ("expression", "copy_number", "mutations", "mirna", "protein")
    """For Xena and GDC, the layers to download. May be repeated. Methylation is large, so it must be asked for."""
    hub: Literal["tcga", "gdc", "toil", "pancanatlas"] = "tcga"
    """The Xena hub."""
    dataset: tuple[str, ...] = ()
    """Xena data sets to download, in place of the usual ones. May be repeated."""
    address: str | None = None
    """The service's base address, in place of the usual one."""
    retries: int = Field(5, ge=0, le=20)
    """How often a failed request is tried again."""
