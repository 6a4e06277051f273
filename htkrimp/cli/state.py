"""--state: resume from a checkpoint, feed it what it has not had, and save it again."""

import os
from argparse import Namespace
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Any, NamedTuple

from ..miner import Miner
from ..model.parameters import format_amount
from ..model.settings import Resources, Settings
from ..output.display import plural
from ..sources import Source, read
from ..sources.io.folders import expanded
from ..sources.options import Options
from ..stream import storing
from ..stream.checkpoint import Writer
from ..stream.fed import Fed
from ..util.files import atomic_write
from ..util.locks import locked
from .ledger import Changed, Ledger
from .ledger.overlap import Resumed, newest_moment
from .ledger.tail import Tail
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
        other = ", use --query-gap for a smaller gap," if queried else ""
        raise UsageError(
            f"{path} was made {made}, which cannot be changed:"
            f" leave {flag} out{other} or start a new --state file"
        )


class State:
    """`open_miner` gives the miner without the tail, as many times as the run has to begin."""

    def __init__(self, path: str, again: bool, open_miner: Callable[[], Miner]) -> None:
        self._path, self._again, self._open_miner = path, again, open_miner
        self._changed_files: set[str] = set()
        self._saving: Generator[None, None, None] | None = None
        self._begin()

    def _begin(self) -> None:
        self.miner = self._open_miner()
        with self.miner._guard as stream:  # noqa: SLF001
            self._stream = stream  # which no other thread has
        fed = self._fed = stream.fed = stream.fed or Fed(stream.resources.spill_dir)
        if not fed.tail and (fed.transactions, fed.held) != (stream.transactions, stream.held):
            # An earlier release or a program has fed it, and they keep no hashes of rows.
            fed.transactions, fed.unknown_until = stream.transactions, newest_moment(stream)
        self._before = fed.transactions

    def feed(self, paths: list[str], reading: dict[str, Any]) -> Source | None:
        """Feeds what is new in the files, and returns the source if any had to be read."""
        options = read(paths, **reading).options if paths else Options()
        while True:
            try:
                return self._feed(expanded(paths), options)
            except Changed:
                self.miner.close()
                self._begin()

    def _feed(self, paths: list[str], options: Options) -> Source | None:
        stream, fed = self._stream, self._fed
        timed = bool(options.time or options.pattern) or newest_moment(stream) is not None
        take_back = Tail(stream, fed).take_back
        ledger = Ledger(stream.notes, self._again, timed, take_back, self._changed_files)
        files, years = ledger.to_read(paths), stream.notes.get(YEARS, [])

        def write() -> None:
            ledger.check_pipes()
            if files or ledger.entries.changed:
                stream.notes |= ledger.notes() | ({YEARS: years} if years else {})
                stream.learn_names(source.item_names())
                self._saving = self._save(source.earliest)
                next(self._saving)

        source = Resumed(files, options, years, stream, ledger, write)
        self.miner.update(source)
        self._ledger, self._passed = ledger, source.passed
        if self._saving:
            next(self._saving)
        return source if files else None

    def _save(self, earliest: int | None) -> Generator[None, None, None]:
        """Writes the stream, and once that has had the tail, the rest. Then it waits for `save`."""
        stream, fed = self._stream, self._fed
        with atomic_write(self._path) as file:
            writer = Writer(file, storing.HOLDER)
            writer.write(storing.pieces_before_fed(stream))
            expired = stream.store.state.expired
            yield
            fed.transactions, fed.held = stream.transactions, stream.held
            fed.forget(expired, earliest, newest_moment(stream))
            writer.write(fed.pieces())
            yield

    def save(self) -> None:
        if self._saving:
            next(self._saving, None)

    def close(self) -> None:
        """Unless it was saved, the file stays as it was."""
        if self._saving:
            self._saving.close()
        self.miner.close()

    def summary(self) -> str:
        added = plural(self.miner.transactions - self._before, "transaction")
        parts = [f"{added} added to {self._path}" if self._saving else f"{self._path} is unchanged"]
        if held := self.miner.held:
            parts.append(f"{held:,} held back for the next run")
        if self._passed:
            parts.append(f"{plural(self._passed, 'row')} passed over as fed before")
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

    def open_miner() -> Miner:
        if given.files and not os.path.exists(path):
            return new_miner()
        stream = storing.load(path, Resources.parse(**resources), add_tail=False)
        return Miner.__new__(Miner)._hold(stream, resources)  # noqa: SLF001

    path = given.state
    with (
        locked(path, say_why) if given.files else nullcontext(),
        closing(State(path, given.again, open_miner)) as state,
    ):
        check_settings(path, asked, state.miner.settings)
        yield state
