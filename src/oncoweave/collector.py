"""Keeping Python's garbage collector from searching, again and again, what is there to stay."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_SELDOM = 1000

_is_own_process = False


def own_the_process() -> None:
    """Let what `loading_code` loads be left out of every search. Only the command line may decide that."""
    global _is_own_process
    _is_own_process = True


def is_own_process() -> bool:
    return _is_own_process


@contextmanager
def loading_code() -> Iterator[None]:
    """Pause the collector while libraries are imported. They make a few hundred thousand objects, and no garbage."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if _is_own_process:
            gc.freeze()
        elif not gc.get_freeze_count():
            # This counts the new objects as old without searching them. It would undo a caller's own freeze.
            gc.freeze()
            gc.unfreeze()
        gc.enable()


@contextmanager
def few_full_collections() -> Iterator[None]:
    """Search only the young objects, for work that builds large tables of names. Its passing garbage is still freed."""
    young, middle, old = gc.get_threshold()
    if old >= _SELDOM:
        yield
        return
    gc.set_threshold(young, middle, _SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)
