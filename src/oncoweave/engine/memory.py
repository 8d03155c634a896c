"""The bound on a command's memory: what the machine has, what is spoken for, and what is refused."""

import ctypes
import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Self

from oncoweave.errors import TooLittleMemoryError

LEAST_BOUND = 10**9
LIBRARY_BYTES = 450 * 10**6
"""Python with the libraries and compiled kernels that an analysis loads."""
THREAD_BYTES = 100 * 10**6
"""What a thread may hold while it works on one block."""
_LEAST_SHARE = 400 * 10**6
_DEFAULT_SHARE = 0.8
_CONTROL_GROUPS = Path("/sys/fs/cgroup")
_OWN_CONTROL_GROUPS = Path("/proc/self/cgroup")


@cache
def default_bound() -> int:
    """Return most of the machine's memory, or of what a container or a cluster's job is allowed."""
    allowed = min([_installed(), *control_group_limits(_OWN_CONTROL_GROUPS, _CONTROL_GROUPS)])
    return max(int(_DEFAULT_SHARE * allowed), LEAST_BOUND)


def _installed() -> int:
    if sys.platform == "win32":
        kilobytes = ctypes.c_ulonglong()
        ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        # Some virtual machines do not say.
        return 1024 * kilobytes.value or 8 * 10**9
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def control_group_limits(memberships: Path, root: Path) -> Iterator[int]:
    """Yield the limit of this process's control group on Linux, and of each group that contains it."""
    try:
        lines = memberships.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        # Version 1 has a tree for each controller, and version 2 one tree for all.
        tree, name = (root / "memory", "memory.limit_in_bytes") if controllers else (root, "memory.max")
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            # A group without a limit has no such file, or says "max".
            with suppress(OSError, ValueError):
                yield int((tree / folder / name).read_text())


@dataclass(frozen=True)
class Budget:
    """The bound, and how much of it is spoken for.

    It is reckoned from sizes and not measured, so the same command always takes the same course.
    """

    bound: int = field(default_factory=default_bound)
    held: int = LIBRARY_BYTES
    shared: int = LIBRARY_BYTES
    """The part of `held` that serves all cancers at once."""
    is_given: bool = False
    """Whether the user set the bound. Only then is a command stopped for passing it."""

    @property
    def free(self) -> int:
        return max(self.bound - self.held, 0)

    @property
    def most_shares(self) -> int:
        """How many cancers can be worked on at once. What is spoken for, and not shared, is needed again for each."""
        return (self.bound - self.shared) // (self.held - self.shared + _LEAST_SHARE)

    def share(self, shares: int) -> Self:
        """Return the budget of each of so many cancers."""
        others = (self.bound - self.shared) * (shares - 1) // shares
        return replace(self, held=self.held + others, shared=self.shared + others)

    def holding(self, size: float, what: str, shared: float = 0, instead: str = "") -> Self:
        """Return the budget with `size` more bytes spoken for. Refuse if that leaves no room for one thread."""
        needed = self.held + int(size) + THREAD_BYTES
        if needed > self.bound:
            figure = f"{math.ceil(needed / 10**8) / 10:g}GB"
            raise TooLittleMemoryError(
                f"This needs {figure} of memory for {what}, and may use {self.bound / 10**9:.3g}GB. "
                f"Give --memory {figure} on a machine that has it{', or ' if instead else ''}{instead}."
            )
        return replace(self, held=self.held + int(size), shared=self.shared + int(shared))


def release_memory() -> None:
    """Give freed memory back to the system. The C library would keep it, and it would count towards the next peak."""
    if sys.platform == "linux":
        # Only the GNU C library has this function.
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
