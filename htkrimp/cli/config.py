"""--config: flags from a TOML file."""

import tomllib
from pathlib import Path
from typing import Any

from ..model.keywords import Option
from .commands import COMMANDS
from .flags import value_of
from .messages import UsageError, did_you_mean, flag_for, tell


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


def with_config(command: str, typed: dict[str, Any]) -> dict[str, Any]:
    """Adds the file's flags. The command line overrules them, except that conditions add up."""
    known = {name for each in COMMANDS.values() for name in each.options} - {"config"}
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
            name: value_of(name, option, _as_typed(name, option, given.pop(name)))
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
