"""A flag for each declared option. Values are checked by the library, as they are from Python."""

from argparse import SUPPRESS, BooleanOptionalAction, _ArgumentGroup
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..model.keywords import Option
from .messages import flag_for


def _value(option: Option, text: str) -> Any:
    return None if text.lower() == "none" and not option.verbatim else option.from_text(text)


def add_flags(group: _ArgumentGroup, options: Mapping[str, Option]) -> None:
    """A flag that is not given is missing from the arguments, so that its default holds."""
    for name, option in options.items():
        how: dict[str, Any] = {
            "action": BooleanOptionalAction if option.negatable else "store_true"
        }
        if option.metavar:
            how = {"metavar": option.metavar, "type": partial(_value, option)}
            how["action"] = "append" if option.repeated else "store"
        if name == "items":  # the one list that reads better without repeating its flag
            option, how = option._replace(repeated=False), how | {"action": "extend", "nargs": "+"}
        help = option.help.replace("%", "%%") + "; repeat for more" * option.repeated
        flags = dict.fromkeys([flag_for(name), "--" + name.replace("_", "-")])
        group.add_argument(*flags, default=SUPPRESS, help=help, **how)
