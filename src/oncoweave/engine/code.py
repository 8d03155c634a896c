"""Which code is running. Two installs from git can share a version number."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_checksum() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
