"""Opening a user's file as text."""

import csv
import gzip
import hashlib
import io
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from oncoweave.engine.memory_check import check_memory
from oncoweave.errors import InputError, is_disk_full
from oncoweave.io import limits

# What Excel saves, the strictest first, each with the codec that also drops its byte-order mark.
_CODECS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
_BYTES_JUDGED = 2**23
_PADDING = ' \t,;"\n'


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong in reading `path` into one plain message."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is cut short, or is not gzip as its name says. Download it again.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not text in one encoding: UTF-8, UTF-16 or Windows-1252. Save it as xlsx, or as CSV or TSV "
            "with the UTF-8 encoding."
        ) from error
    except csv.Error as error:
        raise InputError(f"{path} has a cell too long to be one, or a quote mark that is not closed.") from error
    except OSError as error:
        if is_disk_full(error):
            raise
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def refuse_impostor(path: Path) -> None:
    """What a failed download leaves in a file's place."""
    with path.open("rb") as file:
        start = file.read(200).lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    if start.startswith(b"version https://git-lfs"):
        raise InputError(
            f"{path} is a Git LFS pointer, not the data. Run `git lfs pull`, or download the study's archive."
        )
    if start.startswith((b"<!doctype html", b"<html", b"<?xml", b"<error>", b'{"message"', b'{"error"')):
        raise InputError(f"{path} is a saved error page, not the data. Download it again.")


def _bounded_lines(file: io.TextIOWrapper, path: Path) -> Iterator[str]:
    characters = 0
    # An empty row after every full one is only a way of saving, so each full one earns another.
    spare_empty_lines = limits.EMPTY_LINES
    while line := file.readline(limits.LINE_CHARACTERS):
        characters += len(line)
        is_empty = line.lstrip(_PADDING)[:1] in ("", "#")
        spare_empty_lines += -1 if is_empty else 1
        if len(line) == limits.LINE_CHARACTERS:
            raise InputError(f"{path} has a line past the limit of {len(line):,} characters. It is not a table.")
        if characters > limits.UNPACKED_BYTES:
            raise InputError(f"{path} is past the limit of {limits.UNPACKED_BYTES // 10**9} GB unpacked.")
        if spare_empty_lines < 0:
            raise InputError(f"{path} is past the limit of {limits.EMPTY_LINES:,} empty lines. Remove them.")
        check_memory()
        yield line


def _open_bytes(path: Path) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


@lru_cache(maxsize=64)
def _encoding(path: Path, _size: int, _changed: int) -> str:
    with _open_bytes(path) as file:
        start = file.read(_BYTES_JUDGED)
    if start.isascii() and b"\0" not in start:
        return _CODECS["utf_8"]

    import charset_normalizer

    if len(start) == _BYTES_JUDGED:
        # The cut may have fallen inside a character.
        start = start.rstrip(bytes(range(128, 256)))
    # With no bound on how odd the text may be, every encoding that decodes it is a match.
    matches = charset_normalizer.from_bytes(start, cp_isolation=list(_CODECS), threshold=math.inf)
    if not matches:
        raise UnicodeError
    return _CODECS[min((match.encoding for match in matches), key=list(_CODECS).index)]


@contextmanager
def open_text(path: Path) -> Iterator[Iterator[str]]:
    """The file's lines."""
    with reading(path):
        refuse_impostor(path)
        status = path.stat()
        encoding = _encoding(path, status.st_size, status.st_mtime_ns)
        with _open_bytes(path) as file:
            yield _bounded_lines(io.TextIOWrapper(file, encoding=encoding), path)


def file_checksum(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
