"""Tells whether rows with ids repeat those that a state has had, go on, or start again.

A batch has a line for the rows that share an id and a time, with the id in place of a group.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from ...core.lines import hash_rows
from ...core.scanner import JOINT
from ...model.parameters import DAY, SECOND
from ...sources.batch import Batch
from ...sources.tables.times import HOUR, LONGEST_VISIT
from ...stream.tail import Part, Transaction
from .hashes import Chunk
from .screens import TAIL, Screen

MANY = 8  # So many ids do not all come again with their items by chance.
AT_ONCE = 1 << 14  # This many transactions are looked up together.
_JOINT = JOINT.encode()


def _items(parts: Transaction) -> set[bytes]:
    return {item for part in parts for item in part.text.split(_JOINT) if item}


def _hashes_of(lines: list[bytes]) -> list[int]:
    """The hashes leave room for an hour's number to be added."""
    return [hash >> 1 for hash in hash_rows(b"\n".join(lines), array("q", bytes(8 * len(lines))))]


def _id_hashes(orders: list[Transaction]) -> list[int]:
    return _hashes_of([parts[0].id for parts in orders])


def _digests(orders: list[Transaction]) -> list[int]:
    return _hashes_of([_JOINT.join([parts[0].id, *_items(parts), b"#"]) for parts in orders])


