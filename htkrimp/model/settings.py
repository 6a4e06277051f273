"""A miner's settings, checked."""

import os
from collections.abc import Sequence
from datetime import timedelta, tzinfo
from typing import Any, NamedTuple

from ..util.machine import default_memory_limit, usable_cores
from .clock import Clock, Steps, Time, plain_time
from .engines import Engine, engine_for
from .errors import OptionError
from .parameters import SECOND, Amount, Share, format_size, parse_amount, parse_count, parse_size
from .zones import LocalTime, Shift

LEAST_MEMORY_LIMIT = 2 * 10**6
MOST_THREADS = 1024
MONDAY = -3  # in days from 1 January 1970


class Settings(NamedTuple):
    """The settings that decide the answers. A checkpoint holds them."""

    max_gap: Amount | None
    window: Amount | None
    every: Amount | None
    start: Time | None
    history: bool
    timezone: tzinfo | None = None
    epoch_buckets: bool = False
    """Steps are plain multiples, with UTC days and weeks from Thursday, as in format 1."""

    @classmethod
    def parse(cls, max_gap: Any, window: Any, every: Any, start: Any, history: Any) -> "Settings":
        return cls(
            parse_amount(max_gap, "max_gap"),
            parse_amount(window, "window", shares=False),
            parse_amount(every, "every", shares=False),
            None if start is None else plain_time(start, "start"),
            bool(history),
        )

    @property
    def absolute_gap(self) -> Amount | None:
        return None if isinstance(self.max_gap, Share) else self.max_gap

    @property
    def in_seconds(self) -> bool:
        """Whether a duration or a zone among the settings says that numeric times are seconds."""
        return any(isinstance(setting, timedelta | tzinfo) for setting in self)

    def steps(self, clock: Clock, step: Amount, name: str) -> Steps:
        """Those of a day or more follow the local calendar, if the times tell days."""
        length = clock.gap_ticks(step, name)
        if self.epoch_buckets or not (isinstance(step, timedelta) or self.timezone):
            return Steps(length)
        if length < (day := clock.gap_ticks(timedelta(days=1), name)):
            return Steps(length)
        zoned = clock.kind == "aware" or (clock.kind == "number" and self.timezone is not None)
        return Steps(length, 0 if length % (7 * day) else MONDAY * day, zoned)

    def buckets(self, clock: Clock) -> Steps:
        return self.steps(clock, self.every, "every") if self.every and clock.timed else Steps()

    def stored_clock(self, clock: Clock, shifts: Sequence[Shift]) -> Clock:
        """What the stored times mean, if they were given on `clock` with these offsets."""
        local = self.buckets(clock).local
        return clock._replace(local=LocalTime(self.timezone, tuple(shifts))) if local else clock

    def clock_for(self, clock: Clock) -> Clock:
        """The clock for a stream whose first time needs `clock`, or an error if there is none."""
        if clock.kind == "number" and (self.in_seconds or isinstance(self.start, float)):
            clock = Clock("number", SECOND)
        for name in () if clock.timed else ("every", "start", "timezone"):
            if getattr(self, name) is not None:
                raise OptionError(name, "needs times, but the transactions have none")
        self.in_ticks(clock)
        if self.start is not None:
            clock.ticks(self.start, "start")
        return clock

    def in_ticks(self, clock: Clock) -> dict[str, int]:
        """The core's htk_stream."""
        stream = {"timed": int(clock.timed)}
        if self.absolute_gap is not None:
            gap = clock.gap_ticks(self.absolute_gap, "max_gap")
            stream["max_gap"] = 0 if self.history else gap
        if isinstance(self.window, int):
            stream["window_rows"] = self.window
        elif self.window is not None:
            stream["window_time"] = clock.gap_ticks(self.window, "window")
        if self.every is not None:
            stream["every"], stream["anchor"], stream["local"] = self.buckets(clock)
        return stream


class Resources(NamedTuple):
    """The settings that decide how the work is done."""

    memory_limit: int
    spill_dir: str | None
    threads: int
    algorithm: str | Engine
    progress: bool

    @classmethod
    def parse(
        cls, memory_limit: Any, spill_dir: Any, threads: Any, algorithm: Any, progress: Any
    ) -> "Resources":
        engine_for(algorithm)
        limit = default_memory_limit()
        if memory_limit is not None:
            limit = parse_size(memory_limit, "memory_limit")
        if limit < LEAST_MEMORY_LIMIT:
            raise ValueError(
                f"memory_limit must be at least {format_size(LEAST_MEMORY_LIMIT)},"
                f" not {limit:,} bytes"
            )
        if spill_dir is not None:
            spill_dir = os.path.abspath(os.fsdecode(spill_dir))
            if not os.path.isdir(spill_dir):
                raise NotADirectoryError(f"spill_dir {spill_dir!r} is not a folder")
        if threads is None:
            threads = usable_cores() if algorithm == "auto" else 1
        threads = parse_count(threads, "threads", most=MOST_THREADS)
        return cls(limit, spill_dir, threads, algorithm, bool(progress))
