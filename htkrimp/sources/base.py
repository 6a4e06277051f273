"""What every source gives a miner: parts that are either text for the C scanner, or Python rows."""

from collections.abc import Generator, Hashable, Iterable
from datetime import tzinfo
from typing import Any, NamedTuple, Protocol

from ..core.scanner import Dialect, Report
from ..model.clock import Clock
from ..model.errors import InputError
from ..model.settings import Resources, Settings


class Readable(Protocol):
    def readinto(self, buffer: memoryview, /) -> int: ...


class Text(NamedTuple):
    name: str
    stream: Readable  # of UTF-8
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

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self.position = 0
        """The bytes read so far."""
        self.delimiter: str | None = None
        """That of the last file."""
        self.names: dict[Hashable, str] = {}
        """What the `name` column calls each item."""
        self._manners: dict[str, None] = {}
        self._counts: dict[tuple[str, str], int] = {}

    def parts(self, settings: Settings, resources: Resources) -> Parts:
        raise NotImplementedError

    def advance(self, size: int) -> None:
        self.position += size

    def tell(self, manner: str) -> None:
        """Notes something about how it is read."""
        self._manners[manner] = None

    def count(self, number: int, thing: str, fate: str = "skipped") -> None:
        if number:
            self._counts[thing, fate] = self._counts.get((thing, fate), 0) + number

    def note(self, report: Report) -> None:
        """Takes in what the scanner found in a block of text."""
        self.count(report.blank_lines, "blank line")
        self.count(report.bad_rows, "bad row")
        self.count(report.headers, "repeated header")
        self.count(report.late_rows, "late row", "given the newest time")

    def summary(self) -> str:
        """How it was read, and what was skipped or changed."""
        counts = [
            f"{number:,} {thing}{'s' * (number > 1)} {fate}"
            for (thing, fate), number in self._counts.items()
        ]
        return ", ".join([*self._manners, *counts])
