"""--config: flags from a TOML file."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..model.keywords import Option
from .commands import COMMANDS
from .flags import value_of
from .messages import UsageError, did_you_mean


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


def read_config(path: str, options: Mapping[str, Option]) -> tuple[dict[str, Any], list[str]]:
    """Returns the values of these options, and the keys that only other commands take."""
    known = {name for command in COMMANDS.values() for name in command.options()} - {"config"}
    given: dict[str, Any] = {}
    try:
        for key, value in tomllib.loads(Path(path).read_text("utf-8-sig")).items():
            name = key.replace("-", "_")
            if name not in known:
                raise UsageError(f"there is no flag {key!r}{did_you_mean(name, known)}")
            if name in given:
                raise UsageError(f"{key} is given twice")
            given[name] = value
        values = {
            name: value_of(name, option, _as_typed(name, option, given.pop(name)))
            for name, option in options.items()
            if name in given
        }
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None
    return values, list(given)
