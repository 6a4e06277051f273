"""Moves a stream's content into an earlier shard, a pickle or a checkpoint."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from datetime import timedelta, tzinfo
from typing import Any, NamedTuple

from ..core.scanner import Dialect
from ..core.transfer import Join, Piece, export, take
from ..model.clock import KIND_NAMES, Clock
from ..model.errors import advice, option
from ..model.names import merged
from ..model.parameters import MICROSECOND, SECOND, FloatShare, Share, format_amount
from ..model.settings import Resources, Settings
from ..model.zones import mixed_zones
from .checkpoint import VERSION, TooNew, migrate
from .feeding import feed
from .guard import Guard
from .holding import StoreHold
from .stream import Stream, late_start
from .tail import Part, Tail

HOLDER = "Miner"


def _check_same_settings(ours: Settings, theirs: Settings) -> None:
    if ours.every == theirs.every and ours.epoch_buckets != theirs.epoch_buckets:
        raise ValueError(
            "extend needs the same calendar, but one of the miners was begun by htkrimp 0.1.0,"
            " and so has UTC days and weeks from Thursday: feed it with update"
        )
    for name, here, there in zip(Settings._fields, ours, theirs, strict=True):
        if here != there and name not in ("start", "history"):
            raise ValueError(
                f"extend needs the same {option(name)}, but they are"
                f" {format_amount(here)} and {format_amount(there)}"
            )


def _check_followed_by(stream: Stream, later: Stream) -> None:
    """Raises unless another stream's times, on this one's clock, may come next."""
    ours, theirs, state = stream.stored_clock, later.stored_clock, later.store.state
    stream.clock.ticks(later.clock.time(state.newest))  # This raises if it is out of range.
    first = state.origin * (ours.scale // theirs.scale)
    if not stream.empty:
        if first >= stream.store.state.last:
            return
        if ours.local and state.newest >= stream.store.state.newest:
            raise mixed_zones(theirs.time(state.origin), "every")
        time, newest = theirs.time(state.origin), stream.clock.time(stream.store.state.newest)
        raise ValueError(f"times must not decrease, but {time} comes after {newest}")
    if (start := stream.settings.start) is not None:
        ours = ours._replace(local=theirs.local)
        if first < stream.settings.buckets(ours).floor(ours.ticks(start)):
            raise late_start(start, theirs.time(state.origin))


def extend(stream: Stream, later: Stream) -> None:
    _check_same_settings(stream.settings, later.settings)
    if stream.held or later.held:
        raise ValueError(f"extend needs the rows that {option('reorder')} holds: call flush first")
    stream.flush()
    later.flush()
    if not later.empty:
        stream.use_groups(later.group_type)
        if stream.settings.history and not later.settings.history:
            raise ValueError(f"extend needs {advice(history=True)} on both")
        stream.use_clock(later.clock)
        if stream.clock.timed:
            _check_followed_by(stream, later)
        join = Join(stream.store, stream.clock.scale // later.clock.scale)
        try:
            join.run(export(later.store))
        finally:
            stream.torn = join.begun
        # It is done, so an error would invite a retry that counts it twice.
        with suppress(MemoryError, OSError):
            stream.tidy()
    stream.names = merged(stream.names, dict(later.names))
    stream.account.add(later.account)


def _as_typed(setting: object) -> object:
    """Returns a setting in a form that JSON holds and `Settings.parse` takes."""
    if isinstance(setting, FloatShare):  # A share's denominator is a power of ten.
        return f"{setting.numerator}.0e{1 - len(str(setting.denominator))}"
    if isinstance(setting, Share):
        return f"{setting.numerator}e{3 - len(str(setting.denominator))}%"
    if isinstance(setting, timedelta):
        return f"{setting // MICROSECOND}us"
    return setting if isinstance(setting, int | float) else str(setting)


def settings_piece(settings: NamedTuple) -> Piece:
    given = settings._asdict().items()
    typed = {name: _as_typed(it) for name, it in given if it is not None and it is not False}
    return Piece("settings", typed)


def clock_from(saved: Any, timezone: tzinfo | None) -> Clock:
    kind, scale, *zoned = saved
    if kind not in KIND_NAMES or scale not in ((1, SECOND) if kind == "number" else (1,)):
        raise ValueError("the clock is unknown")
    return Clock.naive(timezone, zoned[0]) if zoned else Clock(kind, scale)


def refuse_unknown(names: Iterable[str]) -> None:
    if unknown := sorted(names):
        raise TooNew(f"it uses {', '.join(unknown)}")


def _extras_of(stream: Stream) -> dict[str, Any]:
    """Returns what the stream holds beside its store, by name. What is not in use is left out."""
    extras: dict[str, Any] = {"names": tuple(stream.names.items())} if stream.names else {}
    if stream.group_type:
        extras["groups"] = stream.group_type.__name__
    if hold := stream.hold:
        rows = list(hold.labels_in(stream.store).items())
        extras["held"] = tuple(hold.clock.saved()), hold.export(), rows
    return extras


def _restore_extras(stream: Stream, extras: dict[str, Any]) -> None:
    """Pops each extra that it restores, so what is left over is a later release's."""
    stream.names = dict(extras.pop("names", ()))
    if stream.settings.reorder and "held" in extras:
        clock, held, rows = extras.pop("held")
        clock = clock_from(clock, stream.settings.timezone)
        hold = StoreHold(stream.budget, stream.settings.reorder, clock)
        hold.restore(held)
        fractions = any(row.time % clock.scale for row in hold.rows())
        stream.use_clock(clock if fractions else clock._replace(scale=1))
        hold.attach(stream.store, stream.clock, dict(rows))
        stream.hold = hold
    refuse_unknown(extras)


