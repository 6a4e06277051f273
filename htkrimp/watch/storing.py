"""A monitor in a checkpoint or a pickle."""

from collections.abc import Iterator
from copy import deepcopy

from ..core.transfer import Piece, take
from ..core.watcher import RawEvent
from ..stream.storing import clock_from, refuse_unknown, settings_piece
from .labels import Codes
from .rules import Rules
from .watch import Watch

HOLDER = "Monitor"


def pieces_of(watch: Watch) -> list[Piece]:
    with watch.lock:
        pieces = [settings_piece(watch.rules), Piece("notes", deepcopy(watch.notes))]
        if not (watch.core and watch.clock):
            return [*pieces, Piece("clock", None)]
        held, tracks = watch.export(watch.core)
        return [
            *pieces,
            Piece("clock", watch.clock.saved()),
            Piece("labels", list(watch.codes.kept.items())),
            Piece("extras", {"like": watch.like, "events": list(map(tuple, watch.undelivered))}),
            Piece("held", held),
            Piece("tracks", tracks),
        ]


def restore(pieces: Iterator[Piece], memory_limit: int) -> Watch:
    settings = take(pieces, "settings")
    refuse_unknown(settings.keys() - Rules._fields)
    watch = Watch(Rules.parse(**settings), memory_limit)
    watch.notes = {**take(pieces, "notes")}
    if clock := take(pieces, "clock"):
        core = watch.use_clock(clock_from(clock, watch.rules.timezone))
        watch.codes = Codes(take(pieces, "labels"))
        extras = dict(take(pieces, "extras"))
        watch.like = extras.pop("like")
        watch.undelivered = list(map(RawEvent._make, extras.pop("events")))
        refuse_unknown(extras)
        core.hold.restore(take(pieces, "held"))
        core.restore(take(pieces, "tracks"))
    return watch
