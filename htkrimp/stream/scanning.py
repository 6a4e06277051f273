"""Feeds plain baskets and batches to a stream. This thread reads and commits; others may scan."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain

from ..core.binding import TooLate
from ..core.labels import INTEGER_MARK
from ..core.ordering import Moved
from ..core.scanner import Dialect, Report, Scanner
from ..core.times import offsets_in
from ..model.clock import Clock
from ..sources.base import Request, Source, Text
from ..sources.batch import Batch, Batches
from ..sources.io.blocks import Blocks, describe, largest_block, scanning_threads
from ..util.progress import Progress
from ..util.threads import ThreadPool
from .guard import Guard
from .stream import Stream

Fill = Callable[[Scanner], int | None]
"""A fill puts the next block in a scanner's buffer and gives its size, or None at the end."""
Commit = Callable[[Scanner, int, Report], None]
_BEFORE_INTEGER = re.compile(rb"\n(?=(?:0|-?[1-9][0-9]{0,97})\x1e)")


def _scan(stream: Stream, dialect: Dialect, source: Source, fill: Fill, commit: Commit) -> None:
    """Takes blocks from `fill` to `commit`, in order, and has them scanned on the way."""
    alone_until = stream.resources.engine.scan_threads_from
    if (source.size or 0) >= 2 * alone_until:
        alone_until = 0
    request = Request(stream.settings, stream.resources)
    # In SPMF's format, a line may name an item for the lines after it.
    threads = 1 if dialect.syntax == "spmf" else scanning_threads(request)
    with Scanner(stream.store, dialect, alone=True) as scanner:
        while threads < 2 or alone_until >= 0:
            if (size := fill(scanner)) is None:
                return
            commit(scanner, size, scanner.read(size))
            alone_until -= size
    with ExitStack() as stack:
        # There is one more than the threads, so that none is idle while this one commits.
        scanners = (Scanner(stream.store, dialect, False) for _ in range(threads + 1))
        idle = list(map(stack.enter_context, scanners))
        pool = stack.enter_context(ThreadPool(threads))
        busy: deque[tuple[Scanner, int, Callable[[], Report]]] = deque()

        def commit_oldest() -> Scanner:
            scanner, size, result = busy.popleft()
            commit(scanner, size, result())
            return scanner

        while True:
            scanner, size = idle.pop() if idle else commit_oldest(), None
            try:
                size = fill(scanner)
            finally:  # What came before a failure is kept, as it is with one thread.
                while size is None and busy:
                    commit_oldest()
            if size is None:
                return
            busy.append((scanner, size, pool.submit(scanner.read, size)))


def scan_text(guard: Guard, text: Text, source: Source, progress: Progress) -> None:
    """After an error, the lines before it have been fed."""

    def fill(scanner: Scanner) -> int | None:
        return None if blocks.ended else blocks.fill(scanner)

    def commit(scanner: Scanner, size: int, report: Report) -> None:
        scanner.take()
        source.note(report)
        stream.store.tidy()
        progress.reach(source.position)
        blocks.passed(size, report)

    dialect = text.dialect._replace(loose_numbers=source.hooks.loose_numbers)
    with guard as stream:
        stream.flush()
        stream.use_clock(Clock())
        blocks = Blocks(text, largest_block(Request(stream.settings, stream.resources)))
        if not text.stream.live:
            _scan(stream, dialect, source, fill, commit)
            return blocks.check_not_stopped()
        scanner = Scanner(stream.store, dialect, alone=True)
    with scanner:  # A live source takes the guard only while it has lines.
        while (size := fill(scanner)) is not None:
            with guard:
                stream.flush()
                stream.use_clock(Clock())  # Another thread may have given it times.
                commit(scanner, size, scanner.read(size))
    blocks.check_not_stopped()


def _take(stream: Stream, scanner: Scanner, batch: Batch, late: int, source: Source) -> None:
    """Adds the rows before the first that is refused."""
    times = batch.times
    if times and stream.empty:
        try:
            stream.check_start(min(times) if stream.hold else times[0])
        except ValueError as error:
            raise source.error(error, batch) from None
    hold = stream.hold_for(times[0], late) if times else None
    before = hold.state.rows if hold else 0
    try:
        scanner.take()
    except TooLate:
        if hold:
            stream.release_ready()
            row = hold.state.rows - before
        else:
            can_take, counts = stream.store.can_take, range(1, len(times) + 1)
            row = bisect_left(counts, True, key=lambda n: not can_take(times[:n], batch.offsets))
            scanner.read(sum(len(line) + 1 for line in scanner.buffer.split(b"\n", row)[:row]))
            scanner.take()
        raise source.error(stream.refusal(times[row], from_reader=True), batch, row) from None


def add_batches(
    guard: Guard, stream: Stream, part: Batches, source: Source, progress: Progress
) -> None:
    """The guard is not held at first, and a live source takes it only while it has rows."""
    waiting: Batch | None = None

    def fill(scanner: Scanner) -> int | None:
        """A scan ends before a batch that needs another clock, which is then `waiting`."""
        nonlocal waiting
        if not (given := next(batches, None)):
            return None
        if not (batch := given.on(stream.clock)):
            waiting = given
            return None
        if batch.clock.timed:
            if zone := stream.zone:
                batch = batch._replace(offsets=offsets_in(zone, batch.times))
            scanner.set_times(batch.timed_rows())
        if stream.group_type is int:
            text = _BEFORE_INTEGER.sub(f"\n{INTEGER_MARK}".encode(), b"\n" + batch.text)
            batch = batch._replace(text=text[1:])
        filled.append(batch._replace(text=b""))  # The scanner has its own copy.
        return scanner.load(batch.text)

    def commit(scanner: Scanner, size: int, report: Report) -> None:
        _take(stream, scanner, batch := filled.popleft(), part.late, source)
        stream.store.tidy()
        progress.reach(source.position)
        if report.fault:
            raise source.error(describe(report, dialect), batch, report.lines)

    moved = stream.hold.moved if stream.hold else Moved()
    dialect = part.dialect._replace(loose_numbers=source.hooks.loose_numbers)
    remaining = (batch for batch in part.batches if batch.text)
    filled: deque[Batch] = deque()
    while first := waiting or next(remaining, None):
        with guard:
            stream.flush()
            # Whole numbers are held as they are, until a fraction comes.
            first, waiting = first.on(first.clock._replace(scale=1)) or first, None
            stream.use_clock(first.clock)
            batches = chain([source.on_clock(first, stream.clock)], () if part.live else remaining)
            _scan(stream, dialect, source, fill, commit)
    if stream.hold:
        source.count_moved(stream.hold, moved)
