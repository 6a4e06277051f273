"""What every source gives a miner: parts that are either text for the C scanner, or Python rows."""

from array import array
from collections.abc import Generator, Hashable, Iterable
from datetime import tzinfo
from typing import Any, NamedTuple

from ..core.scanner import Dialect, Report
from ..core.spelling import folded_keys
from ..model.account import Account
from ..model.clock import Clock
from ..model.errors import InputError, option
from ..model.names import Names, merged
from ..model.settings import Resources, Settings
from .io.opening import Input

UNGROUPED = "row", "with no group skipped"


class Text(NamedTuple):
    name: str
    stream: Input  # of UTF-8
    dialect: Dialect
    first_line: int | None = 1  # None if its lines are not those of the user's file
    clock: Clock = Clock()
    size: int | None = None
    zone: tzinfo | None = None  # that of its times, if they do not carry their offsets

    def error(self, cause: str, lines_before: int) -> InputError:
        return InputError(cause, self.name, self.first_line and self.first_line + lines_before)


class Objects(NamedTuple):
    rows: Iterable[Any]  # transactions, or (time, items) pairs if `timed`
    timed: bool = False


Parts = Generator[Text | Objects, None, None]


class Source:
    """Transactions that have not been read yet."""

    size: int | None = None
    """How far `position` will go, where that is known."""
    folds = False
    group_type: type | None = None
    """Of the groups' labels, under `by`. It is str until a part shows that they are integers."""
    loose_numbers = False
    """Its 7 is the miner's "7", and the other way round, as on the command line."""
    ids: "array[int] | None" = None
    """If it is given, a long table adds the hashes of its transactions' ids, in ascending order."""

    patient = False
    """Nobody asks until all of it is read, so a pipe's lines need not be taken as they come."""
    relentless = False
    """No line is too bad to be skipped."""

    def __init__(self) -> None:
        self.years: list[int] = []
        """What is known of the years of dates that have none: see Years. A state keeps it."""
        self.look_up: Names = {}
        """The names that the user gave."""
        self.restart()

    def restart(self) -> None:
        self.position = 0
        """The bytes read so far."""
        self.delimiter: str | None = None
        """That of the last file."""
        self.header: list[str] = []
        """That of the last file that had one."""
        self.names: dict[Hashable, str] = {}
        """What the `name` column calls each item."""
        self.account = Account()
        self._scanned = 0  # rows

    @property
    def finished(self) -> bool:
        """Whether it can be read to its end without waiting for a writer."""
        return True

    def parts(self, settings: Settings, resources: Resources) -> Parts:
        raise NotImplementedError

    def item_names(self) -> Names:
        """All that it knows once it has been read, by the labels that it gave."""
        names = merged(self.names, self.look_up)
        return folded_keys(names) if self.folds else names

    def advance(self, size: int) -> None:
        self.position += size

    def tell(self, manner: str) -> None:
        """Notes something about how it is read."""
        self.account.manners[manner] = None

    def count(self, number: int, thing: str, fate: str = "skipped") -> None:
        self.account.count(number, thing, fate)

    def note(self, report: Report) -> None:
        """Takes in what the scanner found in a block of text."""
        self._scanned += report.rows
        self.count(report.blank_lines, "blank line")
        self.count(report.bad_rows, "bad row")
        self.count(report.headers, "repeated header")
        self.count(report.ungrouped, *UNGROUPED)
        self.count(report.late_rows, "late row", "given the newest time")

    def check_any_left(self, name: str, none_taken: bool = False) -> None:
        """Raises if all rows of its text were bad ones. A step after the scanner may know that."""
        bad = self.account.counts.get(("bad row", "skipped"))
        if bad and (none_taken or not self._scanned):
            how = (
                "give `htkrimp mine` the same reading flags"
                if self.relentless
                else f"leave out {option('skip_bad_rows')}"
            )
            raise InputError(f"all {bad:,} rows are bad: {how} to see why", name)

    def summary(self) -> str:
        """How it was read, and what was skipped or changed."""
        return str(self.account)
