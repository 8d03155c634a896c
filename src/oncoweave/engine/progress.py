"""Progress bars, drawn on stderr when it is a terminal or a notebook."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return iter(items)
    return iter(track(items, escape(label), total=total, console=console, transient=True))
