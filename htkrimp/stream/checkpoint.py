"""Saves and loads pieces in checksummed frames. docs/checkpoints.md describes the file's format."""

import json
import os
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any, BinaryIO, TypeVar

from ..core.binding import InvalidData
from ..core.transfer import Piece, take
from ..model.parameters import MICROSECOND, parse_amount
from ..util.files import Path, atomic_write

MAGIC = b"\x89htkrimp"
_WORD = struct.Struct("<I")
_FRAME = struct.Struct("<4sQ")
# Reading well-formed JSON with the wrong content can raise any of these.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)

Restored = TypeVar("Restored")


def to_json(value: Any) -> Any:
    """Returns what `json` can write and `from_json` restores. A list comes back as a tuple."""
    kind = type(value)
    if kind is str or kind is bool or value is None or (kind is int and abs(value) < 2**63):
        return value
    if kind is tuple or kind is list:
        return list(map(to_json, value))
    if kind in _WRITERS:
        return {kind.__name__.lower(): _WRITERS[kind](value)}
    is_numpy = kind.__module__ == "numpy"
    if is_numpy and value.dtype.kind in "biufcSU" and type(value.item()) is not kind:
        return to_json(value.item())
    raise TypeError(
        f"save takes labels that are str, bytes, numbers, dates or tuples of them, and {value!r}"
        f" is a {kind.__name__}: use pickle to store it"
    )


def from_json(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list):
        return tuple(map(from_json, value))
    ((kind, content),) = value.items()
    return _READERS[kind](content)


def _read_datetime(parts: list[Any]) -> datetime:
    from zoneinfo import ZoneInfo

    text, zone = parts
    time = datetime.fromisoformat(text)
    return time.astimezone(ZoneInfo(zone)) if zone else time


_WRITERS: dict[type, Callable[[Any], Any]] = {
    int: hex,
    bytes: bytes.hex,
    float: float.hex,
    complex: lambda number: [number.real.hex(), number.imag.hex()],
    Fraction: lambda number: [hex(number.numerator), hex(number.denominator)],
    Decimal: str,
    date: date.isoformat,
    datetime: lambda time: [time.isoformat(), getattr(time.tzinfo, "key", None)],
    timedelta: lambda duration: duration // MICROSECOND,
    dict: lambda mapping: to_json(list(mapping.items())),
}
_READERS: dict[str, Callable[[Any], Any]] = {
    "int": lambda text: int(text, 16),
    "bytes": bytes.fromhex,
    "float": float.fromhex,
    "complex": lambda parts: complex(*map(float.fromhex, parts)),
    "fraction": lambda parts: Fraction(int(parts[0], 16), int(parts[1], 16)),
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": _read_datetime,
    "timedelta": lambda microseconds: microseconds * MICROSECOND,
    "dict": lambda pairs: dict(from_json(pairs)),
}


def _from_version_1(pieces: Iterable[Piece]) -> Iterator[Piece]:
    yield Piece("holder", "Miner")
    for piece in pieces:
        if piece.kind == "state":
            piece = Piece("state", {**piece.content, "fractions": 0, "shifts": []})
        if piece.kind != "settings":
            yield piece
            continue
        settings = {name: value for name, value in piece.content.items() if value is not None}
        clock = settings.pop("clock")
        digits, is_share, exponent = str(settings.get("max_gap")).partition("e-")
        if is_share:  # Without its % sign, a share is refused beside times with fractions.
            settings["max_gap"] = f"{digits}e{2 - int(exponent)}%"
        every = parse_amount(settings.get("every"), "every")
        # Days were UTC's, and weeks began on Thursday. Other steps are cut as they were.
        if isinstance(every, timedelta) and every.days:
            may_be_zoned = clock[0] in ("aware", "count")
            settings["epoch_buckets"] = may_be_zoned or not every % timedelta(weeks=1)
        yield Piece("settings", settings)
        yield Piece("clock", clock)
        yield Piece("extras", {})


_MIGRATIONS = [_from_version_1]
VERSION = len(_MIGRATIONS) + 1


def migrate(pieces: Iterable[Piece], version: int) -> Iterator[Piece]:
    for migration in _MIGRATIONS[version - 1 :]:
        pieces = migration(pieces)
    return iter(pieces)


class TooNew(ValueError):
    """A checkpoint or a pickle holds something that only a later release knows."""


def _dump(content: Any) -> bytes:
    text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "surrogatepass")


