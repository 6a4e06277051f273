"""Under --state, resumes from a checkpoint, feeds it what it has not had, and saves it again."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

from ..core.times import NEVER
from ..core.transfer import Piece
from ..miner import miner_of
from ..model.parameters import format_amount, plural
from ..model.settings import Resources, Settings, clock_to_hold
from ..sources import Source
from ..sources.base import Hooks
from ..sources.io.folders import expanded
from ..sources.options import MASKED, Options
from ..stream import checkpoint, storing
from ..stream.stream import Stream
from ..stream.tail import Tail
from ..util.files import atomic_write, locked
from ..util.system import quote
from .ledger import Ledger
from .ledger.hashes import Hashes
from .ledger.resumed import Resumed
from .messages import UsageError, flag_for, tell

LAST_TABLE = "htkrimp.reading"  # This note has the last table's header and flags.
YEARS = "years"  # This note keeps Hooks.years.
FIRST_ROWS = "htkrimp.first_rows"  # This note keeps Hooks.first_rows.


def check_settings(path: str, asked: NamedTuple, saved: NamedTuple) -> None:
    """A setting that is not given is the file's. One that is must agree with it."""
    for name, given, held in zip(saved._fields, asked, saved, strict=True):
        if given is None or given is False or given == held:
            continue
        flag = flag_for(name)
        unset = held is None or held is False
        made = f"without {flag}" if unset else f"with {flag} {format_amount(held)}"
        queried = name == "max_gap" and isinstance(saved, Settings)
        other = ", use --query-gap for a smaller gap," if queried else ""
        raise UsageError(
            f"{path} was made {made}, which cannot be changed:"
            f" leave {flag} out{other} or start a new --state file"
        )


def check_mask(path: str, notes: dict[str, Any], mask: bool) -> None:
    """Masked items beside whole ones would split each item's history in two."""
    if path and os.path.exists(path) and mask != notes.get(MASKED, False):
        made, way = ("without", "leave that out") if mask else ("with", "give that too")
        raise UsageError(f"{path} was made {made} --mask: {way}, or start a new --state file")


def _check_by(path: str, stream: Stream, by: str) -> None:
    """A run that reads no table cannot group the transactions anew."""
    _, flags = stream.notes.get(LAST_TABLE, (None, {}))
    if not stream.group_type or flags.get("by", [by]) != [by]:
        raise UsageError(f"{path} was not made with --by {quote(by)}: start a new --state file")


def _check_reading(path: str, notes: dict[str, Any], source: Source, again: bool) -> None:
    """Raises if a table with the last one's columns has lost a flag, or got other columns."""
    options, (header, before) = source.options, notes.get(LAST_TABLE, (None, {}))
    now = {name: list(map(str, getattr(options, name))) for name in ("transaction", "item", "by")}
    now["where"] = [options.where] if options.where else []
    for name, given in before.items() if source.header == header and not again else ():
        if given and given != now[name] and not (name == "where" and now[name]):
            flags = " ".join(f"{flag_for(name)} {quote(value)}" for value in given)
            way = "--where true" if name == "where" else "--again"
            raise UsageError(f"{path} has had such tables with {flags}: give that too, or {way}")
    notes[LAST_TABLE] = source.header, now


class State:
    """A state is open until `stack` is left. After an error, its file stays as it was.

    A run that feeds has the file to itself. One that only asks takes no lock, but needs the file.
    """

    def __init__(
        self, stack: ExitStack, given: Namespace, new: Settings, resources: Resources
    ) -> None:
        self._path, self._again, self._by = given.state, given.again, vars(given).get("by")
        if given.files:
            waiting = partial(tell, f"htkrimp: waiting for another run to finish with {self._path}")
            stack.enter_context(locked(self._path, None if given.quiet else waiting))
        self._saving = stack.enter_context(ExitStack())
        self._tail: Tail | None = None
        self._hashes = Hashes(resources.spill_dir)
        if given.files and not os.path.exists(self._path):
            self._stream = Stream(new, resources)
        else:
            restore = partial(storing.restore, resources=resources, on_tail=self._keep_tail)
            self._stream = checkpoint.load(self._path, storing.HOLDER, restore)
        self.miner = stack.enter_context(miner_of(self._stream))

    def _keep_tail(self, stream: Stream, tail: Tail, pieces: Iterator[Piece]) -> None:
        self._tail, self._before = tail, self._hashes.restore(pieces)

    def feed(self, paths: list[str], options: Options) -> Source | None:
        """Feeds what is new in the files, and returns the source if any had to be read."""
        stream, notes, hashes = self._stream, self._stream.notes, self._hashes
        if paths:
            check_mask(self._path, notes, options.mask)
        tail = self._tail or Tail(stream.clock)
        if not self._tail:  # It is new, or an earlier release or a program has fed it.
            self._before, (clock, newest) = stream.transactions, stream.times_so_far()
            if clock and newest:
                tail.clock = clock_to_hold(clock, newest[0])
                hashes.unknown_until = tail.clock.rescaled(newest[0], clock)
        self._ledger = ledger = Ledger(notes, tail, hashes, options, self._again)
        files = ledger.to_read(paths := expanded(paths))
        named = set(paths)
        self._found = [it for it in files if isinstance(it, str) and it not in named]
        hooks = Hooks(years=notes.get(YEARS, []), first_rows=notes.get(FIRST_ROWS, {}))
        self.miner.update(source := Resumed(files, hooks, ledger))
        tail.note_group_type(stream.group_type)
        if source.header:
            _check_reading(self._path, notes, source, self._again)
        elif self._by is not None:
            _check_by(self._path, stream, str(self._by))
        self._changed = bool(files or ledger.entries.changed)
        if self._changed:
            learnt = {YEARS: hooks.years, FIRST_ROWS: hooks.first_rows}
            notes |= ledger.notes() | {name: it for name, it in learnt.items() if it}
            hashes.forget(stream.store.state.expired, source.earliest if files else NEVER)
            file = self._saving.enter_context(atomic_write(self._path))
            checkpoint.write(file, storing.HOLDER, self._pieces(tail))
        else:
            self.miner.update(tail)
        source.account.add(tail.account)
        return source if files else None

    def _pieces(self, tail: Tail) -> Iterator[Piece]:
        """Yields the miner's pieces before it is fed the tail, and then those of the hashes."""
        yield from storing.pieces_of(self._stream, tail)
        self.miner.update(tail)
        yield from self._hashes.pieces(self._stream.transactions)

    def save(self) -> None:
        """Lets the file that was written take the old one's place."""
        self._saving.close()

    def summary(self) -> str:
        added = plural(self.miner.transactions - self._before, "transaction")
        path = self._path
        parts = [f"{added} added to {path}" if self._changed else f"{path} is unchanged"]
        if held := self.miner.held:
            parts.append(f"{held:,} held back for the next run")
        if passed := self._ledger.passed:
            parts.append(f"{plural(passed, 'row')} passed over as fed before")
        if resumed := self._ledger.resumed:
            parts.append(f"only the new part of {plural(resumed, 'file')}")
        if self._found:
            parts.append(f"with the rotated {' and '.join(map(os.path.basename, self._found))}")
        if skipped := self._ledger.skipped:
            parts.append(f"{plural(skipped, 'file')} skipped as fed before")
        return ", ".join(parts)
