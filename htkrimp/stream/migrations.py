"""Pieces of an earlier format as pieces of today's, for checkpoints and pickles alike.

Each step takes one version to the next, and never changes once it is released.
"""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from ..core.transfer import Piece
from ..model.parameters import parse_amount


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
        if is_share:  # which without its sign is now refused beside times with fractions
            settings["max_gap"] = f"{digits}e{2 - int(exponent)}%"
        every = parse_amount(settings.get("every"), "every")
        # Days were UTC's, and weeks began on Thursday. Other steps are cut as they were.
        if isinstance(every, timedelta) and every.days:
            may_be_zoned = clock[0] in ("aware", "count")
            settings["epoch_buckets"] = may_be_zoned or not every % timedelta(weeks=1)
        yield Piece("settings", settings)
        yield Piece("clock", clock)
        yield Piece("extras", {})


_STEPS = [_from_version_1]
VERSION = len(_STEPS) + 1


def migrate(pieces: Iterable[Piece], version: int) -> Iterator[Piece]:
    for step in _STEPS[version - 1 :]:
        pieces = step(pieces)
    return iter(pieces)


def migrate_resources(options: Any, version: int) -> dict[str, Any]:
    """A pickle's, as keywords."""
    names = "memory_limit", "spill_dir", "threads", "algorithm", "progress"
    return dict(zip(names, options, strict=True) if version == 1 else options)
