"""Declares and checks a miner's settings."""

import os
from collections.abc import Sequence
from datetime import timedelta, tzinfo
from typing import Annotated, Any, NamedTuple, TypedDict

from ..util.files import Path
from ..util.system import default_memory_limit, usable_cores
from .clock import MOST_SECONDS, Clock, Steps, Time, not_seconds, plain_time
from .engines import ALGORITHMS, Engine, parse_algorithm
from .errors import OptionError, option
from .keywords import Keywords, Option, count_option, length_option, number_or_text, switch
from .parameters import SECOND, Amount, AmountLike, Share, format_size, parse_amount, parse_size
from .regularity import RegularKeywords, check_regularity, microseconds, tolerances
from .zones import LocalTime, Shift, parse_zone

REORDER = length_option("hold rows this long (10s), and take them in time order", "DELAY")
LEAST_MEMORY_LIMIT = 2 * 10**6
MOST_THREADS = 1024
MONDAY = -3  # A Monday falls so many days from 1 January 1970.

MAX_GAP = Option(
    parse_amount,
    "the longest that an itemset may stay away: transactions (500), a share of the stream (6%)"
    " or a duration (90s, 15m, 12h, 7d, 2w); default: no limit",
    "GAP",
)


def clock_to_hold(clock: Clock, first: int) -> Clock:
    """Held times cannot be rewritten when a fraction comes, so their clock has room for one."""
    has_room = clock.kind == "number" and abs(first) < MOST_SECONDS * clock.scale
    return clock._replace(scale=SECOND) if has_room else clock


def held_ticks(length: Amount | None, clock: Clock, name: str) -> int:
    """Returns a length of time in the ticks of a hold's clock, or 0 for None."""
    if isinstance(length, timedelta) and clock == Clock("number"):
        raise not_seconds(name)
    return 0 if length is None else clock.gap_ticks(length, name)


def time_option(help: str) -> Option:
    return Option(plain_time, help, "TIME", from_text=number_or_text)


class SettingKeywords(RegularKeywords, total=False):
    window: Annotated[
        AmountLike | None,
        length_option("mine only the newest transactions: a count or a duration", "SIZE"),
    ]
    every: Annotated[
        AmountLike | None,
        length_option("make one transaction of each such stretch of time (1d)", "STEP"),
    ]
    timezone: Annotated[
        str | tzinfo | None,
        Option(
            parse_zone,
            "the zone of times that have none, and whose days and weeks steps follow:"
            " a name (Europe/London) or an offset (+10:00); default: each time's own",
            "ZONE",
        ),
    ]
    start: Annotated[
        Time | str | None,
        time_option("the time from which the first gap runs; default: the first transaction's"),
    ]
    reorder: Annotated[AmountLike | None, REORDER]
    history: Annotated[
        bool, switch("keep items that can no longer be regular, for a later explain or overdue")
    ]


SETTINGS = Keywords(SettingKeywords, max_gap=MAX_GAP)