def _parse(payload: bytes) -> Any:
    return json.loads(payload.decode("utf-8", "surrogatepass"))


# A codec is a function that makes a payload, and one that reads it.
Codec = tuple[Callable[[Any], Any], Callable[[bytes], Any]]
_BYTES: Codec = memoryview, bytes
_JSON: Codec = _dump, _parse
_VALUES: Codec = lambda content: _dump(to_json(content)), lambda data: from_json(_parse(data))
_FRAMES = {
    "holder": (b"HOLD", _JSON),
    "settings": (b"SETT", _JSON),
    "clock": (b"CLCK", _JSON),
    "extras": (b"EXTR", _VALUES),
    "notes": (b"NOTE", _JSON),
    "chunks": (b"CHNK", _JSON),
    "hashes": (b"HASH", _BYTES),
    "state": (b"STAT", _JSON),
    "labels": (b"LABL", _VALUES),
    "items": (b"ITEM", _BYTES),
    "partition": (b"PART", _BYTES),
    "rows": (b"ROWS", _BYTES),
    "times": (b"TIME", _BYTES),
    "held": (b"HELD", _BYTES),
    "tracks": (b"TRCK", _BYTES),
}
_KINDS = {tag: (kind, decode) for kind, (tag, (_, decode)) in _FRAMES.items()}


def write(file: BinaryIO, holder: str, pieces: Iterable[Piece]) -> None:
    """`holder` is the class that can load the file."""
    file.write(head := MAGIC + _WORD.pack(VERSION))
    checksum = zlib.crc32(head)
    for kind, content in chain([Piece("holder", holder)], pieces):
        tag, (encode, _) = _FRAMES[kind]
        payload = encode(content)
        frame = _FRAME.pack(tag, len(payload))
        checksum = zlib.crc32(payload, zlib.crc32(frame, checksum))
        file.writelines([frame, payload, _WORD.pack(checksum)])


def save(path: Path, holder: str, pieces: Iterable[Piece]) -> None:
    with atomic_write(path) as file:
        write(file, holder, pieces)


def _read_exactly(file: BinaryIO, size: int) -> bytes:
    """Reads in steps, so that a damaged length takes no more memory than the file has bytes."""
    steps = []
    while size and (step := file.read(min(size, 1 << 24))):
        steps.append(step)
        size -= len(step)
    if size:
        raise InvalidData("it is cut short")
    return b"".join(steps)


def _read_pieces(file: BinaryIO, head: bytes) -> Iterator[Piece]:
    """Yields each piece only once its checksum has been found right."""
    checksum, file_size = zlib.crc32(head), os.fstat(file.fileno()).st_size  # A pipe's is 0.
    while first := file.read(1):
        frame = first + _read_exactly(file, _FRAME.size - 1)
        tag, size = _FRAME.unpack(frame)
        if 0 < file_size < size:
            raise InvalidData("it is cut short")
        payload = _read_exactly(file, size)
        checksum = zlib.crc32(payload, zlib.crc32(frame, checksum))
        if _read_exactly(file, _WORD.size) != _WORD.pack(checksum):
            raise InvalidData("its checksum is wrong")
        kind, decode = _KINDS[tag]
        yield Piece(kind, decode(payload))


def load(path: Path, holder: str, restore: Callable[[Iterator[Piece]], Restored]) -> Restored:
    """Returns what `restore` makes of the file's pieces, which it gets in today's format."""
    name = os.fspath(path)
    with open(name, "rb") as file:
        head = file.read(len(MAGIC) + _WORD.size)
        if not head.startswith(MAGIC) or len(head) < len(MAGIC) + _WORD.size:
            raise ValueError(f"{name} is not an htkrimp checkpoint")
        (version,) = _WORD.unpack_from(head, len(MAGIC))
        if not 1 <= version <= VERSION:
            raise ValueError(
                f"{name} has format version {version}, and this htkrimp reads up to {VERSION}:"
                " it is damaged, or needs a newer htkrimp"
            )
        pieces = migrate(_read_pieces(file, head), version)
        try:
            if (found := take(pieces, "holder")) == holder:
                return restore(pieces)
        except TooNew as error:
            raise ValueError(f"the checkpoint {name} needs a newer htkrimp: {error}") from None
        except _MALFORMED as error:
            raise ValueError(f"the checkpoint {name} is damaged: {error}") from None
    raise ValueError(f"{name} holds a {found}, not a {holder}")
