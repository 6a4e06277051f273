"""Wraps the core's monitor, which knows labels as bytes and times as ticks."""

import os
from collections.abc import Iterator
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
    standing: int = 0
    pace: int = 0


def _raw_event(event: Any) -> RawEvent:
    label = ffi.unpack(event.label, event.size) if event.label else None
    times = event.time, event.offset, event.last_seen, event.period
    return RawEvent(bool(event.back), *times, label, event.standing, event.pace)


class Watcher(Handle):
    def __init__(self, budget: Budget, rules: dict[str, Any], hold: Hold) -> None:
        self.hold = hold
        self._events = ffi.new("htk_event **")
        self._undelivered: list[RawEvent] = []
        arguments = ffi.new("htk_watch_rules *", rules), hold.pointer, int.from_bytes(os.urandom(8))
        self._create("monitor", budget, budget.pointer, *arguments, needed=hold)

    def follow(self, rows: TimedRows | None = None) -> None:
        """Follows these rows, and those that the hold has ready."""
        if status := lib.htk_monitor_add(self.pointer, rows.pointer if rows else ffi.NULL):
            self._budget.check(status)

    def events(self) -> list[RawEvent]:
        """Returns the list of undelivered events, which whoever delivers them clears."""
        if count := lib.htk_monitor_take_events(self.pointer, self._events):
            self._undelivered += map(_raw_event, self._events[0][0:count])
        return self._undelivered

    def listing(self, only_silent: bool = False) -> Iterator[RawEvent]:
        entry, start = ffi.new("htk_event *"), 0
        while lib.htk_monitor_list(self.pointer, start, only_silent, entry):
            yield _raw_event(entry)
            start = entry.id + 1

    def forget(self, label: bytes, whole_group: bool) -> int:
        return int(lib.htk_monitor_forget(self.pointer, label + bytes(8), len(label), whole_group))

    def export(self) -> bytes:
        return exported(lib.htk_monitor_export, self)

    def restore(self, saved: bytes, is_old: bool) -> None:
        self._budget.check(lib.htk_monitor_import(self.pointer, *words_of(saved), is_old))
