"""--state: resume from a checkpoint, feed it what it has not had, and save it again."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

from ..miner import Miner
from ..model.parameters import format_amount
from ..model.settings import Settings
from ..output.display import plural
from ..sources import Source, read
from ..sources.base import Hooks
from ..sources.io.folders import expanded
from ..util.locks import locked
from .ledger import Ledger
from .messages import UsageError, flag_for, tell

YEARS = "years"  # the note of Source.years


def check_settings(path: str, asked: NamedTuple, saved: NamedTuple) -> None:
    """A setting that is not given is the file's. One that is must agree with it."""
    for name, given, held in zip(saved._fields, asked, saved, strict=True):
        if given is None or given is False or given == held:
            continue
        flag = flag_for(name)
        unset = held is None or held is False
        made = f"without {flag}" if unset else f"with {flag} {format_amount(held)}"
        queried = name == "max_gap" and isinstance(saved, Settings)
        other = ", use --query-gap for a smaller gap," * queried
        raise UsageError(
            f"{path} was made {made}, which cannot be changed:"
            f" leave {flag} out{other} or start a new --state file"
        )


class State:
    def __init__(self, path: str, miner: Miner, ledger: Ledger) -> None:
        self.miner = miner
        self._path = path
        self._ledger = ledger
        self._before = miner.transactions
        self._changed = False

    def feed(self, paths: list[str], reading: dict[str, Any]) -> Source | None:
        """Feeds what is new in the files, and returns the source if any had to be read."""
        source = None
        if files := self._ledger.to_read(expanded(paths)):
            hooks = Hooks(self._ledger.admit, self.miner.notes.get(YEARS, []), loose_numbers=True)
            source = read(files, **reading).with_hooks(hooks)
            self.miner.update(source)
            if source.years:
                self.miner.notes[YEARS] = source.years
            self._ledger.check_pipes()
        self._changed = bool(source) or self._ledger.entries.changed
        return source

    def save(self) -> None:
        if self._changed:
            self.miner.notes.update(self._ledger.notes())
            self.miner.save(self._path)

    def summary(self) -> str:
        added = plural(self.miner.transactions - self._before, "transaction")
        parts = [
            f"{added} added to {self._path}" if self._changed else f"{self._path} is unchanged"
        ]
        if held := self.miner.held:
            parts.append(f"{held:,} held back for the next run")
        if resumed := self._ledger.resumed:
            parts.append(f"only the new part of {plural(resumed, 'file')}")
        if found := self._ledger.found:
            parts.append(f"with the rotated {' and '.join(found)}")
        if skipped := self._ledger.skipped:
            parts.append(f"{plural(skipped, 'file')} skipped as fed before")
        return ", ".join(parts)


@contextmanager
def open_state(
    given: Namespace, asked: Settings, resources: dict[str, Any], new_miner: Callable[[], Miner]
) -> Iterator[State]:
    """A run that feeds has the file to itself. One that only asks needs no lock, but the file."""

    def say_why() -> None:
        if not given.quiet:
            tell(f"htkrimp: waiting for another run to finish with {path}")

    path = given.state
    with locked(path, say_why) if given.files else nullcontext():
        is_new = given.files and not os.path.exists(path)
        with new_miner() if is_new else Miner.load(path, **resources) as miner:
            check_settings(path, asked, miner.settings)
            timed = bool(getattr(given, "time", None)) and not getattr(given, "allow_late", None)
            yield State(path, miner, Ledger(miner.notes, given.again, timed))
