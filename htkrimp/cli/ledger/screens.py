"""Passes over the rows that a state has had. Rows with ids need more, which orders.py adds.

New rows join the tail, and their hashes are recorded as they leave it for the miner.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress
from math import inf

from ...core.lines import hash_rows
from ...model.settings import Settings, held_ticks
from ...sources.base import Source
from ...sources.batch import PLACES, Batch
from ...stream.tail import Part, Transaction, batch_of
from . import Ledger
from .hashes import Chunk

TAIL = 1000  # The tail keeps at most this many transactions.


class Screen:
    def __init__(self, source: Source, ledger: Ledger, settings: Settings) -> None:
        tail, hashes, clock = ledger.tail, ledger.hashes, ledger.tail.clock
        self._source, self._ledger, self._tail, self._hashes = source, ledger, tail, hashes
        self._newest = self._latest = ledger.newest  # The second rises as rows leave the tail.
        self._delay = held_ticks(settings.reorder, clock, "reorder") if clock.timed else 0
        dated = clock.dated or (clock.timed and settings.in_seconds)
        self._restarts = dated and source.options.daily_ids is not False  # Ids may start again.
        count = len(hashes.chunks)
        self._record(tail.transactions)
        self._earlier = [] if ledger.again else hashes.chunks[:]
        """These chunks cover all that earlier runs fed, including the tail."""
        del hashes.chunks[count:]

    def _record(self, transactions: list[Transaction]) -> None:
        raise NotImplementedError

    def _passed_on(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        raise NotImplementedError

    def _half_lines_in(self, batch: Batch) -> dict[int, str]:
        """Takes the keys of the half-written lines among these new rows, by place."""
        lines = self._ledger.half_lines
        names = enumerate(self._source.places.inputs if lines else ())
        known = {n * PLACES + lines[name][0]: name for n, name in names if name in lines}
        found = known.keys() & batch.places if known else ()
        return {place: lines.pop(known[place])[1] for place in found}

    def release(self, keep: int = 0) -> Batch:
        """Takes all but the last so many transactions out of the tail."""
        tail = self._tail.transactions
        leaving = tail[: -keep or None]
        del tail[: len(leaving)]
        self._record(leaving)
        self._latest = max([self._latest, *(parts[0].time for parts in leaving)])
        return batch_of(leaving, self._tail.clock)

    def batches(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Yields the transactions that leave the tail. No late one may stay in it."""
        old = {id(parts): parts for parts in self._tail.transactions}
        yield from self._passed_on(batches)
        latest, keep = self._latest, 0
        for parts in self._tail.transactions:
            is_late = id(parts) not in old and parts[0].time < latest - self._delay
            latest, keep = max(latest, parts[0].time), 0 if is_late else keep + 1
        yield self.release(keep)


def _split(batch: Batch, count: int) -> tuple[Batch, Batch]:
    text, times, offsets, places, clock = batch
    end = len(text.rsplit(b"\n", len(times) - count + 1)[0]) + 1
    head = Batch(text[:end], times[:count], offsets[:count], places[:count], clock)
    return head, Batch(text[end:], times[count:], offsets[count:], places[count:], clock)


class Events(Screen):
    """A row with no id is a transaction, and two may be alike. So each one fed excuses only one."""

    def _record_batch(self, batch: Batch) -> None:
        if batch.times and batch.clock.timed:
            chunk = Chunk(False, min(batch.times), max(batch.times))
            self._hashes.add(chunk, hash_rows(batch.text, batch.times).tobytes())

    def _record(self, transactions: list[Transaction]) -> None:
        self._record_batch(batch_of(transactions, self._tail.clock))

    def _newest_rows(self, batches: list[Batch]) -> list[int]:
        """Returns the hashes of the newest time's rows, as equal rows may differ in text."""
        rows = (zip(it.times, hash_rows(it.text, it.times), strict=True) for it in batches)
        return [hash for time, hash in chain.from_iterable(rows) if time == self._newest]

    def _most_repeats(self, opening: list[Batch]) -> float:
        """Returns how many rows may be repeats, if an input starts just at the newest time.

        An export starts with all the rows of that time, or the last few. Others are only alike.
        """
        old = self._newest_rows([batch_of(self._tail.transactions, self._tail.clock)])
        new = self._newest_rows(opening)
        if Counter(old) <= Counter(new):
            return inf
        return next((count for count in range(len(old), 0, -1) if old[-count:] == new[:count]), 0)

    def _new_rows(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        opening = []
        for batch in batches:
            opening.append(batch)
            if not batch.times[0] == batch.times[-1] == self._newest:
                break
        most = self._most_repeats(opening) if opening[0].times[0] == self._newest else inf
        used: Counter[int] = Counter()  # It counts the repeats of the last batch's times.
        for batch in chain(opening, batches):
            span = Chunk(False, min(batch.times), max(batch.times))
            if span.first > self._newest or self._ledger.is_appended(self._source, batch.places[0]):
                yield batch
                continue
            hashes, is_new = hash_rows(batch.text, batch.times), []
            fed = self._hashes.count(set(hashes), span, self._earlier) - used
            used = used if span.first == span.last else Counter()
            for hash in hashes:
                is_new.append(not fed.get(hash) or self._ledger.passed >= most)
                if not is_new[-1]:
                    fed[hash] -= 1
                    used[hash] += 1
                    self._ledger.passed += 1
            yield Batch.of(compress(batch.rows(), is_new), batch.clock)

    def _passed_on(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        for batch in self._new_rows(batches):
            lines, count = self._half_lines_in(batch), len(batch.times) - TAIL
            if count > 0:  # Most rows need not pass through the tail one by one.
                head, batch = _split(batch, count)
                yield self.release()
                self._record_batch(head)
                self._latest = max(self._latest, max(head.times))
                yield head
            self._tail.transactions += (
                [Part(time, offset, b"", text, place, lines.get(place, ""))]
                for time, offset, text, place in batch.rows()
            )
            yield self.release(TAIL)
