"""Reads input that is still being written: a pipe, or a file that grows and is rotated."""

import io
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from math import inf
from time import monotonic, sleep, time
from typing import Any

from ...model.errors import InputError
from ...util.system import await_input, open_shared
from .compression import compression_of, decompress

CHUNK = 1 << 16
OPENING_TIME = 0.2  # A reader waits so many seconds for more lines to tell the format by.
POLL = 0.05
IDLE_POLLS = 40  # A reader that still has lines in hand looks for more a dozen times or so.
LONGEST_WAITING = 1 << 20  # A half-written line that is longer than this is handed on.


class Live(io.RawIOBase):
    """A live input hands on whole lines as they come, so no reader waits with some in hand."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.opening_lines = 1
        """So many lines tell the format."""
        self._lines = 0  # Lines that are not blank are counted until there are that many.
        self._whole = memoryview(b"")
        self._half = b""
        self._ended = False
        self._opened_at: float | None = None

    @property
    def _is_opening(self) -> bool:
        return self._lines < self.opening_lines and not self._ended

    def _next(self, timeout: float | None) -> bytes | None:
        """Returns what has come: b"" at the end, and None if nothing did in time."""
        raise NotImplementedError

    def _await_lines(self, timeout: float | None, more: bool = False) -> bool:
        """Says whether lines to hand on, or the end, came in time."""
        while (more or not self._whole) and not self._ended:
            if (data := self._next(timeout)) is None:
                return False
            self._ended, more = not data, False
            data = self._half + data
            end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
            if self._ended or len(data) - end > LONGEST_WAITING:
                end = len(data)
            if self._is_opening:
                self._lines += sum(map(bool, map(bytes.strip, data[:end].splitlines())))
            self._whole, self._half = memoryview(bytes(self._whole) + data[:end]), data[end:]
        return True

    def waits(self) -> bool:
        """Says whether a read would have to wait for the writer."""
        return not self._await_lines(0)

    def has_opened(self) -> bool:
        """Says whether the lines that tell the format can be read without waiting."""
        while self._is_opening and self._await_lines(0, more=True):
            pass
        return not self._is_opening

    def has_paused(self) -> bool:
        """Says whether a reader that looks ahead should make do with what it has."""
        if self._is_opening:
            return False
        self._opened_at = self._opened_at or monotonic()
        return not self._await_lines(max(self._opened_at + OPENING_TIME - monotonic(), 0))

    def readinto(self, buffer: Any, /) -> int:
        if buffer:
            self._await_lines(None)
        count = min(len(self._whole), len(buffer))
        buffer[:count], self._whole = self._whole[:count], self._whole[count:]
        return count


class Pipe(Live):
    def __init__(self, name: str, file: Any) -> None:
        super().__init__(name)
        if isinstance(file, io.TextIOWrapper) and file.encoding.lower() in ("utf-8", "utf8"):
            with suppress(io.UnsupportedOperation):  # With text in hand, it has to go by lines.
                file.reconfigure(errors=file.errors)
                file = file.buffer
        self._file = file
        self._buffered = not isinstance(file, io.RawIOBase)  # Its own buffer may hold some.

    @staticmethod
    def fits(file: Any) -> bool:
        """Says whether a file is a pipe or a device, read directly and not by a decompressor."""
        binary = getattr(file, "buffer", file)
        if isinstance(getattr(binary, "raw", binary), io.RawIOBase):
            with suppress(OSError):  # On Windows, a pipe claims to be seekable.
                return not stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        return False

    def _next(self, timeout: float | None) -> bytes | None:
        if not (self._buffered and timeout is None) and not await_input(self._file, timeout):
            return None
        if isinstance(self._file, io.TextIOBase):
            return self._file.readline(CHUNK).encode("utf-8", "surrogatepass")
        data: bytes | None = getattr(self._file, "read1", self._file.read)(CHUNK)
        self._buffered = self._buffered and len(data or b"") == CHUNK
        return data


class Followed(Live):
    """A followed file is whichever one a path names, and never ends. It starts with the files
    `before`, which have been rotated away since it was last followed."""

    def __init__(self, path: str, before: Sequence[str] = ()) -> None:
        super().__init__(path)
        # They are all opened at once, as the next rotation changes their names.
        self._earlier = [io.FileIO(it, opener=open_shared) for it in before]
        self._open_next()
        self._written = max(map(os.path.getmtime, [*before, path]))
        self._empty_polls = 0

    def silence(self) -> float:
        """Returns the seconds since the last write, if that came before the opening and all has
        been used. Later silences are the watch's to time, as a file server's clock may be wrong."""
        return max(time() - self._written, 0) if self._empty_polls >= IDLE_POLLS else 0

    def _open_next(self) -> None:
        file = self._earlier.pop(0) if self._earlier else io.FileIO(self.name, opener=open_shared)
        self._file, kind = file, compression_of(file.read(16))
        file.seek(0)
        self._unpacked = decompress(kind, file.read, str(file.name)) if kind else None
        self.status = os.fstat(file.fileno())
        self.head = b""
        """The present file is known by these first bytes after a rotation."""
        self._last = b""  # These bytes were read just before the present place.

    def _read(self) -> bytes:
        data = b""
        if self._unpacked:
            with suppress(InputError):  # A damaged copy is no reason to stop watching.
                data = next(self._unpacked, b"")
        else:
            data = self._file.read(CHUNK)
            self._last = (self._last + data[-256:])[-256:]
        self.head += data[: CHUNK - len(self.head)]
        return data

    def close(self) -> None:
        for file in self._file, *self._earlier:
            file.close()

    def _was_rewritten(self) -> bool:
        """Leaves the place in the file as it was, unless that has been cut short."""
        self._file.seek(-len(self._last), io.SEEK_CUR)
        return self._file.read(len(self._last)) != self._last

    def _next(self, timeout: float | None) -> bytes | None:
        began = monotonic()
        while True:
            # These are asked first, so that the old one's end is not missed.
            replaced, rewritten = bool(self._earlier), False
            with suppress(FileNotFoundError, PermissionError):  # Windows may have it half deleted.
                named, rewritten = os.stat(self.name), self._was_rewritten()
                # Until the new file has something, the writer may still be at the old one.
                replaced |= named.st_ino != self.status.st_ino and named.st_size > 0
            if not rewritten and (data := self._read()):
                self._empty_polls = 0
                if os.fstat(self._file.fileno()).st_mtime > self._written:
                    self._written = inf
                return data
            self._empty_polls += 1
            if replaced or rewritten:
                with self._file:
                    self._open_next()
                if self._half:
                    return b"\n"
            elif timeout is not None and monotonic() - began >= timeout:
                return None
            else:
                sleep(POLL if timeout is None else min(POLL, timeout))
