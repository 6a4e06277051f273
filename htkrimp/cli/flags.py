"""A flag for each declared option. Values are checked by the library, as they are from Python."""

from argparse import SUPPRESS, BooleanOptionalAction, _ArgumentGroup
from collections.abc import Mapping
from typing import Any

from ..model.keywords import Keywords, Option, switch
from ..model.settings import MAX_GAP
from ..output.exports import FORMATS
from .messages import UsageError, flag_for

SHORT_FLAGS = {"k": ["-k"], "output": ["-o"], "quiet": ["-q"]}


def _text(help: str, metavar: str = "FILE") -> Option:
    return Option(lambda text, _: text, help, metavar, verbatim=True)


# These flags are no keywords in Python. Each is in a command's arguments, given or not.
COMMAND_OPTIONS = Keywords(
    config=_text('take flags from a TOML file: item = "Product"; the command line overrules it'),
    state=_text(
        "resume from this checkpoint, and keep it up to date; it is made if it does not exist,"
        " and without files it is only asked"
    ),
    again=switch("feed even files that the state has had, or that are named twice"),
    query_gap=MAX_GAP._replace(help="with --state: a smaller gap for this answer alone"),
    follow=switch("go on as the files grow and are rotated"),
    metrics=_text("keep this Prometheus text file up to date; needs prometheus-client"),
    output=_text("write the result there; the extension picks the format"),
    output_format=_text(
        f"{', '.join(FORMATS)}, of which explain and events take table and jsonl", "NAME"
    ),
    column=_text("also write this column, such as lift", "NAME")._replace(
        repeated=True, default=()
    ),
    plot=_text("draw a picture (.png, .svg, .pdf); needs matplotlib"),
    check=switch("exit with status 3 if anything is overdue"),
    stats=switch("say what the search cost"),
    quiet=switch("no summary and no progress"),
)


def command_options(*names: str) -> dict[str, Option]:
    return {name: COMMAND_OPTIONS[name] for name in names}


def add_flags(group: _ArgumentGroup, options: Mapping[str, Option]) -> None:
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
            how = {"action": BooleanOptionalAction}
        group.add_argument(*flags, dest=name, default=SUPPRESS, help=help, **how)


def value_of(name: str, option: Option, given: bool | list[str]) -> Any:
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
