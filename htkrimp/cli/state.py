"""--state: a checkpoint that remembers which files it was fed, so that none counts twice."""

import os
import stat
import zlib
from typing import Any, NamedTuple

from ..display import plural
from ..errors import InputError
from ..miner import Miner
from ..parameters import format_amount
from ..settings import Meaning
from .messages import UsageError, flag_for

SAMPLE = 1 << 16  # bytes from each end stand for a file's content, so that it is read just once


class Fed(NamedTuple):
    path: str
    inode: int
    modified: int
    size: int
    sample: str


def _sample(path: str, size: int) -> str:
    """Stands for a file's first `size` bytes."""
    with open(path, "rb") as file:
        head = file.read(min(SAMPLE, size))
        file.seek(size - len(head))
        return f"{zlib.crc32(head):08x}{zlib.crc32(file.read(len(head))):08x}"


def _identify(path: str) -> Fed | None:
    """None for a pipe, which cannot be looked at twice, and for an empty file."""
    if path == "-" or not stat.S_ISREG((status := os.stat(path)).st_mode) or not status.st_size:
        return None
    size = status.st_size
    return Fed(os.path.abspath(path), status.st_ino, status.st_mtime_ns, size, _sample(path, size))


def _version(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


class State:
    def __init__(self, path: str) -> None:
        self._path = path
        self._version = _version(path)
        self.exists = self._version is not None
        self._fed: list[Fed] = []
        self._before = 0
        self._skipped = 0

    def resume(self, asked: Meaning, resources: dict[str, Any]) -> Miner:
        """The saved miner. A setting that is not given is the file's; one that is must agree."""
        miner = Miner.load(self._path, **resources)
        for name, given, saved in zip(Meaning._fields, asked, miner.settings, strict=True):
            if given is None or given is False or given == saved:
                continue
            flag = flag_for(name)
            made = f"with {flag} {format_amount(saved)}"
            if saved is None or saved is False:
                made = f"without {flag}"
            other = ", use --query-gap for a smaller gap," if name == "max_gap" else ""
            raise UsageError(
                f"{self._path} was made {made}, which cannot be changed:"
                f" leave {flag} out{other} or start a new --state file"
            )
        self._fed = [Fed(*record) for record in miner.notes.get("fed", ())]
        self._before = miner.transactions
        return miner

    def _has_had(self, path: str, file: Fed, earlier: list[Fed]) -> bool:
        if any(record[1:] == file[1:] for record in earlier):
            return True
        for record in earlier:
            if (record.size, record.sample) == (file.size, file.sample):
                raise InputError(
                    f"it looks like a copy of {record.path!r}, which is in {self._path!r} already:"
                    " leave it out, or add --again if it is new data",
                    path,
                )
        for record in reversed(earlier):
            related = record.path == file.path or record.inode == file.inode
            if related and record.size < file.size and _sample(path, record.size) == record.sample:
                raise InputError(
                    f"its first {record.size:,} bytes are in {self._path!r} already: feed only the"
                    f" rest (tail -c +{record.size + 1}), or add --again if it is all new data",
                    path,
                )
        return False

    def admit(self, paths: list[str], again: bool) -> list[str]:
        """The files to feed. One that was fed, and not touched since, is left out."""
        fresh, earlier = [], [] if again else self._fed[:]
        for path in paths:
            file = _identify(path)
            if file and self._has_had(path, file, earlier):
                self._skipped += 1
            else:
                fresh.append(path)
                self._fed += [file] if file else []
        return fresh

    def save(self, miner: Miner) -> None:
        if _version(self._path) != self._version:
            raise OSError(f"another run saved {self._path!r} meanwhile: run this command again")
        miner.notes["fed"] = self._fed
        miner.save(self._path)

    def summary(self, miner: Miner) -> str:
        added = miner.transactions - self._before
        text = f"{self._path} is unchanged"
        if added or not self.exists:
            text = f"{plural(added, 'transaction')} added to {self._path}"
        if self._skipped:
            text += f", {plural(self._skipped, 'file')} skipped as fed before"
        return text
