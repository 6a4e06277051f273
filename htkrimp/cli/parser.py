"""The commands' flags and help. Values are checked by the library, as they are from Python."""

from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, NoReturn

from .. import __version__
from ..model.engines import ALGORITHMS
from ..output.exports import FORMATS
from .messages import UsageError
from .source_flags import add_source_flags

ALL = "all"
ABOUT = """\
Finds the k itemsets that occur most often and never stay away longer than a
given gap. The input is read once, in bounded memory, and the answer is exact."""


class _Parser(ArgumentParser):
    def __init__(self, name: str, usage: str, about: str, examples: str) -> None:
        super().__init__(
            name,
            f"%(prog)s {usage}",
            about,
            f"examples:\n{examples}",
            # Without a width, argparse imports shutil to find one, even if no help is shown.
            formatter_class=partial(RawDescriptionHelpFormatter, width=80, max_help_position=26),
            allow_abbrev=False,
        )

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(self._option_string_actions)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')} (see {self.prog} --help)")


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ArgumentTypeError(f"must be a whole number, not {text!r}") from None


def _k(text: str) -> int | str:
    return ALL if text.lower() in (ALL, "none") else _whole_number(text)


def _time(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def _add_question(parser: ArgumentParser) -> Callable[..., object]:
    add = parser.add_argument_group("the question").add_argument
    add(
        "--max-gap",
        metavar="GAP",
        help="the longest that an itemset may stay away: transactions (500), a share of the"
        " stream (6%%) or a duration (90s, 15m, 12h, 7d, 2w); default: no limit",
    )
    return add


def _add_limits(add: Callable[..., object]) -> None:
    add("--min-support", metavar="N", help="the least support: a count, or a share (0.5%%)")
    add("--max-length", metavar="N", type=_whole_number, help="the most items in an itemset")
    add("--exclude", metavar="ITEM", action="append", help="an item to leave out; repeat for more")


def _add_end(add: Callable[..., object]) -> None:
    add(
        "--end",
        metavar="TIME",
        type=_time,
        help="the time to which the last gap runs; default: the last transaction's",
    )


def _add_mine(parser: ArgumentParser) -> None:
    add = _add_question(parser)
    add(
        "-k",
        "--k",
        type=_k,
        help="how many itemsets, or `all`; default: 10, or all if there is a --min-support",
    )
    _add_limits(add)
    add("--min-length", metavar="N", type=_whole_number, help="the fewest items in an itemset")
    add("--include", metavar="ITEM", action="append", help="an item that each must hold; repeat")
    add("--closed", action="store_true", help="leave out itemsets with an equally common superset")
    add("--ties", action="store_true", help="also return all that have the k-th support")
    _add_end(add)


def _add_explain(parser: ArgumentParser) -> None:
    add = _add_question(parser)
    add("--items", metavar="ITEM", nargs="+", action="extend", help="the itemset; required")
    add("--gaps", metavar="N", type=_whole_number, default=3, help="list its N longest gaps (3)")
    add("--bins", metavar="N", type=_whole_number, default=0, help="count it in N equal stretches")
    _add_end(add)


def _add_overdue(parser: ArgumentParser) -> None:
    add = _add_question(parser)
    add("-k", "--k", type=_whole_number, default=10, help="how many itemsets; default: 10")
    add(
        "--now",
        metavar="TIME",
        type=_time,
        help="the present time; default: the last transaction's",
    )
    _add_limits(add)


def _add_stream(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the stream").add_argument
    add("--window", metavar="SIZE", help="mine only the newest transactions: a count or a duration")
    add("--every", metavar="STEP", help="make one transaction of each such stretch of time (1d)")
    add(
        "--start",
        metavar="TIME",
        type=_time,
        help="the time from which the first gap runs; default: the first transaction's",
    )
    add(
        "--state",
        metavar="FILE",
        help="resume from this checkpoint if it exists, feed it the files that it has not had,"
        " and save it again; without files, only ask it",
    )
    add("--again", action="store_true", help="with --state: feed even files that it has had")
    add(
        "--history",
        action="store_true",
        help="with --state: keep lapsed items, for a later explain or overdue",
    )
    add("--query-gap", metavar="GAP", help="with --state: a smaller gap for this answer alone")


def _add_output(parser: ArgumentParser, command: str) -> None:
    add = parser.add_argument_group("output").add_argument
    formats = ["table", "jsonl"] if command == "explain" else list(FORMATS)
    add("-o", "--output", metavar="FILE", help="write the result there, whole or not at all")
    add(
        "--output-format",
        metavar="NAME",
        choices=formats,
        help=f"{', '.join(formats)}; default: by the extension of -o, or table",
    )
    add("--plot", metavar="FILE", help="draw a timeline (.png, .svg, .pdf); needs matplotlib")
    if command != "explain":
        add("--stats", action="store_true", help="say what the search cost")
    add("--progress", action=BooleanOptionalAction, help="show a bar; default: on a terminal")
    add("-q", "--quiet", action="store_true", help="no summary and no progress")


def _add_resources(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("resources (no answer depends on them)").add_argument
    add("--memory-limit", metavar="SIZE", help="such as 256MB; default: 1GiB, or half the memory")
    add("--spill-dir", metavar="DIR", help="where data goes past the limit; default: TMPDIR")
    add("--threads", metavar="N", type=_whole_number, help="default: all cores")
    add("--algorithm", metavar="NAME", default="auto", help=", ".join(ALGORITHMS))


class _Command(NamedTuple):
    about: str
    usage: str
    add_flags: Callable[[ArgumentParser], None]
    examples: str


_COMMANDS = {
    "mine": _Command(
        "List the most frequent itemsets that are regular.",
        "FILE... [-k K] [--max-gap GAP] [options]",
        _add_mine,
        """\
  htkrimp mine baskets.txt -k 100 --max-gap 6%
  htkrimp mine baskets.txt --max-gap 500 --min-length 2 --closed -o top.csv
  htkrimp mine sales.csv --transaction Invoice --item Product --time Date \\
      --max-gap 7d --plot top.png
  htkrimp mine baskets.txt -k all --min-support 0.1%
  htkrimp mine today.txt.gz --max-gap 5000 --state shop.state""",
    ),
    "explain": _Command(
        "Give the full account of one itemset, regular or not.",
        "FILE... --items ITEM... [--max-gap GAP] [options]",
        _add_explain,
        """\
  htkrimp explain baskets.txt --items milk bread --max-gap 6%
  htkrimp explain baskets.txt --items milk --gaps 10 --output-format jsonl""",
    ),
    "overdue": _Command(
        "List the itemsets that were regular, and are now away too long.",
        "FILE... --max-gap GAP [-k K] [options]",
        _add_overdue,
        """\
  htkrimp overdue events.txt --max-gap 500 --window 100000
  htkrimp overdue --state shop.state --now 2024-03-01T09:00""",
    ),
}


def _top_parser() -> _Parser:
    commands = "".join(f"\n  {name:9}{command.about}" for name, command in _COMMANDS.items())
    examples = "\n".join(command.examples.split("\n")[0] for command in _COMMANDS.values())
    parser = _Parser(
        "htkrimp",
        "COMMAND FILE... [options]",
        f"{ABOUT}\n\ncommands:{commands}",
        examples + "\n\n`htkrimp COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"htkrimp {__version__}")
    return parser


def command_parser(name: str) -> _Parser:
    about, usage, add_flags, examples = _COMMANDS[name]
    parser = _Parser(f"htkrimp {name}", usage, about, examples)
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="read in order as one stream; - is standard input"
    )
    add_flags(parser)
    add_source_flags(parser)
    _add_stream(parser)
    _add_output(parser, name)
    _add_resources(parser)
    parser.set_defaults(command=name, stats=False)
    return parser


def _refuse_unknown(word: str, known: Sequence[str], parser: _Parser) -> NoReturn:
    from difflib import get_close_matches

    close = get_close_matches(word.partition("=")[0], known, 1, 0.7)
    kind = "flag" if word.startswith("-") else "command"
    advice = f"did you mean {close[0]}?" if close else f"see {parser.prog} --help"
    raise UsageError(f"there is no {kind} {word}: {advice}")


def parse(words: Sequence[str]) -> tuple[Namespace, frozenset[str]]:
    """The arguments, and all flags that their command has. Only that command's parser is built."""
    if not words or words[0] not in _COMMANDS:
        parser = _top_parser()
        parser.parse_known_args(words)
        if words and not words[0].startswith("-"):
            _refuse_unknown(words[0], list(_COMMANDS), parser)
        parser.error(f"start with a command: {', '.join(_COMMANDS)}")
    parser = command_parser(words[0])
    flags_end = words.index("--") if "--" in words else len(words)
    arguments, rest = parser.parse_known_args(words[1:flags_end])
    for word in rest:  # files that come after a flag are left over too
        if word.startswith("-") and word != "-":
            _refuse_unknown(word, sorted(parser.flags), parser)
    arguments.files += [*rest, *words[flags_end + 1 :]]
    if words[0] == "explain" and not arguments.items:
        parser.error("--items is required")
    if not (arguments.files or arguments.state):
        parser.error("name a FILE to read, or - for standard input")
    return arguments, parser.flags