def pieces_of(stream: Stream, tail: Tail | None = None) -> Iterator[Piece]:
    """With a `tail`, the hashes of the rows have to follow."""
    with stream.budget.overdrawn():  # A full miner can still be saved, and loaded with more room.
        stream.flush()
    yield settings_piece(stream.settings)
    yield Piece("clock", stream.clock.saved())
    yield Piece("extras", _extras_of(stream) | ({"tail": tail.saved()} if tail else {}))
    yield Piece("notes", deepcopy(stream.notes))
    yield from export(stream.store)


def _tail_from(saved: Any, stream: Stream) -> Tail:
    clock, dialect, form, transactions, lines = saved
    tail = Tail(clock_from(clock, stream.settings.timezone))
    tail.dialect, tail.form, tail.lines_without_rows = Dialect(**dialect), form, list(lines)
    tail.transactions = [[Part(*part) for part in parts] for parts in transactions]
    tail.note_group_type(stream.group_type)
    stream.has_tail = bool(transactions)
    return tail


def _add_tail(stream: Stream, tail: Tail, pieces: Iterator[Piece]) -> None:
    """The tail's hashes are only checked, as a program may add rows that they would lack."""
    feed(Guard(stream), tail, lasting=True)
    for _ in take(pieces, "chunks")[0]:
        take(pieces, "hashes")


def restore(
    pieces: Iterator[Piece],
    resources: Resources,
    on_tail: Callable[[Stream, Tail, Iterator[Piece]], None] = _add_tail,
) -> Stream:
    settings = take(pieces, "settings")
    refuse_unknown(settings.keys() - Settings._fields)
    stream = Stream(Settings.parse(**settings), resources)
    clock = clock_from(take(pieces, "clock"), stream.settings.timezone)
    extras = dict(take(pieces, "extras"))
    stream.use_groups({"int": int, "str": str, None: None}[extras.pop("groups", None)])
    # An empty stream has not chosen its clock, so settings that need times may stand without one.
    with suppress(ValueError):
        stream.use_clock(clock)
    stream.notes.update({**take(pieces, "notes")})
    Join(stream.store).run(pieces)
    if not stream.empty and stream.settings.clock_for(clock) != clock:
        raise ValueError("the settings do not fit the times")
    tail = extras.pop("tail", None)
    _restore_extras(stream, extras)
    if tail:
        on_tail(stream, _tail_from(tail, stream), pieces)
    if next(pieces, None) is not None:
        raise ValueError("there is more after the last part")
    stream.store.tidy()
    return stream


def to_pickle(stream: Stream, resources: dict[str, Any]) -> dict[str, Any]:
    """Returns only built-in types, so that no class of ours has to stay where it is.

    The resources are as they were given, so that another machine chooses its own defaults.
    """
    # A bytearray would be copied once more on the way in, and again on the way out.
    pieces = [("holder", HOLDER)] + [
        (kind, bytes(it) if isinstance(it, bytearray) else it) for kind, it in pieces_of(stream)
    ]
    return {"version": VERSION, "options": resources, "pieces": pieces}


def from_pickle(state: dict[str, Any]) -> tuple[Stream, dict[str, Any]]:
    if (version := state["version"]) > VERSION:
        raise ValueError("this miner was pickled by a newer htkrimp")
    options = state["options"]  # Version 1 has them by position.
    names = "memory_limit", "spill_dir", "threads", "algorithm", "progress"
    resources = dict(zip(names, options, strict=True) if version == 1 else options)
    if not os.path.isdir(resources.get("spill_dir") or ""):  # It was another machine's.
        resources["spill_dir"] = None
    pieces = migrate(map(Piece._make, state["pieces"]), version)
    take(pieces, "holder")
    return restore(pieces, Resources.parse(**resources)), resources
