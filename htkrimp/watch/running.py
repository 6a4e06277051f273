"""Runs a monitor over a whole source. While a live one has nothing, the wall clock moves it."""

import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable, Generator, Iterator
from contextlib import closing
from contextvars import copy_context
from functools import partial
from queue import Empty, Queue, SimpleQueue
from time import monotonic
from typing import Any

from ..core.ordering import Hold
from ..core.scanner import JOINT, TableReader
from ..core.spelling import folded, masked
from ..model.clock import Clock
from ..model.errors import InputError, advice, option
from ..model.parameters import MAX_COUNT, SECOND
from ..model.settings import Resources
from ..model.transactions import copy_transaction, split_timed
from ..sources.base import Objects, Request, Source
from ..sources.batch import Batch, Batches
from ..sources.io.blocks import describe
from ..sources.options import MASKED
from .labels import END, INT
from .reports import Event
from .watch import Watch

TICK = 0.1  # So many seconds pass between looks at the clock.
JUMP_WAIT = 0.4  # A time far ahead waits so many seconds for the next row, unless rows are held.
SILENCE = "silence"  # This note has the newest time, and the seconds waited for a newer one.
AHEAD = 256  # A generator may be asked for so many rows before they are needed.

Step = Callable[[], None]
"""A step feeds a monitor something that has come."""
Steps = Generator[Step, None, None]


def step_for(watch: Watch, row: Any) -> Step:
    time, items, *group = split_timed(row)
    return partial(watch.add, copy_transaction(items), time, *group)


def _with_final_labels(batch: Batch, part: Batches, source: Source, watch: Watch) -> Batch:
    """A monitor has no scanner, so what that does to labels is done here."""
    dialect, numbers = part.dialect, not source.hooks.loose_numbers
    if not part.cut:
        roles = dialect.roles or bytes([0])
        with TableReader(watch.budget, dialect._replace(roles=roles), [0]) as reader:
            block, report = reader.read_block(reader.load(batch.text), 0)
        if report.fault:
            raise source.error(describe(report, dialect), batch, report.lines)
        batch = batch._replace(text=block.text)
    if dialect.mask:  # A line starts with its group, so the cell of each group has a line end.
        cells = masked(f"\n{batch.text.decode()}".split(JOINT), "\n")
        batch = batch._replace(text=JOINT.join(cells)[1:].encode())
    group_tag = INT if numbers and source.group_type is int else b""
    item_tag = INT if numbers and dialect.integers else b""
    if not (dialect.fold or group_tag or item_tag):
        return batch
    lines = []
    for line in batch.text.split(b"\n")[:-1]:
        group, *items = line.split(END)
        if dialect.fold:
            group, *items = [folded(cell.decode()).encode() for cell in (group, *items)]
        lines.append(END.join([group_tag + group, *(item_tag + it for it in items if it), b"\n"]))
    return batch._replace(text=b"".join(lines))


def steps_of_source(watch: Watch, source: Source, resources: Resources) -> Steps:
    """Each step must be taken before the next is asked for."""
    newest = None if watch.newest is None else (watch.newest, 0)
    request = Request(watch.rules.for_sources, resources, newest and watch.clock, newest)
    untimed = (
        f"watching needs times: name their column with {option('time')},"
        f" or give {advice(format='pami')} if each line starts with one"
    )
    if source.options.mask:
        watch.notes[MASKED] = True
    with closing(source.parts(request)) as parts:
        for part in parts:
            if isinstance(part, Objects) and part.timed:
                yield from (step_for(watch, row) for row in part.rows)
                continue
            if not isinstance(part, Batches):
                raise InputError(untimed, getattr(part, "name", None))
            for batch in (batch for batch in part.batches if batch.text):
                if not batch.times:
                    raise source.error(untimed, batch)
                final = _with_final_labels(batch, part, source, watch)
                yield partial(watch.add_batch, final, part.late, source)


