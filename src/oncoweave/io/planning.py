"""Which files an import will read: those given to flags, and those found in a download."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, Self

from oncoweave.cohort.account import Account
from oncoweave.cohort.layer import TITLES
from oncoweave.engine.paths import user_path
from oncoweave.errors import DiskFullError, OncoweaveError, OptionError, is_disk_full
from oncoweave.io.context import Context, Plan
from oncoweave.io.file_roles import FILE_ROLES
from oncoweave.io.options import ImportOptions
from oncoweave.io.sources.detect import clinical_sources, is_bundle, plan_source


@dataclass(frozen=True)
class Request:
    """What a user asked to have imported."""

    source: Any
    given: Plan
    antibody_map: Any
    platform: Path | None
    options: ImportOptions

    @classmethod
    def of(cls, source: Any, keywords: Mapping[str, Any]) -> Self:
        """`keywords` are those of `read`: its files and its options."""
        options = ImportOptions.parse({name: one for name, one in keywords.items() if name not in FILE_ROLES})
        files = {name: keywords[name] for name in FILE_ROLES if keywords.get(name) is not None}
        clinical = files.get("clinical", [])
        given = Plan(
            layers={layer: files[layer] for layer in TITLES if layer in files},
            normals={layer: files[f"normal_{layer}"] for layer in TITLES if f"normal_{layer}" in files},
            clinical=list(clinical) if isinstance(clinical, list | tuple) else [clinical],
            samples=files.get("samples"),
        )
        platform = user_path(files["platform"]) if files.get("platform") else None
        request = cls(source, given, files.get("antibody_map"), platform, options)
        if source is None and not request.names_files:
            raise OptionError("There is nothing to import. Give a study's folder, or --expression and --clinical.")
        return request

    @property
    def names_files(self) -> bool:
        return bool(self.given.layers or self.given.normals or self.given.clinical)

    def plan(self, context: Context) -> Plan:
        """What the user named wins over what the download holds, and their clinical tables come first."""
        given = self.given
        found = Plan() if self.source is None else plan_source(self.source, context)
        clinical = [table for one in given.clinical for table in clinical_sources(one, context)]
        samples = found.samples if given.samples is None else given.samples
        # A download given as one layer still says who its samples are.
        for layer, one in given.layers.items():
            if is_bundle(one):
                bundle = plan_source(one, replace(context, account=Account()), layer)
                samples = bundle.samples if samples is None else samples
        normals = {layer: one for layer, one in found.normals.items() if layer not in given.layers} | given.normals
        preferred = len(clinical) if found.clinical else 0
        return Plan(
            found.layers | given.layers, normals, clinical + found.clinical, samples, preferred_clinical=preferred
        )

    @contextmanager
    def context(self, *, preview: bool = False) -> Iterator[Context]:
        """What the readers share, with a folder for unpacking that is removed afterwards."""
        given = self.given
        named = (*given.layers.values(), *given.normals.values(), *given.clinical, given.samples)
        paths = [one for one in (*named, self.antibody_map, self.platform) if isinstance(one, str | Path)]
        with _room_for_scratch(), TemporaryDirectory() as scratch, ExitStack() as open_files:
            context = Context(self.options, Path(scratch), open_files, platform=self.platform, preview=preview)
            context.flagged = {user_path(path).resolve() for path in paths}
            try:
                yield context
            except OncoweaveError as error:
                error.args = (context.as_given(str(error)),)
                raise


@contextmanager
def _room_for_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not is_disk_full(error):
            raise
        raise DiskFullError(
            f"There is no room for temporary files in {gettempdir()}. Make room, or set TMPDIR to a larger disk."
        ) from error
