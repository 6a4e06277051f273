"""What goes to standard error. The library names keywords; here they become flags."""

import re
import shlex
import sys
from collections.abc import Collection
from contextlib import suppress

from ..model.errors import InputError, OptionError, Spelling
from ..output.display import printable

_QUOTED = r"""(?<!\w)'(?:[^'\\]|\\.)*'|(?<!\w)"(?:[^"\\]|\\.)*\""""
_VALUE = rf"{_QUOTED}|\[(?:{_QUOTED}|[^\]])*\]|\.\.\.|[\w%-]+(?:\.\d+)?"
# Users' own text, which is left alone, or a word that is no part of a path, with any value.
_TOKEN = rf"{_QUOTED}|(?<![\w/.-])(?P<name>[a-z_]+)(?![\w/-]|\.\w)(?P<given>=(?P<value>{_VALUE})?)?"
# A keyword such as `window` is also an English word. These surroundings tell them apart.
_AS_SUBJECT = r" (must|needs|is|has|as a|\(|'|\d)"
_AS_OBJECT = r"(\b(lower|raise|set|leave out|meets?|in both)|--[\w-]+ and) $"


class UsageError(ValueError):
    """The command cannot be run as it was typed."""


def tell(*lines: str) -> None:
    """Writes to standard error, if anybody is listening there."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)


def flag_for(keyword: str) -> str:
    return "-k" if keyword == "k" else "--" + keyword.replace("_", "-")


def _flag_with_value(keyword: str, value: object) -> str:
    if isinstance(value, bool):
        return flag_for(keyword if value else f"no_{keyword}")
    if value is None:
        value = "all" if keyword == "k" else "none"
    values = value if isinstance(value, list | tuple) else [value]
    return " ".join(f"{flag_for(keyword)} {shlex.quote(str(each))}" for each in values)


AS_FLAGS = Spelling(flag_for, _flag_with_value)


def _with_value(keyword: str, value: str | None, flags: Collection[str]) -> str:
    flag = flag_for(keyword)
    if value is None or value == "True":
        return flag
    if value == "False":
        return negated if (negated := flag_for("no_" + keyword)) in flags else f"no {flag}"
    if value == "None":
        return f"{flag} {'all' if keyword == 'k' else 'none'}"
    values = re.findall(_VALUE, value[1:-1]) if value[0] == "[" else [value]
    words = (shlex.quote(part[1:-1] if part[0] in "'\"" else part) for part in values)
    return " ".join(f"{flag} {word}" for word in words)


def with_flags(message: str, flags: Collection[str]) -> str:
    """
    >>> with_flags("lower k, or use history=True", ["-k", "--history"])
    'lower -k, or use --history'
    """
    message = message.replace("this query's max_gap", "query_gap")
    done, position = "", 0
    for token in re.finditer(_TOKEN, message):
        done += message[position : token.start()]
        text, name, position = token[0], token["name"], token.end()
        if name and flag_for(name) in flags:
            if token["given"]:
                text = _with_value(name, token["value"], flags)
            elif (
                "_" in name
                or (not done and re.match(_AS_SUBJECT, message[position:]))
                or re.search(_AS_OBJECT, done[-40:])
            ):
                text = flag_for(name)
        done += text
    return done + message[position:]


def is_about_a_flag(error: Exception, flags: Collection[str]) -> bool:
    """Some flags turn out wrong only once there is data, as a duration does if it has no times."""
    if isinstance(error, OptionError):
        return True
    return type(error) is ValueError and with_flags(str(error), flags) != str(error)


def describe(error: Exception, flags: Collection[str]) -> str:
    """One line, unless it is about bad data: that may show the rows."""
    if isinstance(error, InputError):
        file = error.file and printable(error.file)
        return str(InputError(error.cause, file, error.line))
    return printable(_describe(error, flags))


def _describe(error: Exception, flags: Collection[str]) -> str:
    if isinstance(error, UsageError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        cause = with_flags(error.strerror, flags)
        return cause if error.filename is None else f"{error.filename}: {cause}"
    if isinstance(error, MemoryError):
        return with_flags(str(error), flags) or "the machine is out of memory"
    if isinstance(error, ValueError | TypeError | OSError | ImportError):
        return with_flags(str(error), flags)
    return f"unexpected {type(error).__name__}: {error} (python -X dev -m htkrimp shows where)"
