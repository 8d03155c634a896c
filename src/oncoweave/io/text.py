"""Opening a user's file as text."""

import csv
import gzip
import hashlib
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oncoweave.errors import InputError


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
            f"{path} is not UTF-8 text. Save it as xlsx, or as CSV or TSV with the UTF-8 encoding."
        ) from error
    except csv.Error as error:
        raise InputError(f"{path} has a quote mark that is not closed ({error}). Remove or double it.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    with reading(path), gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        yield io.TextIOWrapper(file, encoding="utf-8-sig")


def file_checksum(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
