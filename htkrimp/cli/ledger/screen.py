"""Does what rows with and without ids both need on their way into a state.

New rows join the tail, and their hashes are recorded as they leave it for the miner.
"""

from collections.abc import Iterator

from ...model.settings import Settings, held_ticks
from ...sources.base import Source
from ...sources.batch import PLACES, Batch
from ...stream.tail import Transaction, batch_of
from . import Ledger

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
