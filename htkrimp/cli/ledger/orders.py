"""The ids of a table against those that were fed: do they go on, repeat, or start again?

Rows that go on with a transaction of the tail are moved there, and so are those of the table's
last transactions. All the others are left in the database, to be grouped as usual.
"""

from array import array
from math import inf
from typing import Any

from ...core.scanner import JOINT
from ...core.times import offsets_in
from ...model.errors import InputError
from ...sources.tables.times import LONGEST_VISIT
from ...stream.fed import IDS, TAIL, VISITS, VISITS_KEPT, Chunk, Reading, TailRow, transactions_of
from .hashing import SQL_JOINT, HashedTable, in_hex, items_of

CHUNK_IDS = 1 << 15
BIAS = 1 << 62  # makes a moment unsigned


def _item_hashes(parts: list[TailRow]) -> set[int]:
    hashes = "".join(part.hashes for part in parts)
    return {int(hashes[at : at + 8], 16) for at in range(0, len(hashes), 8)}


class Orders:
    def __init__(self, table: HashedTable) -> None:
        self._table, self._fed, self._kept = table, table.fed, table.kept
        self._run, self._row, self._id, self._tick = table.run, table.row, table.id, table.tick
        self._keys = ", ".join(table.kept.keys)
        self._tail = transactions_of(table.fed.tail)
        digits = f"regexp_replace({table.kept.id}, '[^0-9]', '', 'g')"
        self._number = f"coalesce(TRY_CAST(right({digits}, 18) AS BIGINT), 0)"
        """SQL for a number that rises with an id's digits, so that few chunks have to be read."""

    def _from(self, time: int) -> int:
        """The first ticks that are not before this moment."""
        return -(-time // self._tick)

    def _error(self, id: int, place: int, cause: str) -> InputError:
        (text,) = self._row(f"SELECT {self._kept.id} FROM kept WHERE {self._id} = {id} LIMIT 1")
        return self._kept.places.error(place, f"{text.split(JOINT)[0][:60]!r} {cause}")

    # ---- The ids that are known ----

    def tabulate(self) -> None:
        """Makes the table `orders`, with a row for each transaction, in their order."""
        key, value, grouped = self._number, "0", "groups"
        if self._kept.clock.timed:
            self._kept.group()
        else:
            value, items = "digest", items_of("FROM kept", f"{self._keys}, place")
            grouped = (
                f"(SELECT {self._keys}, 0 AS ticks, min(place) AS opening,"
                f" coalesce(sum(DISTINCT item_hash >> 32) FILTER (item <> ''), 0) AS digest"
                f" FROM {items} GROUP BY {self._keys})"
            )
        if self._kept.day:
            key, value = "ticks", f"ticks * {self._tick} + {BIAS}"
        self._run(
            f"CREATE TABLE orders AS SELECT {self._keys}, {self._id} AS id, {key} AS key,"
            f" ({value})::UBIGINT AS value, ticks AS began, opening FROM {grouped}"
            " ORDER BY began, opening; DROP TABLE IF EXISTS groups"
        )

    def record(self) -> None:
        half, words = self._table.half("opening"), f"{in_hex('id')} || {in_hex('value')}"
        self._table.record(
            VISITS if self._kept.day else IDS,
            "orders",
            CHUNK_IDS,
            lambda rows: f"SELECT {half} AS half, key, {words} AS words FROM orders WHERE {rows}",
        )

    def _load_known(self, since: int) -> bool:
        """Makes the table `known`, of the ids that may come again, unless there are none."""
        if self._kept.day:
            chunks = self._fed.between(VISITS, since - VISITS_KEPT, inf)
        else:
            low, high = self._row(f"SELECT min(n), max(n) FROM (SELECT {self._number} n FROM kept)")
            chunks = [] if low is None else self._fed.between(IDS, low, high)
        if chunks:
            self._table.load("known", ["id", "value"], chunks)
        return bool(chunks)

    # ---- The tail ----

    def _pull(self, rows: str, turn: str) -> list[tuple[Any, TailRow]]:
        """Moves rows out of `kept`, as a part for each transaction and each half-written line.

        `rows` is a query of them with their `row` and `id`. The parts come in the order of the
        expression `turn`, each with its value.
        """
        items, hashes = f"string_agg(concat(items), {SQL_JOINT} ORDER BY place)", "''"
        if not self._kept.clock.timed:
            each = f"list_distinct(string_split({items}, {SQL_JOINT}))"
            hash = in_hex("md5_number_lower(item) >> 32", 8)
            listed = f"[{hash} FOR item IN {each} IF item <> '']"
            hashes = f"coalesce(array_to_string({listed}, ''), '')"
        self._run(f"CREATE OR REPLACE TABLE pulled AS {rows}")
        found = self._run(
            f"SELECT {turn} AS turn, {self._table.half('place')} AS half, id, min(ticks),"
            f" arg_min(east, ticks), {items}, {hashes}, min(place) FROM pulled"
            " GROUP BY turn, half, id ORDER BY turn, half"
        )
        self._run("DELETE FROM kept WHERE rowid IN (SELECT row FROM pulled)")
        times, offsets = array("q", [it[3] for it in found]), array("i", [it[4] for it in found])
        offsets = offsets_in(self._kept.zone, times) if self._kept.zone else offsets
        reading, parts = Reading.of(self._kept.form), []
        for row, offset in zip(found, offsets, strict=True):
            turn, half, id, ticks, _, text, hashes, place = row
            time, line = ticks * self._tick, self._table.half_lines.get(half, "")
            part = TailRow(time, offset, JOINT + text, reading, line, id, False, hashes, place)
            parts.append((turn, part))
        return parts

    def take_tail(self, since: int | None) -> list[TailRow]:
        """The last transactions of those that are not late."""
        timely = "true" if since is None else f"began >= {self._from(since)}"
        last = (
            f"SELECT {self._keys}, id, began, opening FROM orders WHERE {timely}"
            f" ORDER BY began DESC, opening DESC LIMIT {TAIL}"
        )
        rows = f"FROM (SELECT *, rowid AS row FROM kept) JOIN ({last}) USING ({self._keys})"
        tail, before = [], None
        for turn, part in self._pull(rows, "[began, opening, id::HUGEINT]"):
            tail.append(part._replace(goes_on=turn == before))
            before = turn
        return tail

    # ---- With times ----

    def go_on(self, since: int) -> None:
        """Gives the tail's transactions their further rows. Those before `since` are late."""
        if not self._load_known(since):
            return
        same_visit = "true"
        if day := self._kept.day:  # This is the rule by which the ids of one table are judged.
            began = f"((value::BIGINT - {BIAS}) // {self._tick})"
            same_day = f"{day('ticks', 'east')} = {day(began, 'east')}"
            same_visit = f"{same_day} OR ticks - {began} < {LONGEST_VISIT // self._tick}"
        self._run(
            f"CREATE TABLE again AS FROM (SELECT *, rowid AS row, {self._id} AS id FROM kept"
            f" WHERE ticks >= {self._from(since)}) JOIN (SELECT DISTINCT * FROM known) USING (id)"
            f" WHERE {same_visit}"
        )
        tail = {(it[0].id, it[0].moment + BIAS if day else 0): it for it in self._tail}
        for id, value, ticks, place in self._run(
            "SELECT id, value, min(ticks), min(place) AS first FROM again GROUP BY id, value"
            f" ORDER BY first LIMIT {len(tail) + 1}"
        ):
            if (id, value) not in tail or ticks * self._tick < tail[id, value][0].moment:
                raise self._error(
                    id,
                    place,
                    "goes on with a transaction that the state has closed, as it keeps only the"
                    f" last {TAIL:,} open: feed whole transactions to a new --state file, or add"
                    " --again if the ids have started again",
                )
        for value, part in self._pull("FROM again", "value"):
            tail[part.id, value].append(part._replace(goes_on=True))
        self._fed.tail = [part for parts in self._tail for part in parts]

    # ---- Without times ----

    def _is_overlaps_end(self, id: int, first: int) -> bool:
        """Whether an id has other items only as an overlap starts, or the last run ended, in it."""
        items = items_of(f"FROM kept WHERE {self._id} = {id}", "place")
        new = {it for (it,) in self._run(f"SELECT item_hash >> 32 FROM {items} WHERE item <> ''")}
        old = next((parts for parts in reversed(self._tail) if parts[0].id == id), None)
        if old is None:  # An overlap that starts before a full tail has its oldest id too.
            reaches = len(self._tail) >= TAIL and id == first
            return reaches and bool(self._row(f"FROM again WHERE id = {self._tail[0][0].id}"))
        starts_in_it = id == first and new <= _item_hashes(old)
        return starts_in_it or (old is self._tail[-1] and new >= _item_hashes(old))

    def go_on_without_times(self, appended: bool) -> None:
        """Refuses a repeat, and gives the last transaction its further rows if it was cut."""
        fed, last = self._fed, self._tail[-1] if self._tail else []
        first, key = self._row("SELECT id, key FROM orders ORDER BY opening LIMIT 1")
        fed.first_id = first if fed.first_id is None else fed.first_id
        if not self._load_known(0):
            return
        self._run(
            "CREATE TABLE again AS SELECT id, opening, bool_or(orders.value = known.value) AS same"
            " FROM orders JOIN known USING (id) GROUP BY ALL"
        )
        count, id, place = self._row(
            "SELECT count(), arg_min(id, opening), min(opening) FROM again"
        )
        changed = [id for (id,) in self._run("SELECT id FROM again WHERE NOT same LIMIT 3")]
        goes_on = last and last[0].id == first and (appended or first != fed.first_id)
        only_goes_on = goes_on and count == 1 and (appended or changed)
        if count and not only_goes_on and all(self._is_overlaps_end(it, first) for it in changed):
            others = f", and so do {count - 1:,} more" if count > 1 else ""
            raise self._error(
                id,
                place,
                f"comes again with the items that the state has had for it{others}:"
                " feed only what is new, or add --again if all of it is",
            )
        if goes_on:
            rows = f"SELECT *, rowid AS row, {self._id} AS id FROM kept WHERE {self._id} = {first}"
            parts = [part._replace(goes_on=True) for _, part in self._pull(rows, "'one'")]
            fed.tail += parts
            digest = sum(_item_hashes(last + parts))
            fed.add(Chunk(IDS, key, key), first.to_bytes(8) + digest.to_bytes(8))
            self._run(f"DELETE FROM orders WHERE id = {first}")
