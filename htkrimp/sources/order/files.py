"""Which files need putting in order on their way, and how they are then read side by side."""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple

from ...core.binding import Budget
from ...core.ordering import Hold
from ...model.errors import InputError, OptionError
from ...model.settings import Settings
from ..base import Source, Text
from ..io.blocks import CACHED_BLOCK
from ..io.live import Live
from ..io.opening import STANDARD_INPUT, Input, is_path, open_input
from ..options import Options
from ..tables.long import TextTable
from .events import event_batches
from .listing import BlockRows, Listing
from .merging import Lane, merged
from .sequence import sequenced

EXCERPT = 1 << 14  # bytes from each end of a file, which show the times that it spans
SMALLEST_SHARE = 1 << 12  # of a block, for each of many files

Contents = Iterable[tuple[Input, Any]]
"""A file's parts, each with its input. It is opened when they are first asked for."""
Reopen = Callable[[Any], tuple[Source, Contents]]
"""Reads a file or an excerpt as one of the files would be, for a source that nobody sees."""


class File(NamedTuple):
    given: Any
    size: int | None
    contents: Contents


class _Excerpt(io.BytesIO):
    name: str


def _excerpt(file: File, encoding: str | None) -> tuple[_Excerpt, bool]:
    """Whole lines from its start and, if the second value says so, from its end."""
    with open_input(file.given, file.size, encoding, lambda _: None) as input:
        lines = input.peek(2 * EXCERPT)
        ends = len(lines) < 2 * EXCERPT
        lines = lines if ends else lines[: lines.rfind(b"\n", 0, EXCERPT) + 1]
        if input.path and not ends:
            with open(input.path, "rb") as whole:
                whole.seek(-EXCERPT, io.SEEK_END)
                tail = whole.read().partition(b"\n")[2]
            lines, ends = lines + tail, bool(tail)
    excerpt = _Excerpt(lines)
    excerpt.name = input.name
    return excerpt, ends


def _both(one: Callable[[], bool], other: Callable[[], bool]) -> bool:
    return one() and other()


class Ordering:
    """For files with times whose rows are not grouped or sorted by the database."""

    def __init__(self, source: Source, options: Options, settings: Settings, limit: int) -> None:
        self._source, self._options, self._settings = source, options, settings
        self._budget = Budget(limit)
        self._held_later = settings.reorder is not None
        self._seen_in_order = False

    def _streams(self, input: Input, part: Any) -> bool:
        if not isinstance(part, TextTable):
            return isinstance(part, Text) and part.clock.timed
        options, watched = self._options, self._held_later and input.live
        needing = [name for name in ("transaction", "where", "name") if getattr(options, name)]
        if needing and watched:
            raise OptionError(needing[0], "needs a whole table, and this one is still coming")
        in_order = options.in_order or self._settings.reorder or self._seen_in_order
        return bool(part.time and not needing and (in_order or watched))

    def _batches(self, input: Input, part: Any, listing: Listing) -> Iterator[BlockRows]:
        if not self._streams(input, part):
            raise InputError("its format differs from the earlier files'", input.name)
        if isinstance(part, Text):
            return listing.batches(part)
        return event_batches(part, self._options, self._settings, listing)

    def _span(self, file: File, reopen: Reopen) -> list[float]:
        """Its first and its last time, as far as a look can tell."""
        if not (is_path(file.given) and file.given != STANDARD_INPUT and file.size is not None):
            return [-inf, inf]
        excerpt, ends = _excerpt(file, self._options.encoding)
        scratch, contents = reopen(excerpt)
        listing = Listing(scratch, self._budget)
        try:
            batches = (each for part in contents for each in self._batches(*part, listing))
            times = [time for batch in batches for time in batch.rows.column("times")]
        except InputError:
            return [-inf, inf]
        return [min(times, default=-inf), max(times, default=-inf) if ends else inf]

    def _look_for_order(self, path: str, reopen: Reopen) -> None:
        """A log is in order as a rule, but for a lone time far ahead, which sorting would move to
        its end. To find that out takes a tenth as long, unless its times are read one by one."""
        scratch, contents = reopen(path)
        listing = Listing(scratch, self._budget)
        self._seen_in_order = True
        try:
            with Hold(self._budget, 0) as hold:
                for batch in (each for part in contents for each in self._batches(*part, listing)):
                    if listing.one_by_one or hold.sort(batch.rows, False, False)[1]:
                        self._seen_in_order = False
                        return
        except InputError:
            self._seen_in_order = False

    def _all_batches(self, file: File, listing: Listing) -> Iterator[BlockRows]:
        for input, part in file.contents:
            for batch in self._batches(input, part, listing):
                yield batch._replace(next_waits=partial(_both, batch.next_waits, input.waits))

    def _lane(self, file: File, start: float, listing: Listing) -> Lane:
        if not isinstance(live := file.given, Live):
            return Lane(self._all_batches(file, listing), lambda: False, start)
        live.opening_lines = self._options.opening_lines
        return Lane(self._all_batches(file, listing), lambda: not live.has_opened(), start)

    def texts_of(
        self,
        files: list[File],
        first: tuple[Input, Any],
        reopen: Reopen,
    ) -> list[Text] | None:
        """All as one text, or None if each can go as it is. `first` is the first part of them."""
        options, (input, part) = self._options, first
        if self._held_later and input.path and not (files[1:] or self._streams(input, part)):
            self._look_for_order(input.path, reopen)
        if not self._streams(input, part):
            return None
        lenient = (options.allow_late or options.skip_bad_rows) and not self._held_later
        needed = options.reorder or lenient or isinstance(part, TextTable)
        spans = [self._span(file, reopen) for file in files] if files[1:] else [[-inf, inf]]
        filled = [span for span in spans if span[1] > -inf]
        overlap = any(one[1] > following[0] for one, following in pairwise(filled))
        # To merge what cannot be looked at would open every pipe at once, so that has to be asked.
        asked = options.in_order or self._held_later
        merges = overlap and (asked or all(span != [-inf, inf] for span in spans))
        if not (needed or merges):
            return None
        block = max(CACHED_BLOCK // (len(files) if merges else 1), SMALLEST_SHARE)
        listing = Listing(self._source, self._budget, block=block)
        lanes = [
            self._lane(file, span[0], listing) for file, span in zip(files, spans, strict=True)
        ]
        batches = (batch for lane in lanes for batch in lane.batches)
        if merges:
            self._source.tell("merged by time")
            batches = merged(lanes)
        live = input.live or any(file.size is None for file in files[1:])
        text = sequenced(batches, options, self._source, self._budget, self._held_later, live)
        if not text:
            self._source.check_any_left(input.name, none_taken=True)
        return [text] if text else []
