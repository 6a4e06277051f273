"""Defines our own exceptions, and how a message names an option: as a keyword, or as its flag."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple


class Spelling(NamedTuple):
    """A spelling says how the user types an option, and one with its value."""

    option: Callable[[str], str]
    setting: Callable[[str, Any], str]


_KEYWORDS = Spelling(str, "{}={!r}".format)
_spelling = ContextVar("spelling", default=_KEYWORDS)


@contextmanager
def spelling(chosen: Spelling) -> Iterator[None]:
    """Messages that are made inside the block name options in this way."""
    token = _spelling.set(chosen)
    try:
        yield
    finally:
        _spelling.reset(token)


def option(name: str) -> str:
    """Spells an option as the user types it: `max_gap`, or `--max-gap`."""
    return _spelling.get().option(name)


def advice(**settings: Any) -> str:
    """Spells options with their values as the user types them: `history=True`, or `--history`."""
    return " ".join(_spelling.get().setting(name, value) for name, value in settings.items())


class OptionError(ValueError):
    """An option is wrong, by itself or for this data. The message starts with its name."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self._message = f"{option(name)} {problem}"

    def __str__(self) -> str:
        return self._message


class InputError(ValueError):
    """The data is bad. The message names the file, the line and the cause."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause = cause
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else None]))
        return f"{place}: {self.cause}" if place else self.cause