class Settings(NamedTuple):
    """The settings decide the answers. They have been checked, and a checkpoint holds them."""

    max_gap: Amount | None = None
    window: Amount | None = None
    every: Amount | None = None
    start: Time | None = None
    history: bool = False
    timezone: tzinfo | None = None
    skip_idle: Amount | None = None
    min_coverage: Share | None = None
    slack: Amount | None = None
    min_on_time: int | None = None
    reorder: Amount | None = None
    epoch_buckets: bool = False
    """Steps are plain multiples, with UTC days and weeks from Thursday, as in format 1."""

    @classmethod
    def parse(cls, epoch_buckets: Any = False, **given: Any) -> "Settings":
        """Takes those of the keywords that are settings."""
        settings = cls(**SETTINGS.parse(given), epoch_buckets=bool(epoch_buckets))
        check_regularity(settings, start=settings.start)
        return settings

    @property
    def absolute_gap(self) -> Amount | None:
        return None if isinstance(self.max_gap, Share) else self.max_gap

    @property
    def drops_items(self) -> bool:
        """Says whether one gap longer than max_gap and the slack rules an item out for good."""
        forgiving = self.skip_idle or self.window or self.every or self.history
        bounded = self.slack is not None or not tolerances(self)
        return self.absolute_gap is not None and bounded and not forgiving

    def keeps(self, *lengths: Amount | None) -> bool:
        """Says whether items with no gap above the lengths' sum are kept. No lengths means all."""
        if not self.drops_items:
            return True
        return bool(lengths) and microseconds(*lengths) <= microseconds(self.max_gap, self.slack)

    @property
    def needing_seconds(self) -> list[str]:
        """Names the durations, and the zone, which say that numeric times are seconds."""
        named = zip(self._fields, self, strict=True)
        return [name for name, setting in named if isinstance(setting, timedelta | tzinfo)]

    @property
    def in_seconds(self) -> bool:
        return bool(self.needing_seconds)

    def steps(self, clock: Clock, step: Amount, name: str) -> Steps:
        """Steps of a day or more follow the local calendar, if the times tell days."""
        length = clock.gap_ticks(step, name)
        if self.epoch_buckets or not (isinstance(step, timedelta) or self.timezone):
            return Steps(length)
        if length < (day := clock.gap_ticks(timedelta(days=1), name)):
            return Steps(length)
        zoned = clock.kind == "aware" or clock.calendar_zone(self.timezone) is not None
        return Steps(length, 0 if length % (7 * day) else MONDAY * day, zoned)

    def buckets(self, clock: Clock) -> Steps:
        return self.steps(clock, self.every, "every") if self.every and clock.timed else Steps()

    def stored_clock(self, clock: Clock, shifts: Sequence[Shift]) -> Clock:
        """Says what the stored times mean, if they were given on `clock` with these offsets."""
        local = self.buckets(clock).local
        return clock._replace(local=LocalTime(self.timezone, tuple(shifts))) if local else clock

    def clock_for(self, clock: Clock) -> Clock:
        """Returns the clock for a stream whose first time needs `clock`, if the settings fit it."""
        if clock.kind == "number" and (self.in_seconds or isinstance(self.start, float)):
            clock = Clock("number", SECOND)
        for name in ("every", "start", "timezone", "skip_idle", "reorder"):
            if getattr(self, name) is not None:
                clock.need_times(name)
        self.in_ticks(clock)
        if self.start is not None:
            clock.ticks(self.start, "start")
        return clock

    def in_ticks(self, clock: Clock) -> dict[str, int]:
        """Returns the fields of the core's htk_stream."""
        stream = {"timed": int(clock.timed), "whole_days": int(clock.whole_days)}
        if self.absolute_gap is not None:
            gap = clock.gap_ticks(self.absolute_gap, "max_gap")
            gap += clock.gap_ticks(self.slack, "slack") if self.slack else 0
            stream["max_gap"] = gap if self.drops_items else 0
        if self.skip_idle is not None:
            clock.gap_ticks(self.skip_idle, "skip_idle")
        if isinstance(self.window, int):
            stream["window_rows"] = self.window
        elif self.window is not None:
            stream["window_time"] = clock.gap_ticks(self.window, "window")
        if self.every is not None:
            stream["every"], stream["anchor"], stream["local"] = self.buckets(clock)
        return stream


def _parse_memory_limit(value: Any, name: str) -> int:
    if (limit := parse_size(value, name)) < LEAST_MEMORY_LIMIT:
        least = format_size(LEAST_MEMORY_LIMIT)
        raise OptionError(name, f"must be at least {least}, not {limit:,} bytes")
    return limit


def _parse_folder(value: Any, name: str) -> str:
    if not os.path.isdir(folder := os.path.abspath(os.fsdecode(value))):
        raise NotADirectoryError(f"{option(name)} {folder!r} is not a folder")
    return folder


class ResourceKeywords(TypedDict, total=False):
    memory_limit: Annotated[
        int | str | None,
        Option(_parse_memory_limit, "such as 256MB; default: 1GiB, or half the memory", "SIZE"),
    ]
    spill_dir: Annotated[
        Path | None, Option(_parse_folder, "where data goes past the limit; default: TMPDIR", "DIR")
    ]
    threads: Annotated[
        int | None,
        count_option("default: all cores, or one for a preset algorithm", most=MOST_THREADS),
    ]
    algorithm: Annotated[str, Option(parse_algorithm, ", ".join(ALGORITHMS), "NAME", "auto")]
    progress: Annotated[bool, switch("show a bar for work that takes over half a second")]


RESOURCES = Keywords(ResourceKeywords)


class Resources(NamedTuple):
    """The resources decide how the work is done. They have been checked."""

    memory_limit: int
    threads: int
    spill_dir: str | None = None
    algorithm: str | Engine = "auto"
    progress: bool = False
    table_limit: int | None = None  # It replaces memory_limit while a table is sorted.

    @classmethod
    def parse(cls, **given: Any) -> "Resources":
        """Takes those of the keywords that are resources."""
        found = RESOURCES.parse(given)
        found.setdefault("memory_limit", default_memory_limit())
        if "threads" not in found:
            found["threads"] = usable_cores() if found.get("algorithm", "auto") == "auto" else 1
        return cls(**found)

    @property
    def engine(self) -> Engine:
        return self.algorithm if isinstance(self.algorithm, Engine) else ALGORITHMS[self.algorithm]


class MinerKeywords(SettingKeywords, ResourceKeywords, total=False):
    pass
