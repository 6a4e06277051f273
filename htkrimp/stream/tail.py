"""Keeps the tail: the last transactions that --state has read, which it saves beside the store.

More of their rows may come, or the rest of a half-written line. Any other reader of the checkpoint
adds them at once.
"""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from ..core.scanner import Dialect
from ..model.clock import Clock
from ..model.errors import InputError
from ..sources.base import Hooks, Parts, Request, Source, Text
from ..sources.batch import Batch, Batches
from ..sources.io.opening import Input


class Part(NamedTuple):
    """A part is some rows of a transaction, or for plain baskets whole lines of a file."""

    time: int
    offset: int
    id: bytes  # See Hooks.raw_rows. It may be empty, and for plain baskets is the file's name.
    text: bytes  # This is a batch's line less that id, or those lines.
    place: int  # For plain baskets this is the first line's number.
    line: str = ""  # This is the key of the half-written line that it comes from, if it does.


Transaction = list[Part]
Form = Literal["baskets", "events", "orders"]
"""A tail holds plain baskets, or rows of batches without ids or with them."""


def batch_of(transactions: Iterable[Transaction], clock: Clock) -> Batch:
    rows = []
    for parts in transactions:
        time, offset, id, _, place, _ = parts[0]
        group = id.rpartition(b"\r")[0]
        rows.append((time, offset, b"".join([group, *(part.text for part in parts)]), place))
    return Batch.of(rows, clock)


class Tail(Source):
    """None of a tail's transactions is late, and all have one dialect and one form."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(hooks=Hooks(loose_numbers=True))
        self.clock, self.dialect = clock, Dialect()
        self.form: Form = "events"
        self.transactions: list[Transaction] = []
        self.lines_without_rows: list[str] = []
        """These are the keys of the half-written lines that were blank, bad or fed before."""

    def parts(self, request: Request) -> Parts:
        if self.form != "baskets":
            batch = batch_of(self.transactions, self.clock)._replace(places=())
            yield Batches(iter([batch]), self.dialect, cut=False)
            return
        for (part,) in self.transactions:
            name = part.id.decode(errors="replace")
            lines = Input.of_chunks(name, iter([part.text]))
            yield Text(name, lines, self.dialect, part.place, len(part.text))

    def take_back(self, key: str | None, file: str, line: int) -> bool:
        """Removes the half-written line with this key, and says whether that was a row."""
        found = any(part.line == key for parts in self.transactions for part in parts)
        if not (found or key in self.lines_without_rows):
            raise InputError(
                "the state was fed this line while it had no line end, and can no longer take it"
                " back now that it has grown: start a new --state file, or feed only the lines"
                " below it",
                file,
                line,
            )
        kept = ([part for part in parts if part.line != key] for parts in self.transactions)
        self.transactions = list(filter(None, kept))
        return found

    def saved(self) -> tuple[Any, ...]:
        """Checkpoints hold the dialect's fields by name, so to rename one needs a migration."""
        transactions = [list(map(tuple, parts)) for parts in self.transactions]
        clock, dialect = self.clock.saved(), self.dialect._asdict()
        return clock, dialect, self.form, transactions, self.lines_without_rows
