"""From a source into a stream. No lock is held while user code makes the next transaction."""

from contextlib import closing
from time import perf_counter
from typing import Any

from ..core.scanner import Report
from ..model.clock import plain_time
from ..model.transactions import copy_transaction
from ..sources.base import Objects, Source
from ..util.progress import Progress
from .guard import Guard


def add_slowly(guard: Guard, items: Any, time: Any) -> None:
    """For what the short cut hands back from `add`. A failure leaves the stream as it was."""
    row, time = copy_transaction(items), None if time is None else plain_time(time)
    with guard as stream:
        began = perf_counter()
        stream.tidy()
        stream.count_reading(stream.seconds_reading + perf_counter() - began)
        if stream.holding:
            stream.holding.put(stream, row, time)
        else:
            stream.add(row, time)
            stream.open(guard)


def _pour(guard: Guard, objects: Objects, source: Source, progress: Progress) -> None:
    remaining = iter(objects.rows)
    while handed_back := guard.pour(remaining, objects.timed):
        row, time = copy_transaction(handed_back[0]), handed_back[1]
        with guard as stream:
            time = plain_time(time) if objects.timed else None
            if stream.holding:  # which the short cut would pass by
                stream.holding.put(stream, row, time)
                continue
            stream.add_or_keep(row, time)
            stream.tidy()
            progress.reach(source.position or stream.transactions)
            stream.open(guard)


def feed(guard: Guard, source: Source, lasting: bool = False) -> None:
    """Unless the stream is `lasting`, nobody asks it meanwhile, and no more is to come."""
    source.patient |= not lasting
    began = perf_counter()
    with guard as stream:
        stream.flush()
        settings, resources, seconds = stream.settings, stream.resources, stream.seconds_reading
        first_id, scanned = stream.store.state.ids, False
    with closing(source.parts(settings, resources)) as parts:
        part = next(parts, None)  # by now a source knows its size
        with guard as stream:
            stream.use_groups(source.group_type)
        unit = " rows" if isinstance(part, Objects) and not source.size else "B"
        with Progress(resources.progress, "reading", unit, source.size) as progress:

            def note(report: Report) -> None:
                source.note(report)
                progress.reach(source.position)

            while part is not None:
                if isinstance(part, Objects):
                    _pour(guard, part, source, progress)
                elif settings.reorder:
                    from .holding import feed_held

                    feed_held(guard, part, source, lambda: progress.reach(source.position))
                else:
                    from .scanning import scan

                    scanned = True
                    dialect = part.dialect._replace(loose_numbers=source.loose_numbers)
                    scan(guard, part._replace(dialect=dialect), source.size, note)
                part = next(parts, None)
    with guard as stream:
        source.account.twins = stream.store.spellings.twins(first_id) if scanned else []
        source.account.folded = source.folds
        stream.account.add(source.account)
        stream.learn_names(source.item_names())
        if not lasting:
            stream.release_held()
        stream.tidy()
        stream.count_reading(seconds + perf_counter() - began)
