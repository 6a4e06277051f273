"""Text into a stream, a block at a time. This thread reads and commits; others may scan."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, suppress

from ..core.scanner import Fault, Report, Scanner
from ..model.clock import Clock
from ..model.errors import advice
from ..model.parameters import SECOND
from ..model.zones import mixed_zones
from ..sources.base import Text
from ..sources.io.blocks import SMALLEST_BLOCK, Blocks
from ..sources.io.faults import describe
from ..util.threads import Task, ThreadPool
from .guard import Guard
from .stream import Stream

MEMORY_PER_BYTE = 24  # a block in flight takes about 6 times its size, and all may take a quarter
NEW_LABELS = 6  # times as much if all its labels are new, which a window has to allow for


class _Fraction(Exception):
    """A time has a fraction, and the clock counts whole numbers. Holds the block's unread rows."""


class _Scan:
    def __init__(self, stream: Stream, text: Text, note: Callable[[Report], None]) -> None:
        self._stream = stream
        self._text = text
        self._note = note
        self._lines = 0
        limit = stream.resources.memory_limit // MEMORY_PER_BYTE
        if stream.settings.window:
            limit = max(limit // NEW_LABELS, SMALLEST_BLOCK)
        self._threads = min(stream.resources.threads, limit // (8 * SMALLEST_BLOCK) - 1)
        if text.dialect.syntax == "spmf":  # a line may name an item for the lines after it
            self._threads = 1
        in_flight = self._threads + 1 if self._threads > 1 else 1
        self._blocks = Blocks(text, min(stream.resources.engine.largest_block, limit // in_flight))

    def run(self, size: int | None, guard: Guard | None = None) -> None:
        """With a `guard`, which is then not held, it takes that only while it has lines."""
        threads_from = self._stream.resources.engine.scan_threads_from
        large = (size or 0) >= threads_from * 2
        while not self._blocks.ended:
            try:
                if guard:
                    self._run_live(guard)
                    continue
                self._run_alone(None if self._threads < 2 else 0 if large else threads_from)
                if not self._blocks.ended:
                    self._run_in_threads()
            except _Fraction as fraction:
                self._blocks.put_back(fraction.args[0])
                with guard or nullcontext():
                    self._stream.use_clock(Clock("number", SECOND))

    def _scanner(self, alone: bool) -> Scanner:
        dialect = self._text.dialect
        if self._stream.clock.scale > 1:
            dialect = dialect._replace(microseconds=True)
        return Scanner(self._stream.store, dialect, alone)

    def _check_time(self, ticks: int, lines_before: int, hint: str = "") -> None:
        try:
            self._stream.check_next(ticks)
        except ValueError as error:
            raise self._text.error(f"{error}{hint}", lines_before) from None

    def _commit(self, scanner: Scanner, size: int, report: Report) -> None:
        if self._text.clock.timed and report.rows:
            if self._stream.empty:
                self._check_time(report.time, self._lines)
            if zone := self._stream.zone or self._text.zone:
                scanner.put_in(zone)
            report = scanner.order(report)
        scanner.take()
        self._lines += report.lines
        self._blocks.adapt(size, report.rows)
        self._note(report)
        self._stream.store.tidy()
        if report.fault == Fault.BACKWARDS:
            hint = (
                f": {advice(reorder='10s')} waits that long for such rows, and"
                f" {advice(allow_late=True)} gives them the newest time"
            )
            self._check_time(report.time, self._lines, hint)
        if report.fault == Fault.MIXED_ZONES:
            cause = mixed_zones(self._stream.clock.time(report.time), "every")
            raise self._text.error(str(cause), self._lines)
        if report.fault == Fault.FRACTION and self._text.dialect.syntax != "spmf":
            raise _Fraction(bytes(scanner.buffer[report.offset : size]))
        if report.fault:
            raise self._text.error(describe(report, self._text.dialect), self._lines)

    def _run_alone(self, until: int | None) -> None:
        done = 0
        with self._scanner(alone=True) as scanner:
            while not self._blocks.ended and (until is None or done <= until):
                if (size := self._blocks.fill(scanner)) is None:
                    raise self._text.error(self._blocks.too_long, self._lines)
                self._commit(scanner, size, scanner.read(size))
                done += size

    def _run_live(self, guard: Guard) -> None:
        """Until the end, or until another thread has changed what the scanner was made for."""
        with guard as stream:
            stream.clock.check_followed_by(self._text.clock)
            scanner, made_for = self._scanner(alone=True), (stream.store, stream.clock)
        with scanner:
            while not self._blocks.ended:
                if (size := self._blocks.fill(scanner)) is None:
                    raise self._text.error(self._blocks.too_long, self._lines)
                with guard:
                    stream.flush()
                    if (stream.store, stream.clock) != made_for:
                        return self._blocks.put_back(bytes(scanner.buffer[:size]))
                    self._commit(scanner, size, scanner.read(size))

    def _run_in_threads(self) -> None:
        with ExitStack() as stack:
            # One more than the threads, so that none is idle while this one reads and commits.
            idle = [stack.enter_context(self._scanner(False)) for _ in range(self._threads + 1)]
            pool = stack.enter_context(ThreadPool(self._threads))
            busy: deque[tuple[Scanner, int, Task[Report]]] = deque()

            def commit_oldest() -> None:
                scanner, size, task = busy.popleft()
                try:
                    self._commit(scanner, size, task.result())
                except _Fraction:
                    for later, later_size, _ in reversed(busy):
                        self._blocks.put_back(bytes(later.buffer[:later_size]))
                    raise
                idle.append(scanner)

            while not self._blocks.ended:
                if not idle:
                    commit_oldest()
                scanner, size = idle.pop(), None
                try:
                    size = self._blocks.fill(scanner)
                finally:  # what came before a failure is kept, as it is with one thread
                    with suppress(_Fraction):
                        while size is None and busy:
                            commit_oldest()
                if size is None:
                    raise self._text.error(self._blocks.too_long, self._lines)
                busy.append((scanner, size, pool.submit(scanner.read, size)))
            while busy:
                commit_oldest()


def scan(guard: Guard, text: Text, size: int | None, note: Callable[[Report], None]) -> None:
    """Feeds part of a source of `size` bytes. After an error, the lines before it have been fed."""
    with guard as stream:
        stream.flush()
        stream.use_clock(text.clock)
        scanning = _Scan(stream, text, note)
        if not text.stream.live:
            return scanning.run(text.size or size)
    scanning.run(None, guard)
