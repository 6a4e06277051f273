"""Records which data a state file has been fed, so that none counts twice.

An input is known by its content. Its name only tells a log that comes again, which is passed over
as far as it was fed, from other data that is alike. Without times, that is for the user to settle.
With them it is only a doubt, which the rows' own hashes settle: see resumed.py.
"""

import os
import re
import sys
import zlib
from typing import Any

from ...core.times import NEVER
from ...model.errors import InputError
from ...sources.base import Source
from ...sources.batch import PLACES
from ...sources.io.blocks import whole_lines
from ...sources.io.compression import CHUNK
from ...sources.io.opening import Input, open_input
from ...sources.options import Options
from ...stream.tail import Tail
from . import released
from .entries import SAMPLE, Entries, Entry, Facts, facts_of
from .fingerprint import OPENING, SEAM_LINES, Fingerprint, Fingerprinter
from .hashes import Hashes
from .rotation import families, follows, is_rotated_name, uncompressed

NOTE = "htkrimp.fed"
LAST_READ = "htkrimp.read"  # This note has the facts of the file that last had each name.
FIRST_ID = "htkrimp.first_id"  # This note has the id with which numbering began.
CHANGED = "looks like a changed copy of"
_SPMF_PREAMBLE = re.compile(rb"([ \t]*([@#%][^\r\n]*)?(\r\n?|\n))+")


def _unsettled(name: str, relation: str, earlier: str) -> InputError:
    return InputError(
        f"it {relation} what the state has already had from {earlier!r}:"
        " feed only what is new, or add --again if all of it is",
        name,
    )


def _overlaps(seen: Fingerprinter, old: Fingerprint, same_log: bool, resumed: bool) -> bool:
    new = seen.so_far()
    # A run that comes several times belongs to a cycle, which any day may have.
    if any(seen.found[run] == 1 for run in old.runs()):
        return True
    if resumed:
        return False
    if seen.found[old.seam] == 1 and old.lines_again_in(new) >= SEAM_LINES:
        return True
    return old.shares_its_lines(new) or (same_log and old.resembles(new))


