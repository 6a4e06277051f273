"""Plain baskets and batches into a stream. This thread reads and commits; others may scan."""

from bisect import bisect_left
from collections import deque
from contextlib import ExitStack, nullcontext
from itertools import chain, islice

from ..core.binding import TooLate
from ..core.ordering import Moved
from ..core.scanner import Dialect, Report, Scanner
from ..core.times import offsets_in
from ..model.clock import Clock
from ..model.errors import InputError, OptionError, option
from ..sources.base import Request, Source, Text
from ..sources.batch import Batch, Batches
from ..sources.io.blocks import Blocks, largest_block, scanning_threads
from ..sources.io.faults import describe
from ..util.progress import Progress
from ..util.threads import Task, ThreadPool
from .guard import Guard
from .stream import Stream


class _Scan:
    """Takes blocks from `_fill` to `_commit`, in order, and has them scanned on the way."""

    def __init__(
        self, stream: Stream, dialect: Dialect, source: Source, progress: Progress | None
    ) -> None:
        self._stream, self._source, self._progress = stream, source, progress
        self._dialect = dialect._replace(loose_numbers=source.hooks.loose_numbers)
        self._request = Request(stream.settings, stream.resources)

    def _fill(self, scanner: Scanner) -> int | None:
        """Puts the next block in the scanner's buffer and gives its size, or None at the end."""
        raise NotImplementedError

    def _commit(self, scanner: Scanner, size: int, report: Report) -> None:
        raise NotImplementedError

    def _committed(self) -> None:
        self._stream.store.tidy()
        if self._progress:
            self._progress.reach(self._source.position)

    def run(self) -> None:
        alone_until = self._stream.resources.engine.scan_threads_from
        if (self._source.size or 0) >= 2 * alone_until:
            alone_until = 0
        # In SPMF's format, a line may name an item for the lines after it.
        threads = 1 if self._dialect.syntax == "spmf" else scanning_threads(self._request)
        with Scanner(self._stream.store, self._dialect, alone=True) as scanner:
            while threads < 2 or alone_until >= 0:
                if (size := self._fill(scanner)) is None:
                    return
                self._commit(scanner, size, scanner.read(size))
                alone_until -= size
        self._run_in_threads(threads)

    def _run_in_threads(self, threads: int) -> None:
        with ExitStack() as stack:
            # There is one more than the threads, so that none is idle while this one commits.
            scanners = (
                Scanner(self._stream.store, self._dialect, False) for _ in range(threads + 1)
            )
            idle = list(map(stack.enter_context, scanners))
            pool = stack.enter_context(ThreadPool(threads))
            busy: deque[tuple[Scanner, int, Task[Report]]] = deque()

            def commit_oldest() -> None:
                scanner, size, task = busy.popleft()
                self._commit(scanner, size, task.result())
                idle.append(scanner)

            while True:
                if not idle:
                    commit_oldest()
                scanner, size = idle.pop(), None
                try:
                    size = self._fill(scanner)
                finally:  # What came before a failure is kept, as it is with one thread.
                    while size is None and busy:
                        commit_oldest()
                if size is None:
                    return
                busy.append((scanner, size, pool.submit(scanner.read, size)))


class _TextScan(_Scan):
    def __init__(self, stream: Stream, text: Text, source: Source, progress: Progress) -> None:
        super().__init__(stream, text.dialect, source, progress)
        self.blocks = Blocks(text, largest_block(self._request))

    def _fill(self, scanner: Scanner) -> int | None:
        return None if self.blocks.ended else self.blocks.fill(scanner)

    def _commit(self, scanner: Scanner, size: int, report: Report) -> None:
        scanner.take()
        self._source.note(report)
        self._committed()
        self.blocks.passed(size, report)

    def run_live(self, guard: Guard) -> None:
        """It takes the guard only while it has lines."""
        with guard:
            scanner = Scanner(self._stream.store, self._dialect, alone=True)
        with scanner:
            while (size := self._fill(scanner)) is not None:
                with guard as stream:
                    stream.flush()
                    stream.use_clock(Clock())  # Another thread may have given it times.
                    self._commit(scanner, size, scanner.read(size))


