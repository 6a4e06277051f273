"""The type that csrc/python/gate.c defines: a lock, and a short cut for ordinary transactions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .binding import native


class Gate(native.Gate):  # type: ignore[misc]
    """For the short cut, a subclass gives `_copy` (a transaction as a list), `_plain_time`, and
    `_split` (a time, its items and any group as a tuple)."""

    if TYPE_CHECKING:

        def is_mine(self) -> bool:
            """Whether this thread holds the lock."""

        def acquire(self) -> None: ...

        def __exit__(self, *exception: object) -> None:
            """Releases the lock, if this thread holds it."""

        def open(self, vocabulary: Any, grouped: bool, kind: int, scale: int, *zone: int) -> None:
            """Opens the short cut until the lock is next acquired: the last thing to do inside.

            `zone` is a Steady, whose offset overrules the times' own.
            """

        def is_open(self) -> bool: ...

        def add(self, items: Any, time: Any, group: Any, /) -> tuple[Any, ...] | None:
            """Takes the short cut, or hands back the items, the time and any group."""

        def pour(self, source: Iterator[Any], timed: bool, /) -> tuple[Any, ...] | None:
            """Adds until the source ends, or until one has to be handed back."""

        def renew(self) -> bool:
            """Makes a new lock after a fork, and tells whether the old one was held."""
