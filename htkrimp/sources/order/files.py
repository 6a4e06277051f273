"""Decides which files with times are read as they come, and whether they are merged or held."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from math import inf
from typing import Any, NamedTuple

from ...core.binding import Budget
from ...core.ordering import Hold
from ...model.errors import InputError, OptionError
from ..base import Request, Source, Text
from ..batch import Batches, batch_dialect
from ..io.blocks import CACHED_BLOCK, largest_block
from ..io.live import Live
from ..io.opening import STANDARD_INPUT, Input, is_path, open_input
from ..known_logs import KNOWN_LOGS, LATENESS
from ..time_reader import Timeline
from .streaming import MergedFile, TimedFile, in_time_order, merged

EXCERPT = 1 << 14  # So many bytes from each end of a file show the times that it spans.
SMALLEST_SHARE = 1 << 12  # Each of many files that are merged gets this much of a block.
UNKNOWN_SPAN = -inf, inf

Contents = Iterable[tuple[Input, Any]]
"""Contents are a file's parts, each with its input. It is opened when they are first asked for."""
Reopen = Callable[[Any, bool], tuple[Source, Contents]]
"""This reads a file or an excerpt for a source that nobody sees. The flag has it skip bad rows."""


class File(NamedTuple):
    given: Any
    size: int | None
    contents: Contents


def _excerpt(file: File, encoding: str | None) -> tuple[Any, bool]:
    """Returns whole lines from the file's start, and whether those of its end are there too."""
    with open_input(file.given, file.size, encoding, lambda _: None) as input:
        lines = input.peek(2 * EXCERPT)
        ends = len(lines) < 2 * EXCERPT
        lines = lines if ends else lines[: lines.rfind(b"\n", 0, EXCERPT) + 1]
        if input.path and not ends:
            with open(input.path, "rb") as whole:
                whole.seek(-EXCERPT, io.SEEK_END)
                tail = whole.read().partition(b"\n")[2]
            lines, ends = lines + tail, bool(tail)
    excerpt: Any = io.BytesIO(lines)
    excerpt.name = input.name
    return excerpt, ends


class Ordering:
    """Orders files with times whose rows the database need not group or sort."""

    def __init__(self, source: Source, request: Request, reopen: Reopen) -> None:
        self._source, self._request, self._reopen = source, request, reopen
        self._options = source.options
        self._budget = Budget(request.resources.memory_limit)
        self._held_later = request.settings.reorder is not None
        self._seen_in_order = False
        self._trial_timeline = Timeline(request, source)

    def _streams(self, input: Input, part: Any) -> bool:
        if not (isinstance(part, Text) and part.roles.get("time")):
            return False
        options, watched = self._options, self._held_later and input.live
        needing = [name for name in ("transaction", "where", "name") if getattr(options, name)]
        if needing and watched:
            raise OptionError(needing[0], "needs a whole table, and this one is still coming")
        in_order = part.in_order or options.in_order or self._request.settings.reorder
        return not needing and bool(in_order or self._seen_in_order or watched)

    def _tables(self, contents: Contents) -> Contents:
        for input, part in contents:
            if not self._streams(input, part):
                raise InputError("its format differs from the earlier files'", input.name)
            yield input, part

    def _trial(self, file: Any) -> TimedFile:
        timeline, joins = self._trial_timeline, self._trial_timeline.only_plain
        scratch, contents = self._reopen(file, not timeline.only_plain)
        tables = self._tables(contents)
        return TimedFile(file, tables, scratch, timeline, self._budget, CACHED_BLOCK, joins)

    def _span(self, file: File) -> tuple[float, float]:
        """Returns the file's first and last time, as far as a look can tell."""
        if not (is_path(file.given) and file.given != STANDARD_INPUT and file.size is not None):
            return UNKNOWN_SPAN
        excerpt, ends = _excerpt(file, self._options.encoding)
        try:
            times = [time for batch in self._trial(excerpt).batches for time in batch.times]
        except InputError:
            return UNKNOWN_SPAN
        return min(times, default=-inf), max(times, default=-inf) if ends else inf

    def _is_in_order(self, input: Input, part: Any) -> bool:
        """A log is in order as a rule. A miner's hold deals with a lone time far ahead, which
        sorting would move to its end. Without one, the database must have nothing to change."""
        self._seen_in_order, self._trial_timeline.only_plain = True, not self._held_later
        is_retimed = self._request.settings.timezone or self._options.allow_late
        is_changed = is_retimed or part.stream is not input or self._source.hooks.admit
        if not self._streams(input, part) or (is_changed and not self._held_later):
            return False
        with suppress(InputError), Hold(self._budget, 0, checks_jumps=self._held_later) as hold:
            for batch in self._trial(input.path).batches:
                hold.sort(rows := batch.timed_rows())
                if rows.taken < len(batch.times):
                    return False
            return True
        return False

    def batches_of(self, files: list[File], input: Input, part: Any) -> Batches | None:
        """Returns all the files' rows, or None if they need the database. `part` is their first."""
        options, source = self._options, self._source
        if input.path and not (files[1:] or self._streams(input, part)):
            self._seen_in_order = self._is_in_order(input, part)
        if not self._streams(input, part):
            return None
        spans = list(map(self._span, files)) if files[1:] else [UNKNOWN_SPAN]
        filled = [span for span in spans if span[1] > -inf]
        overlap = any(one[1] > following[0] for one, following in pairwise(filled))
        # To merge what cannot be looked at would open every pipe at once, so that has to be asked.
        merges = overlap and (options.in_order or self._held_later or UNKNOWN_SPAN not in spans)
        block, timeline = largest_block(self._request), Timeline(self._request, source)
        timeline.orders = self._trial_timeline.orders
        if merges:
            block = max(CACHED_BLOCK // len(files), SMALLEST_SHARE)
        lenient = options.allow_late or options.skip_bad_rows
        if self._trial_timeline.only_plain:  # No row is bad, and none needs a hold.
            timeline.clock, lenient = self._trial_timeline.clock, False
            source.tell(f"in order of {' and '.join(part.fields[it] for it in part.roles['time'])}")
        held_later = self._held_later or source.hooks.raw_rows
        # The rows of a bucket share a line, unless they may yet be counted one by one.
        counted = lenient or held_later or options.reorder or options.pattern
        timed, joins = [], bool(self._request.settings.every) and not counted
        for given, _, contents in files:
            if isinstance(given, Live):
                given.opening_lines = options.opening_lines
            tables = self._tables(contents)
            timed.append(TimedFile(given, tables, source, timeline, self._budget, block, joins))
        batches: Iterator[Any] = chain.from_iterable(file.batches for file in timed)
        if merges:
            source.tell("merged by time")
            batches = merged(list(map(MergedFile, timed, [first for first, _ in spans])))
        live = input.live or any(file.size is None for file in files[1:])
        is_known = options.pattern and options.pattern.pattern in KNOWN_LOGS.values()
        delay = LATENESS if is_known and not live else None
        if options.reorder or ((lenient or delay) and not held_later):
            batches = in_time_order(batches, source, self._request, delay)
        return Batches(batches, batch_dialect(options), live, options.late)
