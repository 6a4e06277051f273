"""Turns a path, standard input or an open file into UTF-8 bytes, which are read exactly once."""

import codecs
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from ...model.errors import InputError
from .compression import CHUNK, ENDINGS, compression_of, decompress

HEAD = 4096
STANDARD_INPUT = "-"
WORKBOOKS = ".xlsx", ".xlsm", ".xlsb", ".ods"

# The mark is invalid as UTF-8, so that the scanner, which counts lines, is the one to complain.
codecs.register_error("htkrimp.mark", lambda error: ("\udcff", getattr(error, "end", 0)))


class Input:
    """An input is a stream of bytes whose start can be looked at before it is read."""

    def __init__(self, name: str, fill: Callable[[memoryview], int], size: int | None) -> None:
        self.name = name
        self.size = size
        self.path: str | None = None  # It is set if a regular file holds just these bytes.
        self.passed_lines = 0  # So many lines below the header were taken off, as fed before.
        self.half_line = b""  # This is a last line that had to be given its line end.
        self.original: Input | None = None  # It is set if this adds columns to another's lines.
        self.live = False  # If so, its lines are taken as they come.
        self._fill = fill
        self._fill_waits: Callable[[], bool] = lambda: False
        self._fill_has_paused = self._fill_waits
        self._ahead = memoryview(b"")
        self._ended = False  # Without this, a terminal would be asked again.
        self._filled = 0
        self.listener: Callable[[memoryview], None] | None = None  # See `tap`.

    @classmethod
    def of_chunks(cls, name: str, chunks: Iterator[bytes], live: bool = False) -> "Input":
        """If the chunks are made from a `live` input, the next one may be long in coming."""
        left = memoryview(b"")

        def fill(buffer: memoryview) -> int:
            nonlocal left
            left = left or memoryview(next(filter(None, chunks), b""))
            count = min(len(left), len(buffer))
            buffer[:count], left = left[:count], left[count:]
            return count

        input = cls(name, fill, None)
        if live:
            input.make_live(lambda: not left, lambda: not left)
        return input

    def make_live(self, waits: Callable[[], bool], has_paused: Callable[[], bool]) -> None:
        self.live, self._fill_waits, self._fill_has_paused = True, waits, has_paused

    def waits(self) -> bool:
        """Says whether a read may have to wait for the writer of a live input."""
        return not (self._ahead or self._ended) and self._fill_waits()

    @property
    def extension(self) -> str:
        """The extension is the name's own, without that of its compression."""
        stem, ending = os.path.splitext(self.name.lower())
        return os.path.splitext(stem)[1] if ending in ENDINGS else ending

    @property
    def is_parquet(self) -> bool:
        certain = self.peek(5) in (b"PAR1\x15", b"PAR1\x00")
        return certain or (self.peek(4) == b"PAR1" and self.extension == ".parquet")

    @property
    def is_workbook(self) -> bool:
        """Says whether it is an old Excel file, or a zip archive with a workbook's members."""
        if self.peek(4) != b"PK\x03\x04":
            return self.peek(4) == b"\xd0\xcf\x11\xe0"
        marks = b"[Content_Types].xml", b"_rels/.rels", b"xl/work", b"opendocument.spreadsheet"
        head = self.peek(HEAD)
        member = head[30 : 30 + int.from_bytes(head[26:28], "little")].decode("cp437")
        if member.lower().endswith(WORKBOOKS):  # A zipped workbook's marks may show through.
            return False
        return self.extension in WORKBOOKS or any(mark in head for mark in marks)

    def _read_more(self, buffer: memoryview) -> int:
        if self._ended:
            return 0
        try:
            count = self._fill(buffer)
        except EOFError as error:  # It comes from the user's own decompressor.
            raise InputError(f"the data is cut short ({error})", self.name) from None
        except UnicodeError as error:
            cause = f"the text cannot be decoded ({error}): check its encoding"
            raise InputError(cause, self.name) from None
        self._ended = not count
        self._filled += count
        if self.listener:
            self.listener(buffer[:count])
        return count

    @property
    def position(self) -> int:
        return self._filled - len(self._ahead)

    def tap(self, listener: Callable[[memoryview], None]) -> None:
        """Shows the listener all that is still to be read, and at the end an empty chunk."""
        self.listener, self.path = listener, None
        if self._ahead:
            listener(self._ahead)
        if self._ended:
            listener(memoryview(b""))

    def put_back(self, data: bytes) -> None:
        self._ahead = memoryview(data + self._ahead)

    def peek(self, size: int) -> bytes:
        """Returns the next `size` bytes, or fewer at the end or where a live input has paused."""
        filled = len(self._ahead)
        if filled < size and not self._ended:
            buffer = memoryview(bytearray(size))
            buffer[:filled] = self._ahead
            while filled < size and not (self._ended or (filled and self._fill_has_paused())):
                filled += self._read_more(buffer[filled:])
            self._ahead = buffer[:filled]
        return bytes(self._ahead[:size])

    def skip(self, size: int) -> None:
        """Passes over bytes that `peek` has shown."""
        self._ahead = self._ahead[size:]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self.skip(len(data))
        return data

    def readinto(self, buffer: memoryview, /) -> int:
        if not self._ahead:
            return self._read_more(buffer)
        count = min(len(self._ahead), len(buffer))
        buffer[:count] = self._ahead[:count]
        self.skip(count)
        return count


