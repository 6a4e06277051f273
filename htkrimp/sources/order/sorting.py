"""Passes batches through a hold, and on as batches whose times do not step back."""

from collections.abc import Iterator
from itertools import chain

from ...core.binding import Budget
from ...core.ordering import Hold, Moved
from ...model.parameters import Amount
from ...model.settings import clock_to_hold, held_ticks, too_late
from ..base import Request, Source
from ..batch import Batch


def in_time_order(
    batches: Iterator[Batch], source: Source, request: Request, delay: Amount | None = None
) -> Iterator[Batch]:
    """Does what `reorder`, or else `delay`, `allow_late` and `skip_bad_rows` ask for."""
    if not (first := next((batch for batch in batches if batch.times), None)):
        return
    options, clock = source.options, clock_to_hold(first.clock, first.times[0])
    delay, budget = options.reorder or delay, Budget(request.resources.memory_limit)
    with Hold(budget, held_ticks(delay, clock, "reorder"), options.late) as hold:

        def ready(batch: Batch) -> Iterator[Batch]:
            rows = batch.timed_rows()
            yield Batch(*hold.sort(rows), clock=clock)
            for ticks in batch.times[rows.taken :][:1]:
                cause = too_late(clock.time(ticks), clock.time(hold.state.clock), delay, True)
                raise source.error(cause, batch, rows.taken)

        if options.allow_late and request.clock and request.newest and not request.settings.reorder:
            # The stream's own newest time counts too, as it cannot take an earlier one.
            hold.put(clock.rescaled(request.newest[0], request.clock), request.newest[1])
            hold.flush()
            hold.pop()
        try:
            for batch in chain([first], batches):
                yield from ready(source.on_clock(batch, clock))
        except ValueError:  # The rows before a bad one are fed, as they are without a hold.
            hold.flush()
            yield from ready(Batch(b""))
            raise
        hold.flush()
        yield from ready(Batch(b""))
        source.count_moved(hold, Moved())
