"""Which data a state file has been fed, so that none counts twice.

An input is known by its content. Its name only tells a log that comes again, which is passed over
as far as it was fed, from other data that is alike, which is for the user to settle.
"""

import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ...model.errors import InputError
from ...sources.io.opening import Input
from . import passing, released
from .entries import Entries, Entry, Facts, facts_of
from .fingerprint import OPENING, Fingerprinter
from .released import SampledPipe
from .rotation import follows, named_families, oldest_first, rotated_since, uncompressed

NOTE = "htkrimp.fed"
EMPTY_LOGS = "htkrimp.empty"  # the note of the files that were named, but had no rows


class Start(NamedTuple):
    """Data that was fed, and with which an input seems to start."""

    size: int
    same_log: bool
    name: str
    entry: Entry | None  # None if 0.1.0 was fed it
    is_in: Callable[[Fingerprinter], bool]  # once that many bytes have been seen


def _unsettled(name: str, relation: str, earlier: str) -> InputError:
    return InputError(
        f"it {relation} what the state has already had from {earlier!r}:"
        " feed only what is new, or add --again if all of it is",
        name,
    )


def _check_is_new(
    input: Input, seen: Fingerprinter, neighbours: dict[Entry, bool], resumed: bool
) -> None:
    content = seen.so_far()
    for old, same_log in neighbours.items():
        # A run that comes several times belongs to a cycle, which any day may have.
        overlaps = any(seen.found[run] == 1 for run in old.content.runs())
        overlaps |= not resumed and old.content.shares_its_lines(content)
        if overlaps or (same_log and old.content.resembles(content)):
            raise _unsettled(input.name, "looks like a changed copy of", old.name)


