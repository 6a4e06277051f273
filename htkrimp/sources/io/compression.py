"""Unpacks compressed streams. One that is cut short or damaged, in any member, is an error."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from ...model.errors import InputError

CHUNK = 1 << 18
MAGIC = {
    "gzip": (b"\x1f\x8b",),
    "bzip2": tuple(b"BZh%d%s" % (n, mark) for n in range(1, 10) for mark in (b"1AY", b"\x17rE")),
    "xz": (b"\xfd7zXZ",),
    "zstd": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),  # pzstd opens with a frame to skip.
}
ENDINGS = (".gz", ".bz2", ".xz", ".zst")


def compression_of(head: bytes) -> str | None:
    return next((kind for kind, magic in MAGIC.items() if head.startswith(magic)), None)


def _library(kind: str) -> tuple[Callable[[], Any], type[Exception]]:
    """Returns a function that makes one member's decompressor, and the error that this raises."""
    if kind == "gzip":
        import zlib

        return lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), zlib.error
    if kind == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if kind == "xz":
        import lzma

        return lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ), lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    long = {int(zstd.DecompressionParameter.window_log_max): 31}  # `zstd --long=31` needs it.
    return lambda: zstd.ZstdDecompressor(options=long), zstd.ZstdError


def decompress(kind: str, read: Callable[[int], bytes], name: str) -> Iterator[bytes]:
    """bz2.open and lzma.open would take a damaged later member for padding, and drop it."""
    new_member, damage = _library(kind)
    data = b""
    while data or (data := read(CHUNK // 4)):
        if not (data := data.lstrip(b"\0")):  # Members may be padded.
            continue
        member = new_member()
        while not member.eof:
            try:
                text = member.decompress(data, CHUNK)
            except damage as error:
                raise InputError(f"the {kind} data is damaged ({error})", name) from None
            data = getattr(member, "unconsumed_tail", b"")  # Only zlib hands its input back.
            if text:
                yield text
            elif not (member.eof or data or (data := read(CHUNK // 4))):
                raise InputError(f"the {kind} data is cut short", name)
        data = member.unused_data
