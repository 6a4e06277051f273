"""Hashes the lines of a text that comes in chunks, and the rows of a batch."""

from array import array

from .binding import Bytes, ffi, ints, lib, zeros

HASH_BYTES = 4
_PADDING = bytes(8)


class LineHasher:
    def __init__(self) -> None:
        self._hashed = ffi.new("htk_hashed *")
        self._hashes = ffi.new("uint32_t[]", 0)
        self.unfinished = b""
        """The last line waits here while it has no end."""

    @property
    def digest(self) -> int:
        """Returns one hash of all the finished lines."""
        return int(self._hashed.digest)

    def update(self, chunk: Bytes) -> bytes:
        """Returns the hashes of the lines that this chunk finishes, end to end."""
        text = b"".join([self.unfinished, chunk, _PADDING])
        size = len(text) - len(_PADDING)
        if len(self._hashes) <= len(chunk):
            self._hashes = ffi.new("uint32_t[]", len(chunk) + 1)
        count = lib.htk_hash_lines(text, size, self._hashes, self._hashed)
        self.unfinished = text[self._hashed.size : size]
        return bytes(ffi.buffer(self._hashes, count * HASH_BYTES))


def hash_rows(text: bytes, times: "array[int]", apart: bool = False) -> "array[int]":
    """Returns a hash for each row of a batch, or with `apart` for each item. See htk_hash_rows."""
    hashes = zeros("q", len(times) + (len(text) // 2 if apart else 0))
    arguments = text + _PADDING, len(text), ints(times), len(times), apart, ints(hashes)
    return hashes[: lib.htk_hash_rows(*arguments)]
