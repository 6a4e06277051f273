"""Knows the names that a log goes through as it is rotated, and finds the files it has become."""

import os
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress

from ...model.errors import InputError
from ...sources.io.compression import ENDINGS
from .entries import SAMPLE, Facts, facts_of
from .released import contents

_NUMBERED = re.compile(r"(?P<stem>.*)\.(?P<number>0|[1-9]\d{0,2})(?P<extension>\.[A-Za-z]+)?")
_STAMP = r"[-._]\d[-\d._:T]*"
_COPY_SLACK = 10**9  # A compressed copy may keep its original's time only to the second.


def uncompressed(path: str) -> str:
    stem, ending = os.path.splitext(path)
    return stem if ending.lower() in ENDINGS else path


def follows(old: str, new: str) -> bool:
    """Tells whether `new` is a later name of the file that was at `old`, in its folder or below it.

    So app.log.2.gz follows app.log and app.log.1, and app-2024-03-01.log follows app.log. But
    app.log follows none of them, nor does day-2.txt follow day-1.txt.
    """
    (old_folder, old), (folder, new) = (os.path.split(uncompressed(path)) for path in (old, new))
    if not os.path.join(folder, "").startswith(os.path.join(old_folder, "")):
        return False
    if earlier := _NUMBERED.fullmatch(old):
        later = _NUMBERED.fullmatch(new)
        if not later or later.group("stem", "extension") != earlier.group("stem", "extension"):
            return False
        return int(later["number"]) >= int(earlier["number"])
    stem, extension = os.path.splitext(old)
    ending = rf"{re.escape(extension)}({_STAMP}|\.old)?|{_STAMP}{re.escape(extension)}"
    return new.startswith(stem) and bool(re.fullmatch(ending, new.removeprefix(stem)))


def is_rotated_name(log: str, path: str) -> bool:
    """Tells whether only rotation would give this later name. Any export may be sales-2024.csv."""
    name = os.path.basename(path)
    numbered = bool(_NUMBERED.fullmatch(name))
    return numbered or name.endswith(ENDINGS) or name.startswith(os.path.basename(log))


def oldest_first(log: str, paths: list[str]) -> list[str]:
    """Sorts a log's later names: dates rise, and numbers fall. The log itself comes last."""
    stem = os.path.splitext(os.path.basename(log))[0]

    def age(path: str) -> tuple[int, list[int]]:
        name = os.path.basename(uncompressed(path))
        numbers = re.findall(r"\d+", name.removeprefix(stem).removesuffix(os.path.splitext(log)[1]))
        if len(numbers) == 1 and len(numbers[0]) <= 3:
            return 1, [-int(numbers[0])]
        if numbers:
            return 0, list(map(int, numbers))
        return (3 if path == log else 2), []

    return sorted(paths, key=age)


def _heads(path: str) -> list[bytes]:
    """Returns a file's first bytes, and last those that they decompress to."""
    heads: list[bytes] = []
    with suppress(InputError):  # The damage is reported if the file is read.
        heads += (content.peek(SAMPLE) for content in contents(path))
    return heads


def _starts_as(heads: list[bytes], facts: Facts) -> bool:
    checksums = (f"{zlib.crc32(head[: facts.size]):08x}" for head in heads)
    return facts.size > 0 and facts.sample[:8] in checksums


def _shape(path: str) -> str:
    return re.sub(r"\d+", "0", os.path.basename(uncompressed(path)))


def rotated_since(log: str, facts: Facts) -> list[str]:
    """Finds the files beside a log that may hold what was written to it since it had these facts.

    They are the one that was the log then, and those that it has become since, oldest first.
    """
    folder, name = os.path.split(log)
    stem = os.path.splitext(name)[0]
    with os.scandir(folder) as entries:
        named = [it for it in entries if it.name.startswith(stem) and it.name != name]
    statuses = {it.path: os.stat(it) for it in named if follows(log, it.path) and it.is_file()}
    current, former, newer = _heads(log), [], []
    for path, status in statuses.items():
        renamed = status.st_ino == facts.inode
        if not renamed and status.st_mtime_ns < facts.modified - _COPY_SLACK:
            continue
        heads = _heads(path)
        if renamed and (_starts_as(heads, facts) or not facts.size):
            former.append(path)
        elif current[-1].startswith(heads[-1]):  # It is only a copy of the present log.
            continue
        elif _starts_as(heads, facts):
            former.append(path)
        elif status.st_mtime_ns > facts.modified:
            newer.append(path)
    if not former and _starts_as(current, facts):
        return []
    shapes = set(map(_shape, former))
    newer = [path for path in newer if is_rotated_name(log, path) or _shape(path) in shapes]
    return oldest_first(log, former + newer)


def families(paths: list[str], last_read: Mapping[str, Facts]) -> dict[str, list[str]]:
    """Gives each path that is no other's rotated file those that are its own, and itself last.

    They are the ones that add a number or a date to its name, and any since it was `last_read`.
    """
    given = {os.path.realpath(path): path for path in paths if os.path.isfile(path)}
    found: dict[str, set[str]] = {}
    for name in sorted(given):
        stamps = re.finditer(rf"(?={_STAMP}$)", uncompressed(name))
        log = next((name[: it.start()] for it in stamps if name[: it.start()] in found), name)
        found.setdefault(log, set()).add(name)
    for log, names in found.items():
        if log in last_read and last_read[log] != facts_of(log):
            names.update(rotated_since(log, last_read[log]))
    logs = {given[log]: oldest_first(log, [*names]) for log, names in found.items()}
    rotated = {given.get(name) for names in logs.values() for name in names[:-1]}
    return {
        path: [given.get(name, name) for name in logs.get(path, [path])]
        for path in paths
        if path not in rotated
    }
