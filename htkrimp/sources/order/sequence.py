"""Rows through a hold, and on as text whose times do not step back."""

from collections.abc import Iterator
from itertools import chain

from ...core.binding import Budget
from ...core.ordering import PASSED, REFUSED, RETIMED, SKIPPED, Hold, Moved
from ...core.scanner import GROUP, TIME, Dialect
from ...model.clock import Clock
from ...model.errors import advice
from ...model.parameters import SECOND
from ...model.reordering import held_ticks, too_late
from ..base import Source, Text
from ..io.faults import skipping
from ..io.opening import Input
from ..options import Options
from .listing import BlockRows


def late_fate(options: Options | Dialect) -> int:
    return RETIMED if options.allow_late else SKIPPED if options.skip_bad_rows else REFUSED


def count_moved(source: Source, hold: Hold, before: Moved, late_row: str = "late row") -> None:
    retimed = "given the newest time"
    fate = retimed if hold.rules.late == RETIMED else "skipped"
    source.count(hold.moved.late - before.late, late_row, fate)
    source.count(hold.moved.lone - before.lone, "lone row", f"far ahead {retimed}")


def _lines(
    batches: Iterator[BlockRows], clock: Clock, hold: Hold, options: Options, source: Source
) -> Iterator[bytes]:
    form = clock.kind != "number", clock.scale == SECOND
    with hold:
        try:
            for batch in batches:
                before = hold.state.rows
                if batch.rows.size and batch.clock.kind != clock.kind:
                    try:
                        clock.check_followed_by(batch.clock)
                    except ValueError as error:
                        raise batch.error(str(error), 0) from None
                lines, late = hold.sort(batch.rows, *form)
                yield lines
                if late:
                    row = hold.state.rows - before
                    time = clock.time(batch.rows.column("times")[row])
                    cause = too_late(time, clock.time(hold.state.clock), options.reorder)
                    ways = f"{advice(allow_late=True)} gives it the newest time, and {skipping()}"
                    raise batch.error(f"{cause}; {ways}", row)
        except ValueError:  # the rows before a bad one are fed, as they are without a hold
            yield hold.sort(None, *form)[0]
            raise
        yield hold.sort(None, *form)[0]
        count_moved(source, hold, Moved())


def sequenced(
    batches: Iterator[BlockRows],
    options: Options,
    source: Source,
    budget: Budget,
    held_later: bool,
    live: bool,
) -> Text | None:
    """If the rows are to be `held_later`, they pass as they are unless the options ask for more."""
    if not (first := next((batch for batch in batches if batch.rows.size), None)):
        return None
    clock, late = first.clock, late_fate(options)
    if held_later and not options.reorder:
        hold = Hold(budget, 0, PASSED, wary=False)
    else:
        delay = held_ticks(options.reorder, clock, "reorder")
        hold = Hold(budget, delay, late, wary=bool(delay) or late != REFUSED)
    name = first.places()[0][0]
    lines = _lines(chain([first], batches), clock, hold, options, source)
    dialect = Dialect(
        syntax="joined",
        roles=bytes([TIME, GROUP * bool(options.by)]),
        times="number" if clock.kind == "number" else "zoned number",
        allow_late=options.allow_late,
        skip_bad_rows=options.skip_bad_rows,
        fold=options.fold,
    )
    return Text(name, Input.of_chunks(name, lines, live), dialect, None, Clock(clock.kind))
