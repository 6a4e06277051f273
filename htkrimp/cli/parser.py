"""The command line is read here: its command, its flags, and those of a --config file."""

import argparse
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from ..model.keywords import Option
from .commands import COMMAND_OPTIONS, COMMANDS
from .messages import UsageError, did_you_mean, flag_for, tell

HELP = """\
usage: htkrimp COMMAND FILE... [flags], or htkrimp --version

Finds the k itemsets that occur most often and never stay away longer than a
given gap. The input is read once, in bounded memory, and the answer is exact.

{commands}

{examples}

`htkrimp COMMAND -h` lists a command's everyday flags, and `--help` all of them."""
VALUES = """\
A FILE may be a folder, or - for standard input. A COLUMN is a name or a number.
A GAP is a count of transactions (500), a share (6%) or a duration (15m, 7d)."""
# -h shows those of these that a command takes.
EVERYDAY_FLAGS = (
    *("items", "k", "max_gap", "skip_idle", "min_support", "min_length", "max_length"),
    *("include", "exclude", "min_confidence", "min_lift", "min_duration", "min_steadiness"),
    *("now", "follow", "transaction", "item", "name", "time", "where", "by", "pattern"),
    *("min_depth", "config", "state", "output", "plot", "check"),
)
SHORT_FLAGS = {"k": ["-k"], "output": ["-o"], "quiet": ["-q"]}


def _add_flags(group: argparse._ArgumentGroup, options: Mapping[str, Option]) -> None:
    """A flag that takes a value collects a list of texts. One that is not given is left out."""
    for name, option in options.items():
        flags = [*SHORT_FLAGS.get(name, ()), "--" + name.replace("_", "-")]
        help = option.help.replace("%", "%%")
        how: dict[str, Any] = {"action": "append", "metavar": option.metavar}
        if name == "items":  # This list reads better without repeating its flag.
            how |= {"action": "extend", "nargs": "+"}
        elif option.repeated:
            help += "; repeat for more"
        elif not option.metavar:
            how = {"action": argparse.BooleanOptionalAction}
        group.add_argument(*flags, dest=name, default=argparse.SUPPRESS, help=help, **how)


def _value_of(name: str, option: Option, given: bool | list[str]) -> Any:
    """Turns what a flag collected into what a Python user would pass."""
    if isinstance(given, bool):
        return given
    values = [
        None if text.lower() == "none" and not option.verbatim else option.from_text(text)
        for text in given
    ]
    if option.repeated:
        return values
    if len(different := dict.fromkeys(given)) != 1:
        shown = " and ".join(map(repr, different)) or "none"
        raise UsageError(f"{flag_for(name)} takes one value, but was given {shown}")
    return values[0]


def _as_typed(name: str, option: Option, value: Any) -> bool | list[str]:
    """Returns what the flag would have collected on the command line."""
    if not option.metavar:
        if not isinstance(value, bool):
            raise UsageError(f"{name} must be true or false, not {value!r}")
        return value
    values = value if isinstance(value, list) else [value]
    if any(isinstance(each, bool | list | dict) for each in values):
        raise UsageError(f"{name} takes text or a number, not {value!r}")
    return list(map(str, values))


def _with_config(command: str, typed: dict[str, Any]) -> dict[str, Any]:
    """Adds the file's flags. The command line overrules them, except that conditions add up."""
    known = {name for each in COMMANDS.values() for name in each.options} - {"config"}
    import tomllib

    path, options = typed["config"], COMMANDS[command].options
    given: dict[str, Any] = {}
    try:
        for key, value in tomllib.loads(Path(path).read_text("utf-8-sig")).items():
            name = key.replace("-", "_")
            if name not in known:
                raise UsageError(f"there is no flag {key!r}{did_you_mean(name, known)}")
            if name in given:
                raise UsageError(f"{key} is given twice")
            given[name] = value
        stored = {
            name: _value_of(name, option, _as_typed(name, option, given.pop(name)))
            for name, option in options.items()
            if name in given
        }
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    values = stored | typed
    if "where" in values:
        values["where"] = [*stored.get("where", ()), *typed.get("where", ())]
    if given and not values.get("quiet"):  # Only other commands take these.
        flags = ", ".join(map(flag_for, given))
        tell(f"warning: {command} does not take {flags}, which {path} gives")
    return values


