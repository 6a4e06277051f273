"""Reads a run's files for a state, leaving out the rows that it has had and its new tail."""

from collections.abc import Iterator
from datetime import tzinfo
from itertools import chain
from typing import Any

from ...core.scanner import Dialect
from ...core.times import NEVER, offsets_in
from ...model.settings import clock_to_hold
from ...sources.base import Hooks, Parts, Request, Text
from ...sources.batch import Batch, Batches
from ...sources.file_source import FileSource
from ...sources.io.compression import CHUNK
from ...sources.io.opening import Input
from ...sources.order.streaming import in_time_order
from ...stream.tail import Form, Part
from . import Ledger
from .fingerprint import SPMF_NAME
from .orders import Orders
from .screens import Events

PLAIN_TAIL = 1 << 18  # So many bytes of plain baskets may follow a half-written line in the tail.
_SCREENS = {"events": Events, "orders": Orders}


class Resumed(FileSource):
    def __init__(self, files: list[Any], hooks: Hooks, ledger: Ledger) -> None:
        hooks = hooks._replace(admit=ledger.admit, loose_numbers=True, raw_rows=True)
        super().__init__(files, ledger.options, hooks)
        self._ledger, self._tail = ledger, ledger.tail
        self.earliest = -NEVER
        """This is the time of the earliest row that it has read."""

    def _use(self, request: Request, dialect: Dialect, form: Form, keep: bool = True) -> Parts:
        """Empties the tail into the miner, unless it has this form and is to be kept."""
        tail = self._tail
        if tail.transactions and not (keep and (tail.dialect, tail.form) == (dialect, form)):
            yield from tail.parts(request)
            if tail.form in _SCREENS:
                _SCREENS[tail.form](self, self._ledger, request.settings).release()
            tail.transactions = []
        tail.dialect, tail.form = dialect, form

    # ---- Batches ----

    def _checked(self, batches: Iterator[Batch], zone: tzinfo | None) -> Iterator[Batch]:
        """Puts batches on the tail's clock, and refuses rows that no hashes tell about."""
        unknown = self._ledger.hashes.unknown_until
        for batch in (self.on_clock(it, self._tail.clock) for it in batches if it.text):
            self.earliest = min(self.earliest, first := min(batch.times))
            sure = self._ledger.again or self._ledger.is_appended(self, batch.places[0])
            if unknown is not None and first <= unknown and not sure:
                raise self.error(
                    f"the state cannot tell which rows up to {batch.clock.time(unknown)} it has"
                    " had, as an earlier release or a program fed them, or its window has left"
                    " them: feed only later rows, or add --again if all are new",
                    batch,
                    batch.times.index(first),
                )
            yield batch._replace(offsets=offsets_in(zone, batch.times)) if zone else batch

    def _batches(self, request: Request, part: Batches) -> Parts:
        if not (first := next((batch for batch in part.batches if batch.text), None)):
            return
        form: Form = "orders" if part.with_ids else "events"
        ledger, tail, options = self._ledger, self._tail, self.options
        if ledger.newest == NEVER and not tail.transactions:
            tail.clock = clock_to_hold(first.clock, first.times[0])
        yield from self._use(request, part.dialect, form)
        screen = _SCREENS[form](self, ledger, request.settings)
        zone = request.settings.timezone if tail.clock.kind == "aware" else None
        batches = screen.batches(self._checked(chain([first], part.batches), zone))
        lenient = options.allow_late or options.skip_bad_rows
        if lenient and tail.clock.timed and not request.settings.reorder:
            batches = in_time_order(batches, self, request)
        yield part._replace(batches=batches)
        newest = ledger.newest
        only_new = self.earliest >= newest if part.with_ids else self.earliest > newest
        if tail.clock.timed and (only_new or ledger.passed):
            ledger.doubt = None

    # ---- Plain baskets ----

    def _text(self, request: Request, text: Text) -> Parts:
        """A half-written last line joins the tail, and so does a short text after one."""
        tail, name = self._tail, text.name.encode(errors="replace")
        room = PLAIN_TAIL - sum(len(parts[0].text) for parts in tail.transactions)
        is_short = bool(tail.transactions) and len(text.stream.peek(max(room, 1))) < room
        yield from self._use(request, text.dialect, "baskets", keep=is_short)
        half: list[Part] = []

        def whole_lines() -> Iterator[bytes]:
            last, names = b"", []
            while chunk := text.stream.read(CHUNK):
                data = last + chunk
                end = data.rfind(b"\n", 0, -1) + 1 or max(len(data) - CHUNK, 0)
                names += SPMF_NAME.findall(data, 0, end) if text.dialect.syntax == "spmf" else []
                yield data[:end]
                last = data[end:]
            number, key = self._ledger.half_lines.pop(text.name, (0, ""))
            if key and not last.count(b'"') % 2:  # Else a quoted cell may have begun above it.
                half.append(Part(0, 0, name, b"".join([*names, last]), number - len(names), key))
            else:
                yield last

        if tail.transactions:
            tail.transactions.append([Part(0, 0, name, b"".join(whole_lines()), text.first_line)])
        else:
            yield text._replace(stream=Input.of_chunks(text.name, whole_lines()))
        tail.transactions += ([part] for part in half)

    def parts(self, request: Request) -> Parts:
        told, ledger, tail = request, self._ledger, self._tail
        if request.clock and request.newest:
            ledger.newest = tail.clock.rescaled(request.newest[0], request.clock)
        if tail.transactions and tail.clock.timed:  # How a time is read may depend on the last.
            time, offset, *_ = max(parts[0] for parts in tail.transactions)
            told = request._replace(clock=tail.clock, newest=(time, offset))
            ledger.newest = max(ledger.newest, time)
        for part in super().parts(told):
            if isinstance(part, Batches):
                yield from self._batches(request, part)
            elif isinstance(part, Text):
                yield from self._text(request, part)
        if ledger.doubt:
            raise ledger.doubt
        if ledger.half_line_doubt and not ledger.passed:
            raise ledger.half_line_doubt
        tail.lines_without_rows += [key for _, key in ledger.half_lines.values()]
