"""TCGA barcodes: patient, sample type, and which of several aliquots to keep."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_PATTERN = re.compile(
    r"(?P<patient>TCGA-\w\w-\w{4})(-(?P<code>\d\d)[A-Z]?(-\d\d(?P<analyte>[A-Z])?(-(?P<plate>\w{4})(-\d\d)?)?)?)?"
)
_RNA_ANALYTES = "TRH"
_AMPLIFIED_DNA = ("G", "W", "X")


@dataclass(frozen=True)
class Barcode:
    text: str
    patient: str
    code: str
    analyte: str
    plate: str

    @property
    def sample(self) -> str:
        """The 15 characters that all layers of one specimen share; the patient if there is no more."""
        return f"{self.patient}-{self.code}" if self.code else self.patient


def parse_barcode(text: str) -> Barcode | None:
    """Any length, in either case, with dashes, dots or underscores. None for other ids."""
    canonical = text.upper().replace(".", "-").replace("_", "-")
    # cBioPortal names some normals by their tumour, with -11 added.
    canonical = re.sub(r"^(TCGA-..-....)-0\d-11$", r"\1-11", canonical)
    match = _PATTERN.fullmatch(canonical)
    if match is None:
        return None
    return Barcode(canonical, match["patient"], match["code"] or "", match["analyte"] or "", match["plate"] or "")


def preferred_aliquot(replicates: Sequence[Barcode]) -> Barcode:
    """Firehose's rule.

    RNA: H over R over T, then the later plate. DNA: D over amplified DNA, unless that has a later plate.
    Then the last in sort order.
    """
    rna = [barcode for barcode in replicates if barcode.analyte and barcode.analyte in _RNA_ANALYTES]
    if rna:
        return max(rna, key=lambda barcode: (_RNA_ANALYTES.index(barcode.analyte), barcode.plate, barcode.text))
    native = [barcode for barcode in replicates if barcode.analyte == "D"]
    latest = max((barcode.plate for barcode in native), default="")
    later = [barcode for barcode in replicates if barcode.analyte in _AMPLIFIED_DNA and barcode.plate > latest]
    return max(later or native or replicates, key=lambda barcode: barcode.text)