class _Parser(argparse.ArgumentParser):
    @property
    def flags(self) -> list[str]:
        return list(self._option_string_actions)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.removeprefix('argument ')} (see {self.prog} -h)")


def _without_command(word: str) -> NoReturn:
    """Shows the program's help or its version, or refuses its first word."""
    if word == "--version":
        print(f"htkrimp {__version__}")
    elif word in ("-h", "--help"):
        commands = "\n".join(f"  {name:9}{command.about}" for name, command in COMMANDS.items())
        examples = "\n".join(command.examples.split("\n")[0] for command in COMMANDS.values())
        print(HELP.format(commands=commands, examples=examples))
    else:
        hint = did_you_mean(word, COMMANDS)
        raise UsageError(f"start with a command ({', '.join(COMMANDS)}){hint}")
    raise SystemExit


def _everyday(options: Mapping[str, Option]) -> dict[str, Option]:
    """Returns the options that -h shows, each with the first clause of its help."""
    return {
        name: option._replace(help=re.split("[;:]", option.help)[0], repeated=False)
        for name, option in options.items()
        if name in EVERYDAY_FLAGS
    }


def command_parser(name: str, groups: dict[str, dict[str, Option]] | None = None) -> _Parser:
    """Returns a parser with the flags of these groups, or else all of the command's."""
    command = COMMANDS[name]
    # Without a width, argparse imports shutil to find one, even if no help is shown.
    formatter = partial(argparse.RawDescriptionHelpFormatter, width=80, max_help_position=26)
    parser = _Parser(
        f"htkrimp {name}",
        "%(prog)s FILE... [flags]",
        command.about,
        f"{VALUES}\n\nexamples:\n{command.examples}",
        formatter_class=formatter,
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("-h", action="store_true", help="show the everyday flags")
    parser.add_argument("--help", action="help", help="show all flags")
    for heading, options in (groups or command.flag_groups).items():
        _add_flags(parser.add_argument_group(heading), options)
    return parser


def parse(words: Sequence[str]) -> argparse.Namespace:
    """The parser gets only the flags that the words may hold, as adding each one is slow."""
    if not words or words[0] not in COMMANDS:
        _without_command(words[0] if words else "")
    command, options, text = words[0], COMMANDS[words[0]].options, " ".join(words).replace("-", "_")
    typed = {name: it for name, it in options.items() if name in text or name in SHORT_FLAGS}
    parser = command_parser(command, None if "--help" in words else {"flags": typed})
    flags_end = words.index("--") if "--" in words else len(words)
    arguments, rest = parser.parse_known_args(words[1:flags_end])
    given = vars(arguments)
    if given.pop("h"):
        command_parser(command, {"everyday flags": _everyday(options)}).print_help()
        parser.exit()
    for word in rest:  # Files that come after a flag are left over too.
        if word.startswith("-") and word != "-":
            hint = did_you_mean(word.partition("=")[0], command_parser(command).flags)
            parser.error(f"there is no flag {word}{hint}")
    files = [*given.pop("files"), *rest, *words[flags_end + 1 :]]
    values = {name: _value_of(name, options[name], given[name]) for name in given}
    if "config" in values:
        values = _with_config(command, values)
    if not (files or values.get("state")):
        parser.error("name a FILE to read, or - for standard input")
    defaults = {name: option.default for name, option in COMMAND_OPTIONS.items()}
    return argparse.Namespace(words=list(words), command=command, files=files, **defaults | values)
