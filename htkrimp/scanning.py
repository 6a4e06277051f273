"""Text into a stream, a block at a time. This thread reads and commits; others may scan."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from .core.scanner import Report, Scanner
from .errors import InputError
from .machine import thread_pool
from .sources.base import Text
from .stream import Stream

if TYPE_CHECKING:
    from concurrent.futures import Future

FIRST_BLOCK = 1 << 20
LARGEST_BLOCK = 4 << 20
SMALLEST_BLOCK = 1 << 15
BLOCK_ROWS = 32_000  # a block becomes a partition, so it aims at this many rows
MEMORY_PER_BYTE = 24  # a block in flight takes about 6 times its size, and all may take a quarter
THREADS_FROM = 8 << 20  # bytes; starting threads costs more than they save on less
LONGEST_LINE = 64 << 20


class _Blocks:
    """Cuts text into blocks of whole lines."""

    def __init__(self, text: Text, largest: int) -> None:
        self._text = text
        self._rest = b""
        self.largest = largest
        self.size = min(FIRST_BLOCK, largest)
        self.ended = False

    def fill(self, scanner: Scanner) -> int | None:
        """Puts the next block in the scanner's buffer. Gives its size, or None for a long line."""
        filled, wanted = len(self._rest), len(self._rest) + self.size
        scanner.make_room(wanted)
        scanner.buffer[:filled] = self._rest
        while True:
            with memoryview(scanner.buffer) as view:
                while filled < wanted and not self.ended:
                    count = self._text.stream.readinto(view[filled:wanted]) or 0
                    filled += count
                    self.ended = not count
            buffer = scanner.buffer
            # A last carriage return may be half of a line end, so it is no place to cut.
            end = filled if self.ended else buffer.rfind(b"\n", 0, filled) + 1
            end = end or buffer.rfind(b"\r", 0, max(filled - 1, 0)) + 1
            if end or self.ended:
                self._rest = bytes(buffer[end:filled])
                return end
            if filled > LONGEST_LINE:
                return None
            wanted = min(2 * wanted, LONGEST_LINE + 2)
            scanner.make_room(wanted)

    def adapt(self, size: int, rows: int) -> None:
        fitting = size * BLOCK_ROWS // max(rows, 1)
        self.size = min(max(fitting, SMALLEST_BLOCK), self.largest)


class _Scan:
    def __init__(self, stream: Stream, text: Text, note: Callable[[Report], None]) -> None:
        self._stream = stream
        self._text = text
        self._note = note
        self._line = text.first_line
        limit = stream.resources.memory_limit // MEMORY_PER_BYTE
        self._threads = min(stream.resources.threads, limit // (8 * SMALLEST_BLOCK) - 1)
        in_flight = self._threads + 1 if self._threads > 1 else 1
        self._blocks = _Blocks(text, min(LARGEST_BLOCK, limit // in_flight))

    def run(self, size: int | None) -> None:
        until = (
            None if self._threads < 2 else 0 if (size or 0) >= THREADS_FROM * 2 else THREADS_FROM
        )
        self._run_alone(until)
        if not self._blocks.ended:
            self._run_in_threads()

    def _commit(self, scanner: Scanner, size: int, report: Report) -> None:
        scanner.take()
        self._line += report.lines
        self._blocks.adapt(size, report.rows)
        self._note(report)
        self._stream.store.tidy()
        if report.fault:
            raise InputError(report.fault, self._text.name, self._line)

    def _line_too_long(self) -> InputError:
        cause = f"the line is longer than the limit of {LONGEST_LINE >> 20} MiB"
        return InputError(cause, self._text.name, self._line)

    def _run_alone(self, until: int | None) -> None:
        done = 0
        with Scanner(self._stream.store, self._text.dialect, alone=True) as scanner:
            while not self._blocks.ended and (until is None or done <= until):
                if (size := self._blocks.fill(scanner)) is None:
                    raise self._line_too_long()
                self._commit(scanner, size, scanner.read(size))
                done += size

    def _run_in_threads(self) -> None:
        with ExitStack() as stack:
            # One more than the threads, so that none is idle while this one reads and commits.
            idle = [
                stack.enter_context(Scanner(self._stream.store, self._text.dialect, alone=False))
                for _ in range(self._threads + 1)
            ]
            pool = stack.enter_context(thread_pool(self._threads))
            busy: deque[tuple[Scanner, int, Future[Report]]] = deque()

            def commit_oldest() -> None:
                scanner, size, future = busy.popleft()
                self._commit(scanner, size, future.result())
                idle.append(scanner)

            while not self._blocks.ended:
                if not idle:
                    commit_oldest()
                scanner, size = idle.pop(), None
                try:
                    size = self._blocks.fill(scanner)
                finally:  # what came before a failure is kept, as it is with one thread
                    while size is None and busy:
                        commit_oldest()
                if size is None:
                    raise self._line_too_long()
                busy.append((scanner, size, pool.submit(scanner.read, size)))
            while busy:
                commit_oldest()


def scan(stream: Stream, text: Text, size: int | None, note: Callable[[Report], None]) -> None:
    """Feeds text of about `size` bytes. After an error, the lines before it have been fed."""
    stream.flush()
    stream.use_clock(text.clock)
    _Scan(stream, text, note).run(size)
