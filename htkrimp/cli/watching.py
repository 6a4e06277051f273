"""`htkrimp watch` checks its arguments, and then reads, reports, saves and stops."""

import glob
import os
import signal
import sys
from argparse import Namespace
from contextlib import ExitStack, closing, suppress
from functools import partial
from time import monotonic
from typing import Any, TextIO

from ..core.ordering import Hold, Moved
from ..model.account import Account
from ..model.parameters import plural
from ..model.settings import RESOURCES, Resources
from ..sources import Source, read
from ..sources.base import Hooks
from ..sources.io.compression import ENDINGS
from ..sources.io.live import Followed, Pipe
from ..sources.io.opening import STANDARD_INPUT
from ..sources.options import READING
from ..stream import checkpoint
from ..util.extras import need
from ..util.files import locked
from ..watch import running
from ..watch.reports import Event
from ..watch.rules import Rules
from ..watch.watch import HOLDER, Watch
from .ledger.entries import Facts, facts_of, sample_of
from .ledger.rotation import families, rotated_since
from .messages import UsageError, describe, tell
from .outputs import check_targets, deliver
from .reports import summary_lines
from .state import YEARS, check_mask, check_settings
from .watch_outputs import census_text, event_line, write_listing, write_metrics

FOLLOWED = "followed"  # This note has the facts of the files that are being read.
SAVE_EVERY = 30  # The state is saved after so many seconds, or sooner after an event.
SAVING_SHARE = 0.1  # Saving takes at most this share of the time.
DRAINING = 0.5  # After a signal, lines that have come are still taken for so many seconds.


def _followed_before(notes: dict[str, Any], state: str) -> dict[str, Facts]:
    """Returns the facts of the file last read at each path. 0.2.0 kept only inodes."""
    inodes = notes.pop("inodes", {}).items()
    known = {path: Facts(inode, os.stat(state).st_mtime_ns, 0, "") for path, inode in inodes}
    return known | {path: Facts(*facts) for path, facts in notes.get(FOLLOWED, {}).items()}


def _as_live(path: str, follow: bool, before: dict[str, Facts]) -> Any:
    if path == STANDARD_INPUT and sys.stdin and Pipe.fits(sys.stdin):
        # Python could not exit while a thread waited inside the buffer of its own sys.stdin.
        return Pipe("standard input", open(sys.stdin.fileno(), "rb", 0, closefd=False))
    if follow and (os.path.isdir(path) or (glob.has_magic(path) and not os.path.exists(path))):
        raise UsageError(f"--follow needs the files one by one, not {path}")
    if follow and os.path.isfile(path) and not path.endswith(ENDINGS):
        log = os.path.abspath(path)
        return Followed(path, rotated_since(log, before[log]) if log in before else ())
    return path


