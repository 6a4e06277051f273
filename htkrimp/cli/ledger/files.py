"""Which files a run has to read, and in what order."""

import os
from typing import Any

from .entries import Entries, Facts, facts_of
from .released import ReleasedEntry
from .rotation import is_rotated_name, named_families, oldest_first, rotated_since

EMPTY_LOGS = "htkrimp.empty"  # the note of the files that were named, but had no rows


class Files:
    def __init__(self, notes: dict[str, Any], entries: Entries, old: list[ReleasedEntry]) -> None:
        self.facts: dict[str, Facts | None] = {}
        self.found: set[str] = set()
        """The rotated files that were not named."""
        self.rotated: set[str] = set()
        """The files of the logs that have been rotated since the last run."""
        self._entries = entries
        self._released = {entry[1:] for entry in old}
        self._empty = {name: Facts(*facts) for name, facts in notes.get(EMPTY_LOGS, {}).items()}
        self._last_read = {entry.name: Facts(*entry[1:]) for entry in old if entry.inode}
        """For each name, the file that had it when rows were last read from it."""
        self._last_read |= {name: it.facts for name, it in entries.latest.items() if it.facts}
        self._last_read |= self._empty

    def with_rotated(self, paths: list[str]) -> list[str]:
        """Puts before each log the files that it has become, oldest first, named or not."""
        given = {os.path.realpath(path): path for path in paths if os.path.isfile(path)}
        families: dict[str, list[str]] = {}
        for log, named in named_families(given).items():
            before = self._last_read.get(log)
            since = rotated_since(log, before) if before and before != facts_of(log) else []
            if not (named or since):
                continue
            family = [given.get(name, name) for name in oldest_first(log, [*{*named, *since, log}])]
            families |= dict.fromkeys(family, family)
            self.found.update(name for name in since if name not in given)
            if any(is_rotated_name(log, name) for name in since):
                self.rotated.update(family)
        files: list[str] = []
        for path in paths:
            family = families.get(path, [path])
            files += family
            family.clear()  # the first of a family to be named stands for all of it
        return files

    def is_untouched(self, path: str) -> bool:
        """Whether it is a file that was fed, and has at most been renamed since."""
        if not (facts := self.facts.get(path)):
            return False
        entry = self._entries.by_facts.get(facts)
        if entry and entry.name != (name := os.path.realpath(path)):
            self._entries.add(entry._replace(name=name), entry)
        return bool(entry) or facts in self._released

    def empty_logs(self) -> dict[str, Facts]:
        """They have no entries, yet may be rotated. Call this after the files have been read."""
        empty = dict(self._empty)
        for path, facts in self.facts.items():
            empty.pop(name := os.path.realpath(path), None)
            if facts and facts not in self._entries.by_facts and facts not in self._released:
                empty[name] = self._last_read.get(name, facts)
        return empty
