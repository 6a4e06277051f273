"""Cuts text into blocks of whole rows."""

from ...core.scanner import Reader
from ..base import Text

FIRST_BLOCK = 1 << 19
SMALLEST_BLOCK = 1 << 15
BLOCK_ROWS = 32_000  # a block becomes a partition, so it aims at this many rows
LONGEST_LINE = 64 << 20
LONG_LINE = f"the line is longer than the limit of {LONGEST_LINE >> 20} MiB"


class Blocks:
    def __init__(self, text: Text, largest: int) -> None:
        self._stream = text.stream
        self._rest = b""
        self._drained = False
        self._largest = largest
        self._done = 0
        self._size = min(FIRST_BLOCK, largest)
        if text.size and text.size < min(2 * FIRST_BLOCK, largest):
            self._size = text.size + 1  # all of it, and one byte more to show the end
        self.too_long = LONG_LINE + ", or a quote is not closed" * (text.dialect.syntax == "csv")

    @property
    def ended(self) -> bool:
        return self._drained and not self._rest

    def fill(self, reader: Reader) -> int | None:
        """Puts the next block in the reader's buffer. Gives its size, or None for a long line."""
        filled, wanted = len(self._rest), len(self._rest) + self._size
        reader.make_room(wanted)
        reader.buffer[:filled] = self._rest
        while True:
            with memoryview(reader.buffer) as view:
                while filled < wanted and not self._drained:
                    count = self._stream.readinto(view[filled:wanted])
                    filled += count
                    self._drained = not count
            end = filled if self._drained else reader.cut(filled)
            if end or self._drained:
                self._rest = bytes(reader.buffer[end:filled])
                return end
            if filled > LONGEST_LINE:
                return None
            wanted = min(2 * wanted, LONGEST_LINE + 2)
            reader.make_room(wanted)

    def put_back(self, rows: bytes) -> None:
        self._rest = rows + self._rest

    def adapt(self, size: int, rows: int) -> None:
        fitting = size * BLOCK_ROWS // max(rows, 1)
        # Blocks grow with the input: a short one is quicker in small buffers, and evenly shared.
        self._done += size
        largest = min(self._largest, max(FIRST_BLOCK, self._done // 4, fitting // 4))
        self._size = min(max(fitting, SMALLEST_BLOCK), largest)
