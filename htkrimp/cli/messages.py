"""Words what goes to standard error, where options are spelled as flags."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from ..model.errors import InputError, Spelling
from ..output.display import printable
from ..util.system import quote


class UsageError(ValueError):
    """The command cannot be run as it was typed."""


def tell(*lines: str) -> None:
    """Writes to standard error, if anybody is listening there."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)


def flag_for(keyword: str) -> str:
    return "-k" if keyword == "k" else "--" + keyword.replace("_", "-")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Returns an ending for a refusal of the word, which is empty if none is close to it."""
    from difflib import get_close_matches

    close = get_close_matches(word, known, 1, 0.7)
    return f": did you mean {close[0]}?" if close else ""


def _flag_with_value(keyword: str, value: object) -> str:
    if isinstance(value, bool):
        return flag_for(keyword if value else f"no_{keyword}")
    if value is None:
        value = "all" if keyword == "k" else "none"
    values = value if isinstance(value, list | tuple) else [value]
    return " ".join(f"{flag_for(keyword)} {quote(str(each))}" for each in values)


AS_FLAGS = Spelling(flag_for, _flag_with_value)


def describe(error: Exception) -> str:
    """Returns one line, unless the error is about bad data and shows the rows."""
    if isinstance(error, InputError):
        return str(InputError(error.cause, error.file and printable(error.file), error.line))
    cause = str(error)
    if isinstance(error, OSError) and error.strerror:
        cause = error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    elif isinstance(error, MemoryError):
        cause = cause or "the machine is out of memory"
    elif not isinstance(error, ValueError | TypeError | OSError | ImportError):
        cause = f"unexpected {type(error).__name__}: {cause} (python -X dev -m htkrimp shows where)"
    return printable(cause)
