"""What a user can say about the files being imported."""

from typing import Literal, Self

from pydantic import model_validator

from oncoweave.engine.options import Options
from oncoweave.vocabulary import AbundanceScale, Build, CopyNumberScale, MethylationScale, TimeUnit


class ImportOptions(Options):
    name: str | None = None
    """The cohort's name in reports. By default, the name of its folder."""
    expression_scale: AbundanceScale | None = None
    """The scale of the expression values. By default it is inferred."""
    methylation_scale: MethylationScale | None = None
    """The scale of the methylation values."""
    copy_number_scale: CopyNumberScale | None = None
    """The scale of the copy-number values."""
    mirna_scale: AbundanceScale | None = None
    """The scale of the miRNA values."""
    protein_scale: AbundanceScale | None = None
    """The scale of the protein values."""
    genome_build: Build | None = None
    """The build of segments or genotypes. By default their positions or the file's name must tell."""
    profile: tuple[str, ...] = ()
    """The stable_id of a cBioPortal profile to use for its layer. May be repeated."""
    samples_in: Literal["columns", "rows"] | None = None
    """Where the matrices have their samples. By default each file's names decide."""
    protein_ids: Literal["genes", "antibodies"] | None = None
    """What the protein table's names are. Antibody names are never read as gene symbols."""
    patient_column: str | None = None
    """The clinical or sample-sheet column of patient ids, if it does not have a usual name."""
    sample_type_column: str | None = None
    """The column that tells tumours from normals, if it does not have a usual name."""
    time: str | None = None
    """The clinical column of follow-up times, if it does not have a usual name. Needs --status."""
    status: str | None = None
    """The clinical column that says who had the event. Needs --time."""
    endpoint: str = "OS"
    """The name of the endpoint that --time and --status give."""
    time_unit: TimeUnit | None = None
    """The unit of follow-up times whose column does not name one."""
    event_value: tuple[str, ...] = ()
    """A status word or code that means the event happened. May be repeated."""
    censored_value: tuple[str, ...] = ()
    """A status word or code that means it had not. May be repeated."""

    @model_validator(mode="after")
    def _check_endpoint(self) -> Self:
        if (self.time is None) != (self.status is None):
            raise ValueError("Give --time and --status together.")
        if {value.casefold() for value in self.event_value} & {value.casefold() for value in self.censored_value}:
            raise ValueError("One value cannot be both --event-value and --censored-value.")
        return self
