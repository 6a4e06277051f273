"""What every source gives a miner: parts that are either text for the C scanner, or Python rows."""

from collections.abc import Generator, Iterable
from typing import Any, NamedTuple, Protocol

from ..clock import Clock
from ..core.scanner import Dialect, Report
from ..settings import Meaning, Resources


class Readable(Protocol):
    def readinto(self, buffer: memoryview, /) -> int | None: ...


class Text(NamedTuple):
    name: str
    stream: Readable  # of UTF-8
    dialect: Dialect
    first_line: int = 1
    clock: Clock = Clock()


class Rows(NamedTuple):
    rows: Iterable[Any]  # transactions, or (time, items) pairs if `timed`
    timed: bool = False


class Source:
    """Transactions that have not been read yet."""

    size: int | None = None
    """How far `position` will go, where that is known."""
    position = 0
    """The bytes read so far."""
    blank_lines = 0

    def parts(self, meaning: Meaning, resources: Resources) -> Generator[Text | Rows, None, None]:
        raise NotImplementedError

    def note(self, report: Report) -> None:
        """Takes in what the scanner found in a block of text."""
        self.blank_lines += report.blank_lines

    def summary(self) -> str:
        """How it was read, and what was skipped or changed."""
        return f"{self.blank_lines:,} blank lines skipped" if self.blank_lines else ""
