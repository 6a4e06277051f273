"""The core's monitor, which knows labels as bytes and times as ticks."""

import os
from typing import Any, NamedTuple

from .binding import Budget, Handle, ffi, lib
from .ordering import Hold, TimedRows, exported, words_of


class RawEvent(NamedTuple):
    """See htk_event."""

    back: bool
    time: int
    offset: int
    last_seen: int
    period: int
    label: bytes | None


class Census(NamedTuple):
    """How many items a monitor watches, how many of these are silent, and why others are not."""

    watched: int = 0
    silent: int = 0
    too_new: int = 0
    unsteady: int = 0
    too_slow: int = 0


class Watcher(Handle):
    def __init__(self, budget: Budget, rules: dict[str, Any], hold: Hold) -> None:
        self.hold = hold
        self._events = ffi.new("htk_event **")
        arguments = ffi.new("htk_watch_rules *", rules), hold.pointer, int.from_bytes(os.urandom(8))
        self._create("monitor", budget, budget.pointer, *arguments, needed=hold)

    def follow(self, rows: TimedRows | None = None) -> None:
        """Follows these rows, and those that the hold has ready."""
        if status := lib.htk_monitor_add(self.pointer, rows.pointer if rows else ffi.NULL):
            self._budget.check(status)

    def events(self) -> list[RawEvent]:
        """Returns the events since the last `clear`."""
        count = lib.htk_monitor_events(self.pointer, self._events)
        return [
            RawEvent(
                bool(event.back),
                event.time,
                event.offset,
                event.last_seen,
                event.period,
                ffi.unpack(event.label, event.size) if event.label else None,
            )
            for event in (self._events[0][0:count] if count else ())
        ]

    def clear(self, kept: int = 0) -> None:
        lib.htk_monitor_keep_events(self.pointer, kept)

    def silent(self) -> list[RawEvent]:
        """Returns the events of the silences that still stand."""
        waiting = lib.htk_monitor_events(self.pointer, self._events)
        try:
            self._budget.check(lib.htk_monitor_list_silent(self.pointer))
            return self.events()[waiting:]
        finally:
            self.clear(waiting)

    def census(self) -> Census:
        counts = lib.htk_monitor_census(self.pointer)
        return Census(*(getattr(counts, name) for name in Census._fields))

    def forget(self, label: bytes, whole_group: bool) -> int:
        return int(lib.htk_monitor_forget(self.pointer, label + bytes(8), len(label), whole_group))

    def export(self) -> bytes:
        return exported(lib.htk_monitor_export, self)

    def restore(self, saved: bytes) -> None:
        self._budget.check(lib.htk_monitor_import(self.pointer, *words_of(saved)))