class _Present:
    """The present is the newest time plus the wall time since it came, even in an earlier run."""

    def __init__(self, watch: Watch, known_silence: Callable[[], float] = lambda: 0) -> None:
        self._watch, self._known_silence = watch, known_silence
        self._newest_before, self._waited_before = watch.notes.get(SILENCE, (None, 0))
        self._since = self._last_step = monotonic()

    def _moves_clock(self, step: Step) -> bool:
        """While it passes over rows that a state has had, the clock counts as moving."""
        before = self._watch.newest, self._watch.repeats
        step()
        if moved := before != (self._watch.newest, self._watch.repeats):
            self._since = monotonic()
        return moved

    def take(self, step: Step) -> bool:
        """Returns whether the stream has shown life, which rows with wrong stamps do not."""
        self._last_step = monotonic()
        return self._moves_clock(step)

    def pass_until(self, moment: float) -> None:
        """`moment` is when a wait began in which nothing came. Its end could be after a suspension,
        from which rows that are waiting have not yet been read."""
        watch = self._watch
        if watch.core and watch.clock == Clock("number"):
            raise ValueError("a live source needs times that are datetimes or seconds")
        lone = moment - self._last_step > JUMP_WAIT and not watch.rules.reorder
        self._moves_clock(partial(watch.advance, Hold.settle, watch.wall_clock, lone))
        if (newest := watch.newest) is not None:
            earlier = self._waited_before if newest == self._newest_before else 0
            elapsed = max(moment - self._since + earlier, self._known_silence())
            watch.notes[SILENCE] = newest, elapsed
            now = min(newest + round(elapsed * SECOND), MAX_COUNT)
            self._moves_clock(partial(watch.advance, Hold.wait, now))


def taken(
    watch: Watch,
    steps: Steps,
    finished: bool,
    ahead: int = 1,
    known_silence: Callable[[], float] = lambda: 0,
) -> Generator[bool, None, None]:
    """Takes the steps, and yields True after each. Unless their source is `finished`, another
    thread waits for them, up to `ahead` at a time, and each tick with none yields False."""
    if finished:
        with closing(steps):
            for step in steps:
                step()
                yield True
        return
    arrivals: Queue[Step | BaseException | None] = Queue()  # A signal can hang a SimpleQueue.
    room: SimpleQueue[bool] = SimpleQueue()

    def wait_for_steps() -> None:
        try:
            with closing(steps):
                while room.get() and (step := next(steps, None)):
                    arrivals.put(step)
            arrivals.put(None)
        except BaseException as error:
            arrivals.put(error)

    for _ in range(ahead):
        room.put(True)
    present = _Present(watch, known_silence)
    threading.Thread(target=copy_context().run, args=[wait_for_steps], daemon=True).start()
    try:
        while True:
            began = monotonic()
            try:
                arrival = arrivals.get(timeout=TICK)
            except Empty:
                present.pass_until(began)
                yield False
                continue
            if isinstance(arrival, BaseException):
                raise arrival
            if arrival is None:
                return
            if not present.take(arrival):
                present.pass_until(began)
            yield True
            room.put(True)
    finally:
        room.put(False)


def events_of(watch: Watch, progress: Iterator[bool]) -> Iterator[Event]:
    """At the end of the source, the rows that are held are followed too."""
    try:
        for _ in progress:
            yield from watch.take_events()
    except Exception:
        yield from watch.take_events()
        raise
    watch.advance(Hold.flush)
    yield from watch.take_events()


async def events_of_async(watch: Watch, rows: AsyncIterable[Any]) -> AsyncIterator[Event]:
    import asyncio

    remaining, present, end = aiter(rows), _Present(watch), object()
    coming = asyncio.ensure_future(anext(remaining, end))
    try:
        while True:
            began = monotonic()
            if not (await asyncio.wait([coming], timeout=TICK))[0]:
                present.pass_until(began)
            elif coming.result() is end:
                break
            else:
                present.take(step_for(watch, coming.result()))
                coming = asyncio.ensure_future(anext(remaining, end))
            for event in watch.take_events():
                yield event
    finally:
        coming.cancel()
    for event in events_of(watch, iter(())):
        yield event
