"""Keeping a state's last transactions within reach, and taking back a half-written line."""

from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from ...model.clock import Clock
from ...sources.batch import Batch, Batches, Row
from ...stream.fed import TAIL, Fed, Reading, TailRow, moment, parts_of, transactions_of
from ...stream.stream import Stream


class HalfRow(NamedTuple):
    """What a half-written line became. A hold forgets places, so it is found again by this."""

    moment: int
    text: bytes


class Tail:
    def __init__(self, stream: Stream, fed: Fed) -> None:
        self._stream, self._fed = stream, fed

    def use_clock(self, clock: Clock) -> None:
        """Raises unless times on this clock may follow those of the tail."""
        if self._fed.tail:
            self._fed.clock.check_followed_by(clock)
            clock = clock._replace(scale=max(clock.scale, self._fed.clock.scale))
        self._fed.clock = clock

    def release(self, keep: int = 0) -> Iterator[Batches]:
        """Gives up all but the last so many transactions."""
        transactions = transactions_of(self._fed.tail)
        count = sum(map(len, transactions[: max(len(transactions) - keep, 0)]))
        released, self._fed.tail = self._fed.tail[:count], self._fed.tail[count:]
        return parts_of(released, self._fed.clock)

    def take_back(self, key: str) -> bool:
        """Undoes the half-written line with this key, and says whether it could."""
        fed = self._fed
        if any(row.line == key for row in fed.tail):
            kept = ([it for it in parts if it.line != key] for parts in transactions_of(fed.tail))
            fed.tail = [it._replace(goes_on=n > 0) for parts in kept for n, it in enumerate(parts)]
        elif (tid := fed.half_lines.get(key)) is None or (tid and not self._stream.remove(tid)):
            return False
        elif tid:
            fed.half_lines = {it: n - 1 if n > tid else n for it, n in fed.half_lines.items()}
        fed.half_lines.pop(key, None)
        fed.chunks = [chunk for chunk in fed.chunks if chunk.line != key]
        return True

    def holding_back(self, part: Batches, half_rows: dict[str, HalfRow]) -> Iterator[Batches]:
        """Passes on rows without ids, but not a half-written one near the end, or those after it.

        `half_rows` has them by key, and grows as the part is read.
        """
        last: deque[Batch] = deque()

        def all_but_last() -> Iterator[Batch]:
            count = 0
            for batch in (batch for batch in part.batches if batch.text):
                last.append(batch)
                count += len(batch.times)
                while count - len(last[0].times) >= TAIL:
                    count -= len(last[0].times)
                    yield last.popleft()

        batches = all_but_last()
        if first := next(batches, None):
            yield from self.release()
            yield part._replace(batches=chain([first], batches))
        if not (half_rows or any(row.line for row in self._fed.tail)):
            yield from self.release()
            yield part._replace(batches=iter(last))
            return
        surplus = max(sum(len(batch.times) for batch in last) - TAIL, 0)
        for batch in last:
            rows = batch.rows()
            if surplus:
                yield from self.release()
                yield part._replace(batches=iter([Batch.of(islice(rows, surplus), batch.clock)]))
                surplus = 0
            self._append(rows, batch.clock, Reading.of(part))
        for key, half in half_rows.items():
            self._mark(key, half)
        transactions = transactions_of(self._fed.tail)[-TAIL:]
        marked = (n for n, parts in enumerate(transactions) if any(row.line for row in parts))
        yield from self.release(keep=len(transactions) - next(marked, len(transactions)))

    def _append(self, rows: Iterator[Row], clock: Clock, reading: Reading) -> None:
        self.use_clock(clock)
        self._fed.tail += (
            TailRow(moment(ticks, clock), offset, text.decode(), reading, place=place)
            for ticks, offset, text, place in rows
        )

    def _mark(self, key: str, half: HalfRow) -> None:
        """Its time is its own, or else the later one that it was given for being late."""
        tail, text = self._fed.tail, half.text.decode()
        alike = [n for n, row in enumerate(tail) if row.text == text and not row.line]
        found = [n for n in alike if tail[n].moment == half.moment]
        if not found and tail and tail[-1].reading.retimes:
            found = [n for n in alike if tail[n].moment > half.moment]
        if found:
            tail[found[-1]] = tail[found[-1]]._replace(line=key)
