"""Where a result came from."""

import hashlib
import json
import platform
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from oncoweave.cohort.cohort import Cohort
from oncoweave.engine.options import AnalysisOptions, Options, Style
from oncoweave.engine.output import MANIFEST, read_json
from oncoweave.errors import StoreError
from oncoweave.io.tables.text import file_checksum
from oncoweave.version import VERSION

IN_MEMORY = "oncoweave-in-memory-"
"""The start of the name of a temporary folder, which holds the cohorts and tables that Python gave to options."""
_version_of = cache(version)
_LIBRARIES = ("numpy", "scipy", "pandas", "numba")


def _checksum(path: Path) -> str:
    """Return the checksum of a file, or the fingerprint of a cohort store or of a run's folder."""
    if path.is_dir():
        if not (path / MANIFEST).is_file():
            raise StoreError(
                f"{path} is not a folder that Oncoweave made. Give a file, or what `oncoweave import` wrote."
            )
        return str(read_json(path / MANIFEST).get("fingerprint"))
    return file_checksum(path)


def _without_temporary_paths(value: Any) -> Any:
    """Put a placeholder for the file of anything that was given in memory, since that file does not last."""
    if isinstance(value, list):
        return [_without_temporary_paths(item) for item in value]
    if isinstance(value, str) and IN_MEMORY in value:
        return "TABLE" if value.endswith(".tsv") else "COHORT"
    return value


def _paths_in(options: Options) -> dict[str, tuple[Path, ...]]:
    """Return the paths given to each option that names files."""
    paths = {}
    for name, value in options:
        values = value if isinstance(value, tuple) else (value,)
        if values and isinstance(values[0], Path):
            paths[name] = values
    return paths


@dataclass(frozen=True)
class Provenance:
    """The command, options, inputs and versions that made a result."""

    command: tuple[str, ...]
    options: dict[str, Any]
    inputs: list[dict[str, Any]]
    versions: dict[str, str]
    fingerprint: str
    """Equal for two runs only if their data and options are."""
    style: Style
    """How the figures look, which is no part of the fingerprint."""

    @classmethod
    def of(cls, words: Sequence[str], cohorts: Sequence[Cohort], options: Options, extra: str = "") -> Self:
        """Record a run. `words` name the command, and `extra` is any other input, such as a model."""
        inputs = [{"cohort": one.name, "sha256": one.checksum, "files": list(one.sources)} for one in cohorts]
        checksums = {}
        for name, paths in _paths_in(options).items():
            checksums[name] = [_checksum(path) for path in paths]
            for path, checksum in zip(paths, checksums[name], strict=True):
                inputs.append({"file": path.name, "sha256": checksum})

        # A file counts by its content, so moving it does not make another run.
        settings = options.model_dump(mode="json", exclude=AnalysisOptions.INCIDENTAL)
        identity = [words[0], settings | checksums, sorted(cohort.checksum for cohort in cohorts), extra]
        return cls(
            command=(
                "oncoweave",
                *words,
                *(str(cohort.path or "COHORT") for cohort in cohorts),
                *_without_temporary_paths(options.flags()),
            ),
            options={name: _without_temporary_paths(value) for name, value in settings.items()},
            inputs=inputs,
            versions={"oncoweave": VERSION, "python": platform.python_version()}
            | {library: _version_of(library) for library in _LIBRARIES},
            fingerprint=hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest(),
            style=Style.parse(options.model_dump(include=set(Style.model_fields))),
        )

    def command_line(self, *more: str) -> str:
        """Return the command that repeats the run, with any further words, quoted for a shell."""
        return shlex.join([*self.command, *more])

    def to_json(self, *more: str) -> dict[str, Any]:
        """Return the content of `provenance.json`."""
        style = self.style.model_dump(mode="json", exclude_defaults=True)
        return vars(self) | {"command": self.command_line(*more), "seed": self.options.get("seed"), "style": style}
