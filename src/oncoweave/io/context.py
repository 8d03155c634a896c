"""What the readers of one import share."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oncoweave.cohort.account import Account
from oncoweave.engine.paths import user_path
from oncoweave.io.matrices.raw import RawMatrix
from oncoweave.io.options import ImportOptions
from oncoweave.io.tables.opening import open_table
from oncoweave.io.tables.table import Table
from oncoweave.vocabulary import LayerName


@dataclass
class Context:
    options: ImportOptions
    scratch: Path
    """Where archives are unpacked. It is gone once the cohort is made."""
    open_files: ExitStack = field(default_factory=ExitStack)
    """What is closed once the cohort is made."""
    account: Account = field(default_factory=Account)
    platform: Path | None = None
    """A table that gives each probe's gene, or each bead's probe."""
    known_samples: set[str] = field(default_factory=set)
    files: dict[Path, None] = field(default_factory=dict)
    """The user's files that were read, in order."""
    unpacked: dict[Path, Path] = field(default_factory=dict)
    patterns_met: set[str] = field(default_factory=set)
    """Those of --keep-column and --drop-column that some column has matched."""
    flagged: set[Path] = field(default_factory=set)
    """The files that the user gave to flags, resolved. They need no mention if they lie beside a download."""
    preview: bool = False
    """Set for a dry run, which looks only at the start of each large file."""
    shortened: dict[Path, int] = field(default_factory=dict)
    """In a preview, the true size of each archive member of which only the start was unpacked."""

    def use(self, path: Path) -> Path:
        if not path.is_relative_to(self.scratch):
            self.files[path] = None
        return path

    def as_given(self, text: str) -> str:
        """Text in which a file is named by its archive, and not by where it was unpacked."""
        for archive, folder in reversed(self.unpacked.items()):
            text = text.replace(str(folder), str(archive))
        return text

    def table(self, source: Any, role: str) -> Table:
        table = open_table(self.use(user_path(source)) if isinstance(source, str | Path) else source, role)
        if table.remark:
            self.account.note(table.remark)
        return table


@dataclass(frozen=True)
class Pending:
    """A layer that is read only if it is used, from files that need more than `load_matrix`."""

    files: Sequence[Path]
    """What a dry run looks at."""
    load: Callable[[Context], RawMatrix]
    samples: Sequence[str] = ()
    """Each file's sample, if an index names it."""
    question: str | None = None
    """Why `load` will refuse, if that is known already."""


@dataclass
class Plan:
    """A download's files by role. Each is a path, a DataFrame, or for a layer a `Pending`."""

    layers: dict[LayerName, Any] = field(default_factory=dict)
    normals: dict[LayerName, Any] = field(default_factory=dict)
    clinical: list[Any] = field(default_factory=list)
    samples: Any = None
    beside: list[Path] = field(default_factory=list)
    """Files in a portal's download that are not the portal's. `plan_source` joins them or lists them."""
    preferred_clinical: int = 0
    """How many of the first clinical tables the user gave beside a study, to stand in place of its own."""
