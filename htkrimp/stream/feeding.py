"""Feeds a source to a stream. No lock is held while user code makes the next transaction."""

from contextlib import closing
from time import perf_counter
from typing import Any

from ..model.clock import given_time
from ..model.names import merged
from ..model.transactions import copy_transaction, is_missing
from ..sources.base import UNGROUPED, Objects, Request, Source, Text
from ..sources.options import MASKED
from ..util.progress import Progress
from .guard import Guard


def add_slowly(guard: Guard, items: Any, time: Any, *group: Any) -> None:
    """Adds what the gate hands back from `add`. A failure leaves the stream as it was."""
    row, time = copy_transaction(items), None if time is None else given_time(time)
    with guard as stream:
        began = perf_counter()
        stream.tidy()
        stream.seconds_reading += perf_counter() - began
        before = stream.settings, stream.group_type  # The first group changes these.
        try:
            stream.add(row, time, *group)
        except Exception:
            stream.settings, stream.group_type = before
            raise
        stream.open(guard)


def _pour(guard: Guard, objects: Objects, source: Source, progress: Progress) -> None:
    remaining, grouped = iter(objects.rows), False
    while handed_back := guard.pour(remaining, objects.timed):
        items, time, *group = handed_back
        if grouped and any(map(is_missing, group)):  # Entering would shut the short cut.
            source.count(1, *UNGROUPED)
            continue
        row, time = copy_transaction(items), given_time(time) if objects.timed else None
        with guard as stream:
            stream.add(row, time, *group, keep=True)
            grouped = bool(stream.group_type)
            stream.tidy()
            progress.reach(source.position or stream.transactions)
            stream.open(guard)


def feed(guard: Guard, source: Source, lasting: bool = False) -> None:
    """Unless the stream is `lasting`, nobody asks it meanwhile, and no more is to come."""
    began = perf_counter()
    with guard as stream:
        stream.flush()
        if source.options.mask:
            stream.notes[MASKED] = True
        request = Request(stream.settings, stream.resources, *stream.times_so_far(), lasting)
        seconds, first_id, scanned = stream.seconds_reading, stream.store.state.ids, False
    with closing(source.parts(request)) as parts:
        part = next(parts, None)  # By now a source knows its size.
        if source.group_type or not isinstance(part, Objects | None):  # Objects say it per row.
            with guard as stream:
                stream.use_groups(source.group_type)
        unit = " rows" if isinstance(part, Objects) and not source.size else "B"
        with Progress(request.resources.progress, "reading", unit, source.size) as progress:
            while part is not None:
                if isinstance(part, Objects):
                    _pour(guard, part, source, progress)
                else:
                    from .scanning import add_batches, scan_text

                    scanned = True
                    if isinstance(part, Text):
                        scan_text(guard, part, source, progress)
                    else:
                        add_batches(guard, stream, part, source, progress)
                part = next(parts, None)
    with guard as stream:
        twins = stream.store.spellings.twins(first_id) if scanned else []
        stream.account.add(source.finish(twins))
        stream.names = merged(stream.names, dict(source.item_names()))
        if not lasting:
            stream.release_held()
        stream.tidy()
        stream.seconds_reading = seconds + perf_counter() - began
