"""A source is given a request, and yields three kinds of part: plain baskets as text for the
scanner, Python's rows for the gate, and batches for everything else."""

from array import array
from collections.abc import Callable, Generator, Hashable, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple, Self

from ..core.ordering import RETIMED, Hold, Moved
from ..core.scanner import Dialect, Report
from ..core.spelling import folded_keys
from ..model.account import Account
from ..model.clock import Clock
from ..model.errors import InputError, option
from ..model.names import Names, merged
from ..model.settings import Resources, Settings
from .batch import Batch, Batches, Places
from .io.opening import Input
from .options import Options

UNGROUPED = "row", "with no group skipped"


class Text(NamedTuple):
    name: str
    stream: Input  # It gives UTF-8.
    dialect: Dialect
    first_line: int = 1
    size: int | None = None
    fields: Sequence[str] = ()
    """These name the columns that the dialect marks as fields: ids, times, groups or names."""
    roles: Mapping[str, list[int]] = {}
    """Roles are as in Chosen, but index `fields`. A text with roles is a table, not baskets."""
    stepped: Sequence[int] = ()
    """These fields hold a value for each item, parted by STEP. The last holds those items."""
    in_order: bool = False
    """Some formats have their rows in time order, and those are never sorted."""

    def as_events(self, time: str = "time") -> "Text":
        """Marks the text as being in time order, with the time as its one field."""
        return self._replace(fields=[time], roles={"time": [0], "group": []}, in_order=True)


class Objects(NamedTuple):
    rows: Iterable[Any]  # A row is its items, or if `timed` (time, items) or (time, items, group).
    timed: bool = False


Parts = Generator[Text | Objects | Batches, None, None]


class Request(NamedTuple):
    """A request tells a source about the miner or the monitor that reads it."""

    settings: Settings
    resources: Resources
    clock: Clock | None = None
    """The times that the reader has had so far are on this clock."""
    newest: tuple[int, int] | None = None
    """The newest of those times has these ticks and this offset."""
    may_be_asked: bool = True
    """If the reader answers while it reads, a pipe's lines have to be taken as they come."""


class Hooks(NamedTuple):
    """Hooks are what the command line or a cluster adds to the reading of a source."""

    admit: Callable[[Any, Input, str, int], bool] | None = None
    """This decides whether to read a file, given its input below the header, its dialect's syntax
    or "binary", and the number of its next line. It may take lines off the input."""
    years: list[int] | None = None
    """The source keeps here what is known of the years of dates that have none: see Years."""
    first_rows: dict[str, list[str]] | None = None
    """The source keeps here the columns that earlier inputs wrote once for each transaction, each
    with the last id and cell."""
    ids: "array[int] | None" = None
    """A long table adds the hashes of its transactions' ids to this, in ascending order."""
    loose_numbers: bool = False
    """If true, the source's 7 is the miner's "7", and the other way round."""
    whole_input: bool = False
    """If true, nobody asks a question until all of the input has been read."""
    skips_any_line: bool = False
    """If true, no line is too bad to be skipped."""
    raw_rows: bool = False
    """If true, batches have places, and late rows as they were written. A table with ids then has
    a line for the rows that share an id and a time, with the id in place of a group. Under `by`
    the id starts with the group and a carriage return, which no cell holds."""