def is_path(file: object) -> bool:
    return isinstance(file, str | os.PathLike)


def is_file(file: object) -> bool:
    chunked = hasattr(type(file), "get_chunk")  # The `read` of pandas' reader gives a frame.
    return is_path(file) or (callable(getattr(file, "read", None)) and not chunked)


def size_of(file: Any) -> int | None:
    """Returns the bytes left in a regular file, or else None. A path that leads nowhere raises."""
    if file == STANDARD_INPUT:
        file = getattr(sys.stdin, "buffer", None)
    if is_path(file):
        status = os.stat(file)
        return status.st_size if stat.S_ISREG(status.st_mode) else None
    if isinstance(getattr(file, "raw", file), io.FileIO):
        with suppress(OSError):
            if stat.S_ISREG((status := os.fstat(file.fileno())).st_mode):
                return int(status.st_size - file.tell())
    return None


def _encoded(name: str, pieces: Iterator[str], live: bool = False) -> Input:
    return Input.of_chunks(name, (it.encode("utf-8", "surrogatepass") for it in pieces), live)


def _raw_input(file: Any, name: str, size: int | None, count: Callable[[int], None]) -> Input:
    def fill(buffer: memoryview) -> int:
        filled: int | None = file.readinto(buffer)
        if filled is None:
            raise BlockingIOError(f"{name} is in non-blocking mode, and has no data ready")
        count(filled)
        return filled

    if hasattr(file, "readinto"):
        return Input(name, fill, size)
    return Input.of_chunks(name, iter(lambda: file.read(CHUNK), b""))


@contextmanager
def open_input(
    file: Any,
    size: int | None,
    encoding: str | None,
    count: Callable[[int], None],
    opening_lines: int = 0,
) -> Iterator[Input]:
    """Closes only what it opens. `count` hears of the bytes taken from the file.

    With the `opening_lines` that it takes to tell the format, a pipe is read as its lines come.
    """
    with ExitStack() as stack:
        path = None
        if file == STANDARD_INPUT:
            if sys.stdin is None:
                raise OSError("standard input is closed")
            name, file = "standard input", getattr(sys.stdin, "buffer", sys.stdin)
        elif is_path(file):
            name = path = os.fsdecode(file)
            file = open(file, "rb", buffering=0)  # noqa: SIM115
            stack.callback(file.close)  # On Python 3.15, `enter_context` would import inspect.
        else:
            name = file.name if isinstance(getattr(file, "name", None), str) else "the open file"

        is_text = path is None and isinstance(file.read(0), str)
        if is_text and encoding:
            raise ValueError("encoding needs a path, or a file that is open in binary mode")
        live = None
        if opening_lines and size is None:
            from .live import Live, Pipe

            live = file if isinstance(file, Live) else Pipe(name, file) if Pipe.fits(file) else None
        if is_text and not live:
            input = _encoded(name, iter(lambda: file.read(CHUNK), ""))
        else:
            input = _raw_input(live or file, name, size, count)
            if live:
                live.opening_lines = opening_lines
                input.make_live(live.waits, live.has_paused)
            input.path = path if size else None
            input = _unpacked(input, stack)
            if encoding and not (input.is_parquet or input.is_workbook):
                chunks = iter(partial(input.read, CHUNK), b"")
                pieces = codecs.iterdecode(chunks, encoding, "htkrimp.mark")
                input = _encoded(input.name, pieces, input.live)
        if input.peek(3) == codecs.BOM_UTF8:
            input.skip(3)
        yield input


def _unpacked(input: Input, stack: ExitStack) -> Input:
    head = input.peek(HEAD)
    if kind := compression_of(head):
        input = Input.of_chunks(input.name, decompress(kind, input.read, input.name))
    elif not head and input.name.endswith(ENDINGS):
        raise InputError("the compressed file is cut short: it is empty", input.name)
    elif head.startswith(b"PK\x03\x04") and not input.is_workbook:
        from .archive import only_member

        name, chunks = stack.enter_context(only_member(input.read, input.name))
        input = Input.of_chunks(f"{input.name}/{name}", chunks)
        if compression_of(input.peek(HEAD)):
            return _unpacked(input, stack)
    if input.peek(HEAD)[257:263] in (b"ustar\0", b"ustar ") and 0 in input.peek(257):
        raise InputError("this is a tar archive: unpack it, and give the folder", input.name)
    return input
