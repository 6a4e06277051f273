"""A monitor over a whole source. While nothing comes from a live one, the wall clock moves it."""

import threading
from collections.abc import AsyncIterable, AsyncIterator, Callable, Generator, Iterable, Iterator
from contextlib import closing
from contextvars import copy_context
from datetime import UTC, datetime
from functools import partial
from queue import Empty, SimpleQueue
from reprlib import repr as brief
from time import monotonic
from typing import Any

from ..core.ordering import NEVER
from ..model.clock import Clock
from ..model.errors import InputError, advice, option
from ..model.parameters import MAX_COUNT, SECOND
from ..model.settings import Resources
from ..model.transactions import copy_transaction
from ..sources.base import Source, Text
from ..sources.order.listing import Listing
from ..sources.order.sequence import late_fate
from .labels import INT
from .watch import Event, Watch

TICK = 0.1  # seconds between looks at the clock
DOUBT = 0.4  # for which a time far ahead waits for the next row, unless rows are held anyway
AHEAD = 256  # rows that a generator may be asked for before they are needed

Step = Callable[[], None]
"""Feeds a monitor something that has come."""
Steps = Generator[Step, None, None]


def _step_for(watch: Watch, row: Any) -> Step:
    if not isinstance(row, tuple | list) or len(row) not in (2, 3):
        raise TypeError(f"a row must be (time, items) or (time, items, group), not {brief(row)}")
    return partial(watch.add, copy_transaction(row[1]), row[0], *row[2:])


def steps_of_rows(watch: Watch, rows: Iterable[Any]) -> Steps:
    return (_step_for(watch, row) for row in rows)


def steps_of_source(watch: Watch, source: Source, resources: Resources) -> Steps:
    """Each must be taken before the next is asked for."""
    with closing(source.parts(watch.rules.for_sources, resources)) as parts:
        for part in parts:
            if not isinstance(part, Text) or not part.clock.timed:
                raise InputError(
                    f"watching needs times: name their column with {option('time')},"
                    f" or give {advice(format='pami')} if each line starts with one",
                    getattr(part, "name", None),
                )
            if source.loose_numbers:
                part = part._replace(dialect=part.dialect._replace(integers=False))
            for batch in Listing(source, watch.budget, watch.clock).batches(part):
                if source.group_type is int and not source.loose_numbers:
                    rows = batch.rows.with_texts([INT + text for text in batch.rows.texts()])
                    batch = batch._replace(rows=rows)
                if batch.rows.size:
                    yield partial(watch.add_batch, batch, late_fate(part.dialect))


class _Present:
    """The newest time, plus the wall time since a row came."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._since = monotonic()
        self._taken_before = watch.rows_taken

    def take(self, step: Step) -> bool:
        """Whether the stream has shown life. Rows that are skipped as late show none, or a clock
        that was led astray would blind the watch in silence; but a restart has to get past some."""
        before = self._watch.rows_taken
        step()
        if alive := before == self._taken_before or before < self._watch.rows_taken:
            self._since = monotonic()
        return alive

    def pass_until(self, moment: float) -> None:
        """`moment` is when a wait began in which nothing came. Its end could be after a suspension,
        from which rows that are waiting have not yet been read."""
        watch, elapsed = self._watch, moment - self._since
        if not (watch.core and watch.clock):
            return
        if watch.clock == Clock("number"):
            raise ValueError("a live source needs times that are datetimes or seconds")
        doubted = watch.core.hold.state.doubted
        if doubted != NEVER and elapsed > DOUBT and not watch.rules.reorder:
            now = datetime.now(None if watch.clock.kind == "naive" else UTC)
            if doubted <= watch.clock.ticks(
                now.timestamp() if watch.clock.kind == "number" else now
            ):
                watch.flush()  # a leap in a history that is being replayed
                self._since = monotonic()
                return
        if (newest := watch.newest) is not None:
            watch.wait(min(newest + round(elapsed * SECOND), MAX_COUNT))


def _replayed(steps: Steps) -> Generator[bool, None, None]:
    with closing(steps):
        for step in steps:
            step()
            yield True


def _live(watch: Watch, steps: Steps, ahead: int) -> Generator[bool, None, None]:
    arrivals: SimpleQueue[Step | BaseException | None] = SimpleQueue()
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
    present = _Present(watch)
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


def taken(
    watch: Watch, steps: Steps, finished: bool, ahead: int = 1
) -> Generator[bool, None, None]:
    """Takes the steps, and yields True after each. Unless their source is `finished`, another
    thread waits for them, up to `ahead` at a time, and each tick with none yields False."""
    return _replayed(steps) if finished else _live(watch, steps, ahead)


def events_of(watch: Watch, progress: Iterator[bool]) -> Iterator[Event]:
    """At the end of the source, the rows that are held are followed too."""
    try:
        for _ in progress:
            yield from watch.take_events()
    except Exception:
        yield from watch.take_events()
        raise
    watch.flush()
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
                present.take(_step_for(watch, coming.result()))
                coming = asyncio.ensure_future(anext(remaining, end))
            for event in watch.take_events():
                yield event
    finally:
        coming.cancel()
    for event in events_of(watch, iter(())):
        yield event
