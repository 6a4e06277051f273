"""Reads the command line: which command it names, and with which flags."""

import re
from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from .. import __version__
from .commands import COMMANDS
from .flags import COMMAND_OPTIONS, add_flags, value_of
from .messages import UsageError, did_you_mean, flag_for, tell

ABOUT = """\
Finds the k itemsets that occur most often and never stay away longer than a
given gap. The input is read once, in bounded memory, and the answer is exact."""
VALUES = """\
A FILE may be a folder, or - for standard input. A COLUMN is a name or a number.
A GAP is a count of transactions (500), a share (6%) or a duration (15m, 7d)."""
# -h shows those of these that a command's question takes, and then the flags common to all.
EVERYDAY_QUESTION_FLAGS = (
    *("items", "k", "max_gap", "skip_idle", "min_coverage", "min_support", "min_length"),
    *("max_length", "include", "exclude", "min_confidence", "min_lift", "consequent"),
    *("min_duration", "min_steadiness", "now", "reorder", "follow"),
)
EVERYDAY_FLAGS = (
    *("transaction", "item", "name", "time", "where", "by", "pattern", "every"),
    *("config", "state", "output", "plot", "check"),
)
# The help of these flags has no opening clause that fits on their line.
BRIEF_HELP = {
    "skip_idle": "stop the clock in such steps (1d) if nothing happens",
    "min_steadiness": "how closely an item has to keep to its period",
}
WIDTH, HELP_COLUMN = 80, 26


class _Parser(ArgumentParser):
    def __init__(self, name: str, usage: str, about: str, closing: str) -> None:
        # Without a width, argparse imports shutil to find one, even if no help is shown.
        formatter = partial(RawDescriptionHelpFormatter, width=WIDTH, max_help_position=HELP_COLUMN)
        super().__init__(
            name,
            f"%(prog)s {usage}",
            about,
            closing,
            formatter_class=formatter,
            add_help=False,
            allow_abbrev=False,
        )

    @property
    def flags(self) -> list[str]:
        return list(self._option_string_actions)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')} (see {self.prog} -h)")

    def refuse_unknown(self, word: str, known: Sequence[str]) -> NoReturn:
        kind = "flag" if word.startswith("-") else "command"
        hint = did_you_mean(word.partition("=")[0], known) or f": see {self.prog} --help"
        raise UsageError(f"there is no {kind} {word}{hint}")


def _top_parser() -> _Parser:
    commands = "".join(f"\n  {name:9}{command.about}" for name, command in COMMANDS.items())
    examples = "\n".join(command.examples.split("\n")[0] for command in COMMANDS.values())
    parser = _Parser(
        "htkrimp",
        "COMMAND FILE... [flags]",
        f"{ABOUT}\n\ncommands:{commands}",
        f"examples:\n{examples}\n\n"
        "`htkrimp COMMAND -h` lists a command's everyday flags, and `--help` all of them.",
    )
    parser.add_argument("-h", "--help", action="help", help="show this help")
    parser.add_argument("--version", action="version", version=f"htkrimp {__version__}")
    return parser


def _bare_parser(name: str, last_words: str = "") -> _Parser:
    command = COMMANDS[name]
    closing = f"{VALUES}\n\nexamples:\n{command.examples}{last_words}"
    return _Parser(f"htkrimp {name}", "FILE... [flags]", command.about, closing)


def command_parser(name: str) -> _Parser:
    parser = _bare_parser(name)
    parser.add_argument("files", nargs="*", help=SUPPRESS)
    parser.add_argument("-h", action="store_true", help="show the everyday flags")
    parser.add_argument("--help", action="help", help="show all flags")
    for heading, options in COMMANDS[name].flag_groups().items():
        add_flags(parser.add_argument_group(heading), options)
    return parser


def _first_clauses(help: str) -> str:
    """Returns as many whole clauses as fit beside a flag on its line."""
    ends = [found.start() for found in re.finditer(r";|(?<!default):|$", help)]
    return help[: max((end for end in ends if end <= WIDTH - HELP_COLUMN), default=ends[0])]


def _short_help(name: str) -> str:
    parser = _bare_parser(name, f"\n\n`htkrimp {name} --help` lists all flags.")
    options, (question, *_) = COMMANDS[name].options(), COMMANDS[name].flag_groups().values()
    shown = [flag for flag in EVERYDAY_QUESTION_FLAGS if flag in question]
    shown += [flag for flag in EVERYDAY_FLAGS if flag in options]
    brief = {}
    for flag in shown:
        help = BRIEF_HELP.get(flag) or _first_clauses(options[flag].help)
        brief[flag] = options[flag]._replace(help=help, repeated=False)
    add_flags(parser.add_argument_group("everyday flags"), brief)
    return parser.format_help()


def _with_config(command: str, typed: dict[str, Any]) -> dict[str, Any]:
    """The command line overrules the file, except that conditions add up."""
    from .config import read_config

    stored, unused = read_config(typed["config"], COMMANDS[command].options())
    values = stored | typed
    if "where" in values:
        values["where"] = [*stored.get("where", ()), *typed.get("where", ())]
    if unused and not values.get("quiet"):
        flags = ", ".join(map(flag_for, unused))
        tell(f"warning: {command} does not take {flags}, which {typed['config']} gives")
    return values


def parse(words: Sequence[str]) -> Namespace:
    """Only the named command's parser is built."""
    if not words or words[0] not in COMMANDS:
        parser = _top_parser()
        parser.parse_known_args(words)
        if words and not words[0].startswith("-"):
            parser.refuse_unknown(words[0], list(COMMANDS))
        parser.error(f"start with a command: {', '.join(COMMANDS)}")
    command, parser = words[0], command_parser(words[0])
    flags_end = words.index("--") if "--" in words else len(words)
    arguments, rest = parser.parse_known_args(words[1:flags_end])
    given = vars(arguments)
    if given.pop("h"):
        print(_short_help(command), end="")
        parser.exit()
    for word in rest:  # Files that come after a flag are left over too.
        if word.startswith("-") and word != "-":
            parser.refuse_unknown(word, parser.flags)
    files = [*given.pop("files"), *rest, *words[flags_end + 1 :]]
    options = COMMANDS[command].options()
    values = {name: value_of(name, options[name], given[name]) for name in given}
    if "config" in values:
        values = _with_config(command, values)
    if not (files or values.get("state")):
        parser.error("name a FILE to read, or - for standard input")
    defaults = {name: option.default for name, option in COMMAND_OPTIONS.items()}
    return Namespace(words=list(words), command=command, files=files, **defaults | values)