class _BatchScan(_Scan):
    """It ends before a batch that needs another clock, which it then leaves in `left_over`."""

    def __init__(
        self, stream: Stream, part: Batches, source: Source, progress: Progress | None
    ) -> None:
        super().__init__(stream, part.dialect, source, progress)
        self._part = part
        self._filled: deque[Batch] = deque()
        self.left_over: Batch | None = None

    def _fill(self, scanner: Scanner) -> int | None:
        if not (given := next((batch for batch in self._part.batches if batch.text), None)):
            return None
        if not (batch := given.on(self._stream.clock)):
            self.left_over = given
            return None
        if batch.clock.timed:
            if zone := self._stream.zone:
                batch = batch._replace(offsets=offsets_in(zone, batch.times))
            scanner.set_times(batch.timed_rows())
        self._filled.append(batch)
        return scanner.load(batch.text)

    def _refusal(self, batch: Batch, row: int) -> InputError:
        cause = self._stream.refusal(batch.times[row], from_reader=True)
        return self._source.error(cause, batch, row)

    def _take(self, scanner: Scanner, batch: Batch) -> None:
        """Adds the rows before the first that is refused."""
        stream, times = self._stream, batch.times
        hold = stream.hold_for(times[0], self._part.late) if times else None
        before = hold.state.rows if hold else 0
        try:
            scanner.take()
        except TooLate:
            if hold:
                stream.release_ready()
                raise self._refusal(batch, hold.state.rows - before) from None
            can_take, counts = stream.store.can_take, range(1, len(times) + 1)
            row = bisect_left(counts, True, key=lambda n: not can_take(times[:n], batch.offsets))
            scanner.read(scanner.load(Batch.of(islice(batch.rows(), row), batch.clock).text))
            scanner.take()
            raise self._refusal(batch, row) from None

    def _commit(self, scanner: Scanner, size: int, report: Report) -> None:
        batch = self._filled.popleft()
        if batch.times and self._stream.empty:
            try:
                self._stream.check_start(
                    min(batch.times) if self._stream.holding else batch.times[0]
                )
            except ValueError as error:
                raise self._source.error(error, batch) from None
        self._take(scanner, batch)
        self._committed()
        if report.fault:
            raise self._source.error(describe(report, self._dialect), batch, report.lines)


def scan_text(guard: Guard, text: Text, source: Source, progress: Progress) -> None:
    """After an error, the lines before it have been fed."""
    with guard as stream:
        stream.flush()
        stream.use_clock(Clock())
        scan = _TextScan(stream, text, source, progress)
        if not text.stream.live:
            scan.run()
    if text.stream.live:
        scan.run_live(guard)
    scan.blocks.check_not_stopped()


def add_batches(
    stream: Stream,
    part: Batches,
    source: Source,
    progress: Progress | None = None,
    guard: Guard | None = None,
) -> None:
    """With a `guard`, which is then not held, a live source takes it only while it has rows."""
    moved = stream.holding.hold.moved if stream.holding else Moved()
    if stream.settings.reorder and part.dialect.roles:
        raise OptionError("reorder", f"has to be given to read, beside {option('by')}")
    batch = None
    while batch := batch or next((batch for batch in part.batches if batch.text), None):
        with guard or nullcontext():
            stream.flush()
            # Whole numbers are held as they are, until a fraction comes.
            batch = batch.on(batch.clock._replace(scale=1)) or batch
            stream.use_clock(batch.clock)
            first = iter([source.on_clock(batch, stream.clock)])
            batches = first if part.live else chain(first, part.batches)
            scan = _BatchScan(stream, part._replace(batches=batches), source, progress)
            scan.run()
            batch = scan.left_over
    if stream.holding:
        source.count_moved(stream.holding.hold, moved)