class Ledger:
    """With `again`, it records inputs but lets all of them through."""

    def __init__(self, notes: dict[str, Any], again: bool, timed: bool) -> None:
        self.entries = Entries(notes.get(NOTE, ()))
        self.skipped = self.resumed = 0
        self.found: list[str] = []
        """The rotated files that had something new, though they were not named."""
        self._again, self._timed = again, timed
        self._released = [] if again else released.released_entries(notes)
        self._released_facts = {entry[1:] for entry in self._released}
        self._facts: dict[str, Facts | None] = {}
        self._pipes: list[SampledPipe] = []
        self._found: set[str] = set()  # rotated files that were not named
        self._empty = {name: Facts(*facts) for name, facts in notes.get(EMPTY_LOGS, {}).items()}
        self._logs = {entry.name: Facts(*entry[1:]) for entry in self._released if entry.inode}
        """For each name, the facts of the file that had it when it was last read."""
        self._logs |= {name: it.facts for name, it in self.entries.latest.items() if it.facts}
        self._logs |= self._empty

    def notes(self) -> dict[str, Any]:
        """What the state keeps of the ledger. Call this after the inputs have been read."""
        empty = dict(self._empty)
        for path, facts in self._facts.items():
            name = os.path.realpath(path)
            empty.pop(name, None)
            if facts and facts not in self.entries.by_facts and facts not in self._released_facts:
                empty[name] = self._logs.get(name, facts)
        return {NOTE: list(self.entries), EMPTY_LOGS: empty}

    def _with_rotated(self, paths: list[str]) -> list[str]:
        """Puts before each log the files that it has become, oldest first, named or not."""
        names = {path: os.path.realpath(path) for path in paths if os.path.isfile(path)}
        given = {name: path for path, name in names.items()}
        families: dict[str, list[str]] = {}
        for log, rotated in named_families(given).items():
            if log in self._logs and self._logs[log] != facts_of(log):
                rotated.update(rotated_since(log, self._logs[log]))
            if rotated:
                family = [given.get(name, name) for name in oldest_first(log, [*rotated, log])]
                families |= dict.fromkeys(family, family)
                self._found.update(rotated - given.keys())
        files: list[str] = []
        for path in paths:
            family = families.get(path, [path])
            files += family
            if path in families:
                family.clear()  # the first of a family to be named stands for all of it
        return files

    def to_read(self, paths: list[str]) -> list[str | SampledPipe]:
        """Without the files that were fed and have not been touched since."""
        files: list[str | SampledPipe] = []
        for path in paths if self._again else self._with_rotated(paths):
            facts = self._facts[path] = facts_of(path)
            if self._released and not facts and (path != "-" or sys.stdin):
                self._pipes.append(SampledPipe(path))
                files.append(self._pipes[-1])
            elif not self._skip_if_untouched(path, facts):
                files.append(path)
        return files

    def _skip_if_untouched(self, path: str, facts: Facts | None) -> bool:
        if self._again or not facts:
            return False
        entry = self.entries.by_facts.get(facts)
        if entry and entry.name != (name := os.path.realpath(path)):
            self.entries.add(entry._replace(name=name), entry)
        untouched = bool(entry) or facts in self._released_facts
        self.skipped += untouched
        return untouched

    def admit(self, file: Any, input: Input, syntax: str, first_line: int) -> bool:
        """A FileSource's gate."""
        facts = self._facts.get(file)
        if self._skip_if_untouched(file, facts):  # it is named twice
            return False
        name, is_file = input.name, bool(facts)
        if is_file:
            member = input.name.removeprefix(file)  # a sheet, or a file in an archive
            name, facts = os.path.realpath(file) + member, None if member else facts
        preamble = passing.take_spmf_preamble(input) if syntax == "spmf" else b""
        if not (opening := input.peek(OPENING)):
            return False
        start = None if self._again else self._find_start(input, opening, name, is_file)
        seen, names = Fingerprinter(opening), b""
        if start:
            names = self._resume(input, start, seen, syntax, first_line)
        elif syntax == "binary" and not self._again:
            self._check_table_is_new(input, name)
        neighbours = {} if self._again else self._neighbours(name, opening, is_file and not start)
        seen.found = {run: 0 for each in neighbours for run in each.content.runs()}
        input.passed_lines = seen.lines - names.count(b"\n")
        rest = bool(input.peek(1))

        def follow(chunk: memoryview) -> None:
            seen.update(chunk)
            if not chunk:
                _check_is_new(input, seen, neighbours, bool(start))
                self.entries.add(Entry(name, facts, seen.so_far()), start.entry if start else None)

        input.tap(follow)
        input.put_back(preamble + names)
        self.skipped += not rest
        self.resumed += bool(start and rest)
        if rest and file in self._found:
            self.found.append(os.path.basename(file))
        return rest

    def _is_same_log(self, earlier: str, name: str, entry: Entry | None) -> bool:
        """Not if other data has had the name since, as one name may hold new data each day."""
        current = self.entries.latest.get(earlier) == entry
        return follows(earlier, name) and (current or earlier != name)

    def _find_start(self, input: Input, opening: bytes, name: str, is_file: bool) -> Start | None:
        starts = [
            Start(
                entry.content.size,
                is_file and self._is_same_log(entry.name, name, entry),
                entry.name,
                entry,
                entry.content.is_in,
            )
            for entry in self.entries.opening(opening, name)
        ]
        if not starts and self._released and is_file and os.path.isfile(name):
            starts = self._released_starts(input, name)
        return max(starts, key=lambda start: start[:2], default=None)

    def _resume(
        self, input: Input, start: Start, seen: Fingerprinter, syntax: str, first_line: int
    ) -> bytes:
        names = passing.pass_over(input, start.size, seen, syntax == "spmf")
        if not start.is_in(seen) or (syntax == "binary" and input.peek(1)):
            raise _unsettled(input.name, "looks like a changed copy of", start.name)
        if not start.same_log:
            more = f"starts, down to line {first_line + seen.lines - 1:,}, with"
            relation = more if input.peek(1) else "looks like a copy of"
            raise _unsettled(input.name, relation, start.name)
        passing.finish_line(input, seen, first_line)
        return names

    def _neighbours(self, name: str, opening: bytes, by_name: bool) -> dict[Entry, bool]:
        """Those that an input is likeliest to overlap, and whether each is of the same log."""
        near = self.entries.near(name)
        same_log = {it.name: it for it in reversed(near) if by_name and follows(it.name, name)}
        others = near[:1] + self.entries.starting_like(opening)[-1:]
        return dict.fromkeys(others, False) | dict.fromkeys(same_log.values(), True)

    def _check_table_is_new(self, input: Input, name: str) -> None:
        """Its bytes do not tell whether it has the earlier rows, but times would step back."""
        if name in self.entries.latest and self.entries.latest[name].facts and not self._timed:
            raise _unsettled(input.name, "has been written again, and may still hold", name)

    # ---- What 0.1.0 was fed ----

    def _released_starts(self, input: Input, name: str) -> list[Start]:
        starts = []
        for match in released.matches(name, self._released):
            earlier = match.entry.name
            same_log = bool(match.entry.inode) and self._is_same_log(earlier, name, None)
            size = sys.maxsize if match.whole else match.entry.size - input.position
            in_header = match.ending is None and input.position >= released.SAMPLE
            if size > 0 and not in_header and (same_log or match.whole or not match.is_short):
                starts.append(Start(size, same_log, earlier, None, match.is_in))
        for entry in self._released if not starts and name not in self.entries.latest else ():
            if entry.name != name == uncompressed(entry.name):
                raise _unsettled(input.name, "may be an unpacked copy of", entry.name)
        return starts

    def check_pipes(self) -> None:
        """Once they have been read."""
        for pipe in self._pipes:
            if twin := pipe.twin_among(self._released):
                raise _unsettled(pipe.name, "looks like a copy of", twin.name)