class Orders(Screen):
    """A transaction is recorded by its id's hash: plus its hour, where ids may start again."""

    _same_place = 0  # This is where the first id comes again with the items that it had.

    def _since(self, part: Part) -> int:
        """Rows of the same id from this time on are one transaction, as they are in one table."""
        midnight = part.time - (part.time + part.offset * SECOND) % DAY
        if self._source.options.daily_ids:
            return midnight
        return min(part.time - LONGEST_VISIT + 1, midnight)

    def _key(self, part: Part) -> object:
        day = (part.time + part.offset * SECOND) // DAY
        return (part.id, day) if self._source.options.daily_ids else part.id

    def _span(self, orders: list[Transaction]) -> Chunk:
        """Ids rise with their digits as a rule, so that few chunks have to be read."""
        if self._restarts:
            times = [parts[0].time for parts in orders]
            return Chunk(True, min(times) - DAY, max(times))
        numbers = [int(re.sub(rb".*\r|\D", b"", parts[0].id)[-18:] or 0) for parts in orders]
        return Chunk(True, min(numbers), max(numbers))

    def _record(self, transactions: list[Transaction]) -> None:
        if not transactions:
            return
        marks = _id_hashes(transactions)
        if self._restarts:
            hours = [parts[0].time // HOUR for parts in transactions]
            marks = [mark + hour for mark, hour in zip(marks, hours, strict=True)]
        if self._tail.clock.timed:
            parts = [part for parts in transactions for part in parts]
            times = array("q", [part.time for part in parts])
            rows = hash_rows(b"\n".join([part.id + part.text for part in parts]), times, True)
            self._hashes.add(Chunk(False, min(times), max(times)), rows.tobytes())
        else:
            marks += _digests(transactions)
        self._hashes.add(self._span(transactions), array("q", marks).tobytes())

    # ---- With times ----

    def _without_fed(self, batch: Batch) -> Batch:
        span = Chunk(False, min(batch.times), max(batch.times))
        if span.first > self._newest:
            return batch
        hashes, rows = hash_rows(batch.text, batch.times, True), []
        fed, remaining = self._hashes.count(set(hashes), span, self._earlier), iter(hashes)
        for time, offset, line, place in batch.rows():
            id, *items = line.split(_JOINT)
            new = [item for item in filter(None, items) if next(remaining) not in fed]
            self._ledger.passed += sum(map(bool, items)) - len(new)
            if new or not (any(items) or next(remaining) in fed):
                rows.append((time, offset, _JOINT.join([id, *new, b""]), place))
        return Batch.of(rows, batch.clock)

    def _add_timed(self, orders: list[Transaction]) -> None:
        """A row that is late goes on with no transaction, and is left to be judged as late."""
        probes = []
        for hash, (first, *_) in zip(_id_hashes(orders), orders, strict=True):
            hours = self._since(first) // HOUR, min(first.time, self._newest) // HOUR
            early, late = hours if self._restarts else (0, 0)
            probes.append(range(hash + early, hash + late + 1))
        known = self._hashes.count(set().union(*probes), self._span(orders), self._earlier).keys()
        tail = {parts[0].id: parts for parts in self._tail.transactions}
        for parts, probe in zip(orders, probes, strict=True):
            first, old = parts[0], tail.get(parts[0].id)
            again = not known.isdisjoint(probe) and first.time >= self._newest - self._delay
            if again and not (old and old[0].time <= first.time):
                raise self._source.places.error(
                    first.place,
                    "this row goes on with a transaction that the state has closed: feed whole"
                    " transactions to a new --state file, or add --again if the ids start again",
                )
            if again and old and not (self._restarts and old[0].time < self._since(first)):
                old += parts
            else:
                self._tail.transactions.append(parts)

    # ---- Without times ----

    def _add_untimed(self, orders: list[Transaction], opening: Transaction) -> None:
        """Notes the ids that come again, by whether they have the items that they had.

        An overlap may start in the middle of a transaction, and the last run may have ended in one.
        """
        ids, digests, tail = _id_hashes(orders), _digests(orders), self._tail.transactions
        known = self._hashes.count({*ids, *digests}, self._span(orders), self._earlier)
        by_id, last = {parts[0].id: parts for parts in tail}, tail[-1] if tail else []
        for parts, id, digest in zip(orders, ids, digests, strict=True):
            old = by_id.get(parts[0].id) if id in known else None
            if parts is opening and old is last and self._goes_on(parts[0], digest in known):
                last += parts
                continue
            tail.append(parts)
            if id not in known:
                continue
            new, before = _items(parts), _items(old or [])
            at_an_end = (parts is opening and new <= before) or (old is last and new >= before)
            if digest in known or at_an_end:
                self._same_place = self._same_place or parts[0].place
                self._returns["same"] += 1
            else:  # The items of one that has left the tail are not known, and so may be fewer.
                self._returns["cut" if new <= before or new >= before else "changed"] += 1

    def _goes_on(self, first: Part, same: bool) -> bool:
        """Tells whether the last id was cut, if it comes first. Numbering may begin with it."""
        restarts = first.id.decode() == self._ledger.first_id
        return self._ledger.is_appended(self._source, first.place) or not (same or restarts)

    def _check_no_repeat(self) -> None:
        """In an export that is sorted otherwise, the two that an overlap cuts may be anywhere."""
        same, cut, changed = (self._returns[kind] for kind in ("same", "cut", "changed"))
        if same and not changed and cut <= (2 if same >= MANY else 0):
            raise self._source.places.error(
                self._same_place,
                "this id, like all that come again, has the items that the state has had for it:"
                " feed only what is new, or add --again if all of it is",
            )

    # ---- Either way ----

    def _parts(self, batches: Iterator[Batch]) -> Iterator[Part]:
        for batch in map(self._without_fed, batches):
            lines = self._half_lines_in(batch)
            for time, offset, line, place in batch.rows():
                cut = line.index(_JOINT)
                yield Part(time, offset, line[:cut], line[cut:], place, lines.get(place, ""))

    def _passed_on(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        self._returns: Counter[str] = Counter()
        orders = (list(parts) for _, parts in groupby(self._parts(batches), self._key))
        opening: Transaction = []
        while some := list(islice(orders, AT_ONCE)):
            opening = opening or some[0]
            self._ledger.first_id = self._ledger.first_id or opening[0].id.decode()
            if not self._earlier:
                self._tail.transactions += some
            elif self._tail.clock.timed:
                self._add_timed(some)
            else:
                self._add_untimed(some, opening)
            yield self.release(TAIL)
        self._check_no_repeat()
