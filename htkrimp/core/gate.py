"""The type that csrc/python/gate.c defines: a lock, and a short cut for ordinary transactions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .binding import native

Guarded = TypeVar("Guarded")


class Gate(native.Gate, Generic[Guarded]):  # type: ignore[misc]
    """A subclass gives `_admit`, whose result `with` hands out, and for the short cut `_copy` (a
    transaction as a list), `_plain_time` and `_split` (a time and its items as a tuple)."""

    if TYPE_CHECKING:

        def __enter__(self) -> Guarded: ...

        def __exit__(self, *exception: object) -> None: ...

        def open(self, vocabulary: tuple[Any, ...], kind: int, scale: int, *zone: int) -> None:
            """Opens the short cut until the lock is next entered: the last thing to do inside.

            `zone` is an offset that overrules the times' own, and the time until which it holds.
            """

        def is_open(self) -> bool: ...

        def add(self, items: Any, time: Any, /) -> tuple[Any, Any] | None:
            """Takes the short cut, or hands back the items and the time."""

        def pour(self, source: Iterator[Any], timed: bool, /) -> tuple[Any, Any] | None:
            """Adds until the source ends, or until one has to be handed back."""

        def renew(self) -> bool:
            """Makes a new lock after a fork, and tells whether the old one was held."""
