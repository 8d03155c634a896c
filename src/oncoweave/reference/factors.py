"""The shipped list of transcription factors."""

import gzip

from oncoweave.reference.genes import TABLES


def transcription_factors() -> frozenset[str]:
    """The symbols under GO:0003700, DNA-binding transcription factor activity."""
    return frozenset(gzip.decompress((TABLES / "factors.txt.gz").read_bytes()).decode().split())
