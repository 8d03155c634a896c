"""Safe writing: beside, then rename, and never over what another program made."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oncoweave.engine.locks import beside, locked
from oncoweave.engine.swap import restore, swap
from oncoweave.engine.syncing import sync, sync_tree
from oncoweave.errors import DiskFullError, OutputError, StoreError, is_disk_full

MANIFEST = "oncoweave.json"
_OLD = "old"


class OtherInputsError(OutputError):
    """A folder holds Oncoweave's own output, made from other inputs or options."""

    problem = ""
    """The message without its remedy, for a caller that has another remedy."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors while writing `path` into refusals."""
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise DiskFullError(f"Cannot write {path}: {error.strerror}. Make room and run it again.") from error
        raise OutputError(f"Cannot write {path}: {error.strerror or error}. Choose another --out.") from error


@contextmanager
def _staging_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder beside `path`, for one command at a time. What a killed one left there is cleared."""
    staging = beside(path, "partial")

    def clear() -> None:
        restore(path, staging / _OLD)
        shutil.rmtree(staging, ignore_errors=True)

    with locked(path):
        clear()
        try:
            staging.mkdir()
            yield staging
        finally:
            clear()


def clear_leftovers(path: Path) -> None:
    """Clear what a command that was killed while writing `path` left beside it."""
    with writing(path), _staging_folder(path.resolve()):
        pass


def write_file(path: Path, content: bytes) -> None:
    with writing(path), _staging_folder(path) as staging:
        (staging / "new").write_bytes(content)
        _put_in_place(staging / "new", path)


def _put_in_place(new: Path, path: Path) -> None:
    """The content reaches the disk before the name does, and the name before the command goes on."""
    sync(new)
    new.replace(path)
    sync(path.parent)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a path for another library to write. It becomes `path`, which must not exist."""
    with writing(path):
        _require_free(path)
        with _staging_folder(path) as staging:
            partial = staging / f"new{path.suffix}"
            yield partial
            _require_free(path)
            _put_in_place(partial, path)


def _require_free(path: Path) -> None:
    if path.exists():
        raise OutputError(f"{path} exists. Choose another --out.")


def checksum_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error


def read_json(path: Path, parse: Callable[[bytes], Any] = json.loads) -> Any:
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise StoreError(f"{path} is damaged: it is not valid JSON. Make it again.") from error


def check_version(path: Path, found: object, newest: int) -> None:
    if not isinstance(found, int):
        raise StoreError(f"{path} is damaged: it has no format version. Make it again.")
    if found > newest:
        raise StoreError(
            f"{path} has format version {found}, and this Oncoweave reads up to {newest}. Upgrade Oncoweave."
        )


@dataclass(frozen=True)
class FolderFormat:
    """A kind of folder that Oncoweave owns. Its manifest lists its files and says what it was made from."""

    kind: str
    version: int
    remedy: str
    """What to do when the folder holds one made from other inputs."""
    sealed: tuple[str, ...] = ()
    """The endings of the files whose checksums the manifest keeps."""

    def manifest(self, folder: Path) -> dict[str, Any] | None:
        """Return the folder's manifest, or None if the folder is not of this kind."""
        if not os.path.isfile(folder / MANIFEST):  # noqa: PTH113  (pathlib's raises on a name too long)
            return None
        manifest = read_json(folder / MANIFEST)
        if not isinstance(manifest, dict) or manifest.get("format") != self.kind:
            return None
        check_version(folder, manifest.get("format_version"), self.version)
        if not isinstance(manifest.get("files"), list):
            raise StoreError(f"{folder / MANIFEST} is damaged: it lists no files. Make it again.")
        return manifest

    def check_target(self, folder: Path, fingerprint: str | None, *, replace: bool) -> None:
        """Refuse a place that may not be written. With no `fingerprint`, only its owner is checked."""
        with writing(folder):
            if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
                return
        manifest = self.manifest(folder)
        if manifest is None:
            raise OutputError(f"{folder} exists and is not an Oncoweave {self.kind}. Choose another --out.")
        if not replace and fingerprint not in (None, manifest.get("fingerprint")):
            problem = f"{folder} holds a {self.kind} made from other inputs or options."
            error = OtherInputsError(f"{problem} {self.remedy}")
            error.problem = problem
            raise error

    @contextmanager
    def write(
        self,
        folder: Path,
        fingerprint: str | Callable[[], str],
        *,
        replace: bool,
        before_swap: Callable[[], None] = lambda: None,
    ) -> Iterator[Path]:
        """Yield an empty folder to fill. It takes the place of `folder` only if all goes well.

        A `fingerprint` that is known only once the folder is filled is given as a function.
        """
        self.check_target(folder, None if callable(fingerprint) else fingerprint, replace=replace)
        target = folder.resolve()
        with writing(folder), _staging_folder(target) as staging:
            staged = staging / "new"
            staged.mkdir()
            yield staged
            fingerprint = fingerprint() if callable(fingerprint) else fingerprint
            files = _files(staged)
            manifest = {"format": self.kind, "format_version": self.version, "fingerprint": fingerprint, "files": files}
            if self.sealed:
                manifest["sha256"] = {name: checksum_of(staged / name) for name in files if name.endswith(self.sealed)}
            (staged / MANIFEST).write_text(json.dumps(manifest, indent=1))
            self.check_target(folder, fingerprint, replace=replace)
            self._keep_users_files(target, staged)
            sync_tree(staged)
            before_swap()
            swap(staged, target, staging / _OLD)
            sync(target.parent)

    @contextmanager
    def extend(self, folder: Path) -> Iterator[Path]:
        """Yield an empty folder, whose files are then added to `folder`. Meanwhile no command can replace it."""
        target = folder.resolve()
        with writing(folder), _staging_folder(target) as staging:
            manifest = self.manifest(target)
            if manifest is None:
                raise StoreError(f"{folder} is not an Oncoweave {self.kind}.")
            staged = staging / "new"
            staged.mkdir()
            yield staged
            added = _files(staged)
            if not added:
                return
            sync_tree(staged)
            # They are listed first, so that after a kill none of them is taken for the user's.
            manifest["files"] = sorted({*manifest["files"], *added})
            (staging / MANIFEST).write_text(json.dumps(manifest, indent=1))
            _put_in_place(staging / MANIFEST, target / MANIFEST)
            for name in added:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                (staged / name).replace(target / name)

    def is_intact(self, folder: Path) -> bool:
        """Say whether the manifest keeps checksums, and each of those files is as it was written."""
        checksums = (self.manifest(folder) or {}).get("sha256")
        if not isinstance(checksums, dict):
            return False
        return all((folder / name).is_file() and checksum_of(folder / name) == kept for name, kept in checksums.items())

    def _keep_users_files(self, old: Path, new: Path) -> None:
        """Copy to the new folder whatever the user has added to the old one."""
        manifest = self.manifest(old)
        if manifest is None:
            return
        for name in sorted(set(_files(old)) - {MANIFEST, *manifest["files"]}):
            if (new / name).exists():
                raise OutputError(f"{old / name} was not made by Oncoweave and is in the way. Move it.")
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(old / name, new / name, follow_symlinks=False)


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)
