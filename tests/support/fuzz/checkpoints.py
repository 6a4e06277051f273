"""Checkpoints whose checksums are right, and whose content may be anything.

An input is the frames' tags and contents with a mark between them, so that a mutation can change a
frame's length. A forged file may be refused, or give answers that mean nothing. It may not crash.
"""

import struct
import zlib
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

from htkrimp import Miner
from htkrimp.model.engines import Engine
from htkrimp.stream.checkpoint import MAGIC, VERSION

HEAD = MAGIC + struct.pack("<I", VERSION)
FRAME = struct.Struct("<4sQ")
MARK = b"\n--\n"
LIMIT = "20MB"


def unframed(file):
    parts, at = [], len(HEAD)
    while at < len(file):
        tag, size = FRAME.unpack_from(file, at)
        at += FRAME.size + size + 4
        parts.append(tag + file[at - 4 - size : at - 4])
    return MARK.join(parts)


def framed(data):
    file, checksum = [HEAD], zlib.crc32(HEAD)
    for part in data.split(MARK):
        frame = FRAME.pack(part[:4], len(part[4:])) + part[4:]
        checksum = zlib.crc32(frame, checksum)
        file += [frame, struct.pack("<I", checksum)]
    return b"".join(file)


def seeds():
    odd = [b"\xff", 0.5, 2**70, ("a", 1), Decimal("1.5"), Fraction(1, 3), 1j]
    hours = [datetime(2024, 1, 1) + timedelta(hours=row) for row in range(70)]
    for settings, times, first in [
        ({}, [None] * 70, odd),
        ({"max_gap": 9}, [None] * 70, ["once"]),
        ({"window": 35}, [None] * 70, []),
        ({"max_gap": "50%", "start": 0}, range(70), []),
        ({"every": 2}, range(70), []),
        ({"window": "20h", "max_gap": "9h"}, hours, []),
    ]:
        with Miner(algorithm=Engine(partitions=30), **settings) as miner:
            for row, time in enumerate(times):
                items = ["always", *["odd"] * (row % 2), *[7] * (row % 8 == 0)]
                miner.add(items + first * (row == 0), time)
            with TemporaryDirectory() as folder:
                miner.save(path := Path(folder, "miner.htk"))
                yield unframed(path.read_bytes())


def check(data):
    """Returns whether it loaded."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, "miner.htk")).write_bytes(framed(data))
        try:
            miner = Miner.load(path, memory_limit=LIMIT, threads=1)
        except (ValueError, MemoryError):
            return False
    with miner:
        for use in (
            lambda: list(miner.top(20)),
            lambda: list(miner.top(5, closed=True, max_gap="40%")),
            lambda: list(miner.overdue(5, max_gap="10%")),
            lambda: miner.explain(["odd", 7], bins=3),
            lambda: miner.add(["odd", "new"]),
            lambda: miner.add(["odd", "new"], 1000),
            lambda: miner.extend(miner),
            lambda: list(miner.top(20)),
        ):
            with suppress(ValueError, MemoryError, OverflowError):  # a time that is no datetime
                use()
    return True
