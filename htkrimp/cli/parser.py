"""Reads the command line: which command it names, and with which flags."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from .. import __version__
from .commands import COMMANDS
from .flags import COMMAND_OPTIONS, add_flags, value_of
from .messages import UsageError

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


def _top_parser() -> _Parser:
    commands = "".join(f"\n  {name:9}{command.about}" for name, command in COMMANDS.items())
    examples = "\n".join(command.examples.split("\n")[0] for command in COMMANDS.values())
    parser = _Parser(
        "htkrimp",
        "COMMAND FILE... [options]",
        f"{ABOUT}\n\ncommands:{commands}",
        examples + "\n\n`htkrimp COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"htkrimp {__version__}")
    return parser


def command_parser(name: str) -> _Parser:
    command = COMMANDS[name]
    parser = _Parser(f"htkrimp {name}", command.usage, command.about, command.examples)
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="read in order as one stream; - is standard input"
    )
    for heading, options in command.job.flag_groups().items():
        add_flags(parser.add_argument_group(heading), options)
    return parser


def _refuse_unknown(word: str, known: Sequence[str], parser: _Parser) -> NoReturn:
    from difflib import get_close_matches

    close = get_close_matches(word.partition("=")[0], known, 1, 0.7)
    kind = "flag" if word.startswith("-") else "command"
    advice = f"did you mean {close[0]}?" if close else f"see {parser.prog} --help"
    raise UsageError(f"there is no {kind} {word}: {advice}")


def parse(words: Sequence[str]) -> Namespace:
    """Only the named command's parser is built."""
    if not words or words[0] not in COMMANDS:
        parser = _top_parser()
        parser.parse_known_args(words)
        if words and not words[0].startswith("-"):
            _refuse_unknown(words[0], list(COMMANDS), parser)
        parser.error(f"start with a command: {', '.join(COMMANDS)}")
    parser = command_parser(words[0])
    flags_end = words.index("--") if "--" in words else len(words)
    arguments, rest = parser.parse_known_args(words[1:flags_end])
    for word in rest:  # files that come after a flag are left over too
        if word.startswith("-") and word != "-":
            _refuse_unknown(word, sorted(parser.flags), parser)
    given = vars(arguments)
    files = [*given.pop("files"), *rest, *words[flags_end + 1 :]]
    options = COMMANDS[words[0]].options()
    values = {name: option.default for name, option in COMMAND_OPTIONS.items()}
    values |= {name: value_of(name, options[name], given[name]) for name in given}
    arguments = Namespace(command=words[0], files=files, **values)
    if not (arguments.files or arguments.state):
        parser.error("name a FILE to read, or - for standard input")
    return arguments