class WatchJob:
    def __init__(self, given: Namespace) -> None:
        self._given, keywords = given, vars(given)
        self._resources = Resources.parse(**RESOURCES.pick(keywords))
        self._watch = Watch(Rules.parse(**keywords), self._resources.memory_limit)
        self._reading = READING.pick(keywords)
        self._reading.update(skip_bad_rows=True, reorder=None)  # The monitor does the reordering.
        given.again = True  # A file that is named twice does a monitor no harm.
        check_targets(given)
        self._source = read(given.files, **self._reading) if given.files else Source()
        if given.metrics and not given.files:
            raise UsageError("--metrics tells of a running watch, so it needs a FILE to read")
        self._prometheus = given.metrics and need("prometheus_client", "--metrics")
        self._followed: list[Followed] = []
        self._events = 0
        self._signal: tuple[int, float] | None = None
        self._may_save_at, self._saves_soon = monotonic(), False
        self._rows_before, self._moved_before = 0, Moved()

    # ---- The state ----

    def _resume(self, stack: ExitStack) -> None:
        path, asked = self._given.state, self._watch.rules

        def refuse() -> None:
            raise OSError(f"another run is using {path}")

        if self._given.files:
            stack.enter_context(locked(path, refuse))
            if not os.path.exists(path):
                return
        restore = partial(Watch.restore, memory_limit=self._resources.memory_limit)
        self._watch = watch = checkpoint.load(path, HOLDER, restore)
        watch.rules = held = watch.rules._replace(exclude=asked.exclude or watch.rules.exclude)
        check_settings(path, asked, held._replace(min_steadiness=held.steadiness))
        if watch.core:
            hold = watch.core.hold
            self._rows_before, self._moved_before = hold.state.rows, hold.moved

    def _save(self) -> None:
        """The metrics come last, so that they go stale if the state cannot be saved."""
        for file in self._followed:
            status, head = file.status, file.head
            facts = Facts(status.st_ino, status.st_mtime_ns, len(head), sample_of(head, head))
            self._watch.notes[FOLLOWED][os.path.abspath(file.name)] = facts
        if self._given.state:
            checkpoint.save(self._given.state, HOLDER, self._watch.pieces())
        if self._given.metrics:
            write_metrics(self._watch, self._prometheus, self._given.metrics)

    def _save_if_due(self) -> None:
        began, delay = monotonic(), 0 if self._saves_soon else SAVE_EVERY
        if began > self._may_save_at + delay:
            try:
                self._save()
            except OSError as error:  # A full disk is no time to stop watching.
                tell(f"htkrimp: not saved: {describe(error)}")
            self._may_save_at = began + (monotonic() - began) / SAVING_SHARE
            self._saves_soon = False

    # ---- Running ----

    def _note_signals(self, stack: ExitStack) -> None:
        """The first signal stops the watch between two steps. Then only Ctrl-C interrupts."""
        handlers = stack.enter_context(ExitStack())

        def note(number: int, _: object) -> None:
            self._signal = number, monotonic()
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            handlers.pop_all()

        with suppress(ValueError):  # Only the main thread may have handlers.
            for number in signal.SIGINT, signal.SIGTERM:
                handlers.callback(signal.signal, number, signal.signal(number, note))

    def _report(self, events: list[Event], out: TextIO) -> None:
        if events:
            names = self._source.item_names()
            clock, as_json = self._watch.clock, self._given.output_format == "jsonl"
            out.writelines(event_line(event, names, clock, as_json) for event in events)
            out.flush()
            self._events += len(events)
            self._saves_soon = True

    def _silence(self) -> float:
        all_followed = len(self._followed) == len(self._given.files)
        return min(file.silence() for file in self._followed) if all_followed else 0

    def _follow(self, out: TextIO) -> None:
        watch, source, greeted, has_read = self._watch, self._source, False, False
        steps = running.steps_of_source(watch, source, self._resources)
        progress = running.taken(watch, steps, source.finished, known_silence=self._silence)
        with closing(progress):
            for fed in progress:
                has_read = has_read or fed
                self._report(events := watch.take_events(), out)
                if any(event.event == "silent" and not event.items for event in events):
                    greeted = False  # The summary shows if rows are being skipped.
                if self._signal and (not fed or monotonic() > self._signal[1] + DRAINING):
                    return
                self._save_if_due()
                if not (fed or greeted) and (has_read or source.account.counts):
                    greeted = self._saves_soon = True
                    if not self._given.quiet:
                        tell("so far: " + "; ".join(summary_lines(*self._summary())))
        watch.advance(Hold.settle, watch.wall_clock, False)
        if not self._given.state:  # A state keeps what is held for the next run.
            watch.advance(Hold.flush)
        self._report(watch.take_events(), out)

    def _open(self, stack: ExitStack) -> None:
        given, notes = self._given, self._watch.notes
        check_mask(given.state, notes, self._source.options.mask)
        before = _followed_before(notes, given.state)
        paths, notes[FOLLOWED], notes[YEARS] = given.files, {}, list(notes.get(YEARS, ()))
        if given.state and not given.follow:
            paths = [path for family in families(paths, before).values() for path in family]
            regular = filter(os.path.isfile, paths)
            notes[FOLLOWED] = {os.path.realpath(path): facts_of(path) for path in regular}
        files = [_as_live(path, given.follow, before) for path in paths]
        self._followed = [stack.enter_context(it) for it in files if isinstance(it, Followed)]
        hooks = Hooks(years=notes[YEARS], loose_numbers=bool(given.state), skips_any_line=True)
        self._source = read(files, **self._reading).with_hooks(hooks)

    def _summary(self) -> tuple[str, Account]:
        watch, extra, rows = self._watch, Source(), 0
        census = census_text(watch)
        if not self._given.files:
            return census, extra.account
        extra.account.add(self._source.account)
        if watch.core:
            rows = watch.core.hold.state.rows - self._rows_before
            extra.count(watch.repeats, "repeated row")
            extra.count_moved(watch.core.hold, self._moved_before)
        return f"{census}; {plural(self._events, 'event')} in {plural(rows, 'row')}", extra.account

    def run(self) -> int:
        given = self._given
        with ExitStack() as stack:
            if given.state:
                self._resume(stack)
            if not given.files:
                listing = partial(write_listing, self._watch, given.output_format)
                wanted = deliver(listing, given.output)
            else:
                self._open(stack)
                if lasting := bool(given.state) or not self._source.finished:
                    self._note_signals(stack)
                wanted = deliver(self._follow, given.output, append=lasting)
                if wanted:  # Otherwise an event may be lost, and has to come again.
                    self._save()
        if wanted and not given.quiet:
            tell(*summary_lines(*self._summary()))
        if self._signal and self._signal[0] == signal.SIGINT:
            raise KeyboardInterrupt
        return 0
