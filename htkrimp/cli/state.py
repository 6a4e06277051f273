"""--state: resume from a checkpoint, feed it what it has not had, and save it again."""

import os
from collections.abc import Callable
from typing import Any

from ..miner import Miner
from ..model.parameters import format_amount
from ..model.settings import Settings
from ..output.display import plural
from .ledger import Ledger
from .messages import UsageError, flag_for


def _version(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _check_settings(path: str, asked: Settings, saved: Settings) -> None:
    """A setting that is not given is the file's. One that is must agree with it."""
    for name, given, held in zip(Settings._fields, asked, saved, strict=True):
        if given is None or given is False or given == held:
            continue
        flag = flag_for(name)
        unset = held is None or held is False
        made = f"without {flag}" if unset else f"with {flag} {format_amount(held)}"
        other = ", use --query-gap for a smaller gap," if name == "max_gap" else ""
        raise UsageError(
            f"{path} was made {made}, which cannot be changed:"
            f" leave {flag} out{other} or start a new --state file"
        )


class State:
    def __init__(
        self,
        path: str,
        asked: Settings,
        resources: dict[str, Any],
        new_miner: Callable[[], Miner] | None,
        again: bool,
    ) -> None:
        """Without `new_miner`, the file must exist."""
        self._path = path
        self._version = _version(path)
        if new_miner and self._version is None:
            self.miner = new_miner()
        else:
            self.miner = Miner.load(path, **resources)
            _check_settings(path, asked, self.miner.settings)
        self.ledger = Ledger(self.miner.notes.get("fed", ()), again)
        self._before = self.miner.transactions
        self._saved = False

    def save(self) -> None:
        if _version(self._path) != self._version:
            raise OSError(f"another run saved {self._path!r} meanwhile: run this command again")
        self.miner.notes["fed"] = self.ledger.entries
        self.miner.save(self._path)
        self._saved = True

    def summary(self) -> str:
        added = plural(self.miner.transactions - self._before, "transaction")
        text = f"{added} added to {self._path}" if self._saved else f"{self._path} is unchanged"
        if self.ledger.skipped:
            text += f", {plural(self.ledger.skipped, 'file')} skipped as fed before"
        return text