class Source:
    """A source stands for transactions that have not been read yet."""

    def __init__(self, options: Options | None = None, hooks: Hooks | None = None) -> None:
        self.options, self.hooks = options or Options(), hooks or Hooks()
        self.restart()

    def with_hooks(self, hooks: Hooks) -> Self:
        """Returns a copy that is read with these hooks."""
        other = copy(self)
        Source.__init__(other, self.options, hooks)
        return other

    def restart(self) -> None:
        self.position = 0
        """So many bytes have been read."""
        self.size: int | None = None
        """`position` will go this far, if that is known."""
        self.group_type: type | None = str if self.options.by else None
        """Under `by`, the groups' labels are of this type."""
        self.years = [] if self.hooks.years is None else self.hooks.years
        self.delimiter: str | None = None
        """The last file's delimiter helps to tell the next one's."""
        self.header: list[str] = []
        """The header is that of the last file that had one."""
        self.names: dict[Hashable, str] = {}
        """The `name` column gives the items these names."""
        self.places = Places()
        self.account = Account()
        self._good_rows = 0

    @property
    def finished(self) -> bool:
        """Tells whether it can be read to its end without waiting for a writer."""
        return True

    def parts(self, request: Request) -> Parts:
        raise NotImplementedError

    def item_names(self) -> Names:
        """Returns the names that it knows once it has been read, by the labels that it gave."""
        names = merged(self.names, self.options.names)
        return folded_keys(names) if self.options.fold else names

    def summary(self) -> str:
        """Says how it was read, and what was skipped or changed."""
        return str(self.account)

    # ---- What its readers tell it ----

    def advance(self, size: int) -> None:
        self.position += size

    def tell(self, manner: str) -> None:
        """Notes something about how it is read."""
        self.account.manners[manner] = None

    def count(self, number: int, thing: str, fate: str = "skipped") -> None:
        self.account.count(number, thing, fate)

    def note(self, report: Report) -> None:
        """Takes in what the core found in a block of text."""
        self._good_rows += report.rows
        self.count(report.blank_lines, "blank line")
        self.count(report.bad_rows, "bad row")
        self.count(report.headers, "repeated header")
        self.count(report.ungrouped, *UNGROUPED)

    def count_moved(self, hold: Hold, before: Moved) -> None:
        retimed = "given the newest time"
        fate = retimed if hold.rules.late == RETIMED else "skipped"
        self.count(hold.moved.late - before.late, "late row", fate)
        self.count(hold.moved.lone - before.lone, "lone row", f"far ahead {retimed}")

    def reject(self, rows: int) -> None:
        """Counts as bad some rows that had been noted as good."""
        self._good_rows -= rows
        self.count(rows, "bad row")

    def note_layout(self, delimiter: str, header: list[str]) -> None:
        self.delimiter, self.header = delimiter, header or self.header

    def note_sorted(self, size: int) -> None:
        """A whole table has been sorted, and gives `size` bytes of batches from now on."""
        self.position, self.size = 0, size

    def note_group_type(self, kind: type | None) -> None:
        self.group_type = kind

    def finish(self, twins: list[list[str]]) -> Account:
        """Completes its account with the labels that turned out to look alike."""
        self.account.twins, self.account.folded = twins, self.options.fold
        return self.account

    # ---- Errors ----

    def check_any_left(self, name: str) -> None:
        """Raises if all rows of its text were bad ones."""
        bad = self.account.counts.get(("bad row", "skipped"))
        if bad and self._good_rows <= 0:
            how = f"leave out {option('skip_bad_rows')}"
            if self.hooks.skips_any_line:
                how = "give `htkrimp mine` the same reading flags"
            raise InputError(f"all {bad:,} rows are bad: {how} to see why", name)

    def error(self, cause: object, batch: Batch, row: int = 0) -> InputError:
        """Returns an error that names the place of a row, as far as that is known."""
        if batch.places:
            return self.places.error(batch.places[row], str(cause))
        return InputError(str(cause), self.places.name)

    def on_clock(self, batch: Batch, clock: Clock) -> Batch:
        """Returns the batch in that clock's ticks, or raises an error that says why it cannot."""
        if fitting := batch.on(clock) or (not batch.text and Batch(b"", clock=clock)):
            return fitting
        row = 0
        try:
            clock.check_followed_by(batch.clock)
            for row, ticks in enumerate(batch.times):  # noqa: B007
                clock.ticks(batch.clock.time(ticks))
        except ValueError as error:
            raise self.error(error, batch, row) from None
        raise self.error("a time is out of range", batch)