class Ledger:
    """With `again`, a ledger records inputs but lets all of them through."""

    def __init__(
        self, notes: dict[str, Any], tail: Tail, hashes: Hashes, options: Options, again: bool
    ) -> None:
        self.entries = Entries(notes.get(NOTE, ()))
        self.tail, self.hashes, self.options, self.again = tail, hashes, options, again
        self.skipped = self.resumed = 0  # These count files.
        self.passed = 0  # This counts rows.
        self.newest = NEVER
        """This is the newest time that earlier runs fed, on the tail's clock."""
        self.half_lines: dict[str, tuple[int, str]] = {}
        """An input whose last line has no line end maps to that line's number and key."""
        self.doubt: InputError | None = None
        """A doubt arises when an input with times looks like one that was fed."""
        self.half_line_doubt: InputError | None = None
        """This one arises when a half line is taken back for an input that may be other data."""
        self.first_id: str | None = notes.get(FIRST_ID)
        groups = options.pattern.groupindex if options.pattern else ()
        self._timed = bool(options.time) or "time" in groups or tail.clock.timed
        self._appended: set[str] = set()
        self._released = {} if again else released.released_inputs(notes)
        self._facts: dict[str, Facts | None] = {}
        self._last_read = {name: Facts(*facts) for name, facts in notes.get(LAST_READ, {}).items()}
        if LAST_READ not in notes:
            self._last_read |= {name: it for it, name in self._released.items() if it.inode}
            self._last_read |= {it.name: it.facts for it in self.entries.all if it.facts}
        self._fed_now: set[str] = set()

    def notes(self) -> dict[str, Any]:
        """Returns what the state keeps of the ledger. Call this after the inputs have been read."""
        read_now = {os.path.realpath(path): it for path, it in self._facts.items() if it}
        read = self._last_read | read_now
        return {NOTE: list(self.entries.all), LAST_READ: read, FIRST_ID: self.first_id}

    def is_appended(self, source: Source, place: int) -> bool:
        """Tells whether a log's writer added this row to what was fed, so that it is no repeat."""
        return source.places.inputs[place // PLACES] in self._appended

    def to_read(self, paths: list[str]) -> list[Any]:
        """Adds a log's rotated files, and leaves out those that were fed and are untouched."""
        files: list[Any] = []
        logs = {} if self.again else families(paths, self._last_read)
        for log, family in logs.items():
            if any(is_rotated_name(log, it) for it in family[:-1]):
                self._appended.update(family)
        for path in paths if self.again else [it for family in logs.values() for it in family]:
            facts = self._facts[path] = facts_of(path)
            if self._released and not facts and (path != "-" or sys.stdin):
                copy, twin = released.spooled(path, self._released)
                if twin:
                    raise _unsettled(copy.name, "looks like a copy of", twin)
                files.append(copy)
            elif not self._skip_if_untouched(path):
                files.append(path)
        return files

    def _skip_if_untouched(self, path: str) -> bool:
        facts = None if self.again else self._facts.get(path)
        entry = self.entries.by_facts.get(facts) if facts else None
        if entry and entry.name != (name := os.path.realpath(path)):
            self.entries.add(entry._replace(name=name), entry)
        if untouched := bool(entry) or facts in self._released:
            self.skipped += 1
        return untouched

    def _doubt(self, input: Input, relation: str, earlier: str) -> None:
        if not self._timed:
            raise _unsettled(input.name, relation, earlier)
        if earlier not in self._fed_now:
            self.doubt = _unsettled(input.name, relation, earlier)
        elif not self.options.transaction:  # With ids, the rows of all files are grouped.
            cause = f"it {relation} {earlier!r}: feed them in a run each, or add --again"
            raise InputError(f"{cause} if all of their rows count", input.name)

    def admit(self, file: Any, input: Input, syntax: str, first_line: int) -> bool:
        """Passes over what was fed of an input, and tells a FileSource whether to read the rest."""
        if self._skip_if_untouched(file):  # The file is named twice.
            return False
        name, facts = input.name, self._facts.get(file)
        if is_file := bool(facts):
            member = input.name.removeprefix(file)  # A member is a sheet, or a file in an archive.
            name, facts = os.path.realpath(file) + member, None if member else facts
        preamble = bytearray()  # The scanner needs its names each time, and all files may share it.
        while syntax == "spmf" and (found := _SPMF_PREAMBLE.match(input.peek(CHUNK))):
            preamble += input.read(found.end())
        if not (opening := input.peek(OPENING)):
            return False
        start = None if self.again else self._find_start(input, opening, name, is_file)
        seen, before, last = Fingerprinter(opening), b"", self.entries.latest.get(name)
        same_log = bool(start and is_file and self._is_same_log(start, name))
        earlier = start if start and start.name != name else last
        if start and self._timed and not (same_log and self._only_grew(file, input, start, syntax)):
            self._doubt(input, CHANGED if same_log else "looks like a copy of", start.name)
            start = None
        if start:
            before = self._resume(input, start, same_log, seen, syntax, first_line)
        elif syntax == "binary" and last and last.facts and not (self.again or self._timed):
            raise _unsettled(input.name, "has been written again, and may still hold", name)
        elif earlier and earlier.half_size and is_file and self._timed and not self.again:
            self._take_back_if_grown(file, earlier)
        neighbours = {} if self.again else self._neighbours(name, opening, is_file and not start)
        seen.found = {run: 0 for each in neighbours for run in each.content.runs()}
        seen.found |= {each.content.seam: 0 for each in neighbours}
        input.passed_lines = seen.lines - before.count(b"\n")
        rest = bool(input.peek(1))

        def follow(chunk: memoryview) -> None:
            seen.update(chunk)
            if chunk:
                return
            for old, same_log in neighbours.items():
                if _overlaps(seen, old.content, same_log, bool(start)):
                    self._doubt(input, CHANGED, old.name)
            content = seen.so_far()
            if self._timed and self._fed_now and not (start or self.again):
                self._check_seam(input, name, content)
            half, number = seen.half_line, first_line + seen.lines
            if input.original:  # Its last line has been given a line end.
                half, number = input.original.half_line, number - 1
            entry = Entry(name, facts, content, len(half), zlib.crc32(half))
            read_again = not rest or (self._timed and not start)
            if earlier and read_again and earlier.ends_like(entry):  # The line has not grown.
                entry = entry._replace(half_key=earlier.half_key)
            elif half and is_file and syntax != "binary":
                entry = entry._replace(half_key=content.digest)
                self.half_lines[input.name] = number, content.digest
            self.entries.add(entry, start)
            if rest:
                self._fed_now.add(name)

        input.tap(follow)
        input.put_back(bytes(preamble) + before)
        if not rest:
            self.skipped += 1
            return False
        if start:
            self.resumed += 1
            self._appended.add(input.name)
        return True

    def _is_same_log(self, entry: Entry, name: str) -> bool:
        """It is not if other data has had the name since, as a name may hold new data each day."""
        current = self.entries.latest.get(name) == (entry if entry in self.entries.all else None)
        return follows(entry.name, name) and (current or entry.name != name)

    def _find_start(self, input: Input, opening: bytes, name: str, is_file: bool) -> Entry | None:
        """Finds the longest data that was fed, and with which an input seems to start."""
        starts = self.entries.opening(opening, name)
        if not starts and self._released and is_file and os.path.isfile(name):
            starts = self._released_starts(input, name)
        return max(
            starts, key=lambda it: (it.content.size, self._is_same_log(it, name)), default=None
        )

    def _read_apart(self, file: Any, input: Input, size: int) -> Fingerprinter:
        """Follows so many of the bytes that come next in an input, and leaves them there."""
        with open_input(file, None, self.options.encoding, lambda _: None) as copy:
            copy.read(input.position - copy.position)  # It is past any byte order mark.
            seen = Fingerprinter(copy.peek(OPENING))
            seen.pass_over(copy, size, False)
            return seen

    def _only_grew(self, file: Any, input: Input, start: Entry, syntax: str) -> bool:
        """A changed file with times must still be there to read whole."""
        old = start.content
        return syntax != "binary" and old.is_in(self._read_apart(file, input, old.size))

    def _resume(
        self,
        input: Input,
        start: Entry,
        same_log: bool,
        seen: Fingerprinter,
        syntax: str,
        first_line: int,
    ) -> bytes:
        """Passes over the start. Returns its SPMF names, and its last line if that has grown."""
        names = seen.pass_over(input, start.content.size, syntax == "spmf")
        if not start.content.is_in(seen) or (syntax == "binary" and input.peek(1)):
            raise _unsettled(input.name, CHANGED, start.name)
        line = first_line + seen.lines
        if not same_log:
            more = f"starts, down to line {line - 1:,}, with"
            relation = more if input.peek(1) else "looks like a copy of"
            raise _unsettled(input.name, relation, start.name)
        if not seen.finish_line(input):
            return names
        self.tail.take_back(start.half_key, input.name, line)
        return names + seen.half_line

    def _take_back_if_grown(self, file: str, old: Entry) -> None:
        """Seeks the old half line, grown, in a file read whole. An export may simply end so."""
        size, crc = old.half_size, old.half_crc
        with open_input(file, None, self.options.encoding, lambda _: None) as copy:
            lines = (line for block in whole_lines(copy) for line in block.splitlines())
            starts = (zlib.crc32(line[:size]) if line[size:] else None for line in lines)
            number = next((n for n, start in enumerate(starts, 1) if start == crc), None)
        had_others = old.content.first != old.content.key
        if number and self.tail.take_back(old.half_key, file, number) and had_others:
            self.half_line_doubt = _unsettled(file, "may finish the last line of", old.name)

    def _neighbours(self, name: str, opening: bytes, by_name: bool) -> dict[Entry, bool]:
        """Maps the entries that an input is likeliest to overlap to whether they are of its log."""
        near = self.entries.near(name)
        same_log = {it.name: it for it in reversed(near) if by_name and follows(it.name, name)}
        others = near[:1] + self.entries.starting_like(opening)[-1:]
        return dict.fromkeys(others, False) | dict.fromkeys(same_log.values(), True)

    def _check_seam(self, input: Input, name: str, content: Fingerprint) -> None:
        """Lines with times are not alike by chance, unless one log was cut between them."""
        before = self.entries.near(name)[0]
        shared = before.content.lines_again_in(content) or content.lines_again_in(before.content)
        if shared and not follows(name, before.name):
            self._doubt(input, "overlaps", before.name)

    def _released_starts(self, input: Input, name: str) -> list[Entry]:
        """Makes entries for the parts of a file that 0.1.0 was fed. A changed one fits no text."""
        starts = []
        for earlier, end, ending, whole in released.matches(name, self._released):
            size = sys.maxsize if whole else end - input.position
            if size <= 0 or (ending is None and input.position >= SAMPLE):  # It is all header.
                continue
            seen = self._read_apart(name, input, size)
            entry = Entry(earlier, None, content := seen.so_far())
            # In another encoding, the text would not end where the bytes did.
            if ending is None or not (whole or ending.endswith(seen.ending)):
                starts.append(entry._replace(content=content._replace(digest="")))
            elif whole or not content.is_short or self._is_same_log(entry, name):
                starts.append(entry)
        if not starts and name not in self.entries.latest:
            for earlier in self._released.values():
                if earlier != name == uncompressed(earlier):
                    self._doubt(input, "may be an unpacked copy of", earlier)
        return starts
