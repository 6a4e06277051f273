"""The checkpoint file. docs/checkpoints.md describes its format."""

import json
import struct
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, BinaryIO

from ..core.binding import InvalidData
from ..core.transfer import Piece
from ..model.clock import KIND_NAMES, Clock
from ..model.parameters import MICROSECOND, SECOND, Amount, Share
from ..model.settings import Settings

MAGIC = b"\x89htkrimp"
VERSION = 1
TAGS = {
    "settings": b"SETT",
    "notes": b"NOTE",
    "state": b"STAT",
    "labels": b"LABL",
    "items": b"ITEM",
    "partition": b"PART",
    "rows": b"ROWS",
    "times": b"TIME",
}
_KINDS = {tag: kind for kind, tag in TAGS.items()}
_WORD = struct.Struct("<I")
_FRAME = struct.Struct("<4sQ")


def _label_to_json(label: Any) -> Any:
    kind = type(label)
    if kind is str or kind is bool or (kind is int and abs(label) < 2**63):
        return label
    if kind is tuple:
        return [_label_to_json(part) for part in label]
    if kind is int:
        return {"int": hex(label)}
    if kind is bytes or kind is float:
        return {kind.__name__: label.hex()}
    if kind is complex:
        return {"complex": [label.real.hex(), label.imag.hex()]}
    if kind is Fraction:
        return {"fraction": [hex(label.numerator), hex(label.denominator)]}
    if kind is Decimal:
        return {"decimal": str(label)}
    if (
        kind.__module__ == "numpy"
        and label.dtype.kind in "biufcSU"
        and type(label.item()) is not kind
    ):
        return _label_to_json(label.item())
    raise TypeError(
        f"save takes labels that are str, bytes, numbers or tuples of them, and {label!r} is a"
        f" {kind.__name__}: use pickle to store this miner"
    )


_LABEL_READERS: dict[str, Any] = {
    "int": lambda text: int(text, 16),
    "bytes": bytes.fromhex,
    "float": float.fromhex,
    "complex": lambda parts: complex(*map(float.fromhex, parts)),
    "fraction": lambda parts: Fraction(int(parts[0], 16), int(parts[1], 16)),
    "decimal": Decimal,
}


def _label_from_json(value: Any) -> Any:
    if isinstance(value, str | int):
        return value
    if isinstance(value, list):
        return tuple(map(_label_from_json, value))
    ((kind, content),) = value.items()
    return _LABEL_READERS[kind](content)


def _amount_to_json(amount: Amount | None) -> int | str | None:
    if isinstance(amount, Share):
        return (
            f"{amount.numerator}e-{len(str(amount.denominator)) - 1}"
            if amount != (1, 1)
            else "100%"
        )
    return f"{amount // MICROSECOND}us" if isinstance(amount, timedelta) else amount


def settings_piece(settings: Settings, clock: Clock) -> Piece:
    start = settings.start.isoformat() if isinstance(settings.start, datetime) else settings.start
    amounts = {
        name: _amount_to_json(getattr(settings, name)) for name in ("max_gap", "window", "every")
    }
    return Piece(
        "settings", amounts | {"start": start, "history": settings.history, "clock": list(clock)}
    )


def read_settings(piece: Piece | None) -> tuple[Settings, Clock]:
    if piece is None or piece.kind != "settings":
        raise InvalidData("the settings are missing")
    content = dict(piece.content)
    clock = Clock(*content.pop("clock"))
    if clock.kind not in KIND_NAMES or clock.scale not in (
        (1, SECOND) if clock.kind == "number" else (1,)
    ):
        raise InvalidData("the clock is unknown")
    return Settings.parse(**content), clock


def write(file: BinaryIO, pieces: Iterable[Piece]) -> None:
    head = MAGIC + _WORD.pack(VERSION)
    file.write(head)
    checksum = zlib.crc32(head)
    for kind, content in pieces:
        if kind == "labels":
            content = [(id, _label_to_json(label)) for id, label in content]
        if not isinstance(content, bytes | bytearray):
            text = json.dumps(content, ensure_ascii=False, separators=(",", ":"))
            content = text.encode("utf-8", "surrogatepass")
        frame = _FRAME.pack(TAGS[kind], len(content))
        checksum = zlib.crc32(content, zlib.crc32(frame, checksum))
        file.writelines([frame, content, _WORD.pack(checksum)])


def _read_exactly(file: BinaryIO, size: int) -> bytes:
    """In steps, so that a damaged length takes no more memory than the file has bytes."""
    steps = []
    while size and (step := file.read(min(size, 1 << 24))):
        steps.append(step)
        size -= len(step)
    if size:
        raise InvalidData("it is cut short")
    return b"".join(steps)


def check_head(file: BinaryIO, name: str) -> None:
    head = file.read(len(MAGIC) + _WORD.size)
    if not head.startswith(MAGIC) or len(head) < len(MAGIC) + _WORD.size:
        raise ValueError(f"{name} is not an htkrimp checkpoint")
    (version,) = _WORD.unpack_from(head, len(MAGIC))
    if version != VERSION:
        raise ValueError(
            f"{name} has format version {version}, and this htkrimp reads version {VERSION}:"
            " it is damaged, or needs a newer htkrimp"
        )


def read(file: BinaryIO, file_size: int | None) -> Iterator[Piece]:
    """The pieces after the head, each only once its checksum has been found right."""
    checksum = zlib.crc32(MAGIC + _WORD.pack(VERSION))
    while first := file.read(1):
        frame = first + _read_exactly(file, _FRAME.size - 1)
        tag, size = _FRAME.unpack(frame)
        if file_size is not None and size > file_size:
            raise InvalidData("it is cut short")
        content: Any = _read_exactly(file, size)
        checksum = zlib.crc32(content, zlib.crc32(frame, checksum))
        if _read_exactly(file, _WORD.size) != _WORD.pack(checksum):
            raise InvalidData("its checksum is wrong")
        kind = _KINDS[tag]
        if kind in ("settings", "notes", "state", "labels"):
            content = json.loads(content.decode("utf-8", "surrogatepass"))
        if kind == "labels":
            content = [(id, _label_from_json(label)) for id, label in content]
        yield Piece(kind, content)
