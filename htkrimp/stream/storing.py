"""A stream's content going somewhere else: into an earlier shard, a pickle or a checkpoint."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy

from ..core.transfer import Join, Piece, export
from ..model.parameters import format_amount
from ..model.settings import Resources, Settings
from ..util.files import atomic_write
from . import checkpoint
from .stream import Stream

# What reading well-formed JSON with the wrong content can raise.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


def check_same_settings(ours: Settings, theirs: Settings, what: str) -> None:
    for name in ("max_gap", "window", "every"):
        here, there = getattr(ours, name), getattr(theirs, name)
        if here != there:
            raise ValueError(
                f"{what} needs the same {name}, but they are"
                f" {format_amount(here)} and {format_amount(there)}"
            )
    if ours.history and not theirs.history:
        raise ValueError(f"{what} needs history=True on both")


def extend(stream: Stream, later: Stream) -> None:
    check_same_settings(stream.settings, later.settings, "extend")
    later.flush()
    if later.empty:
        return
    stream.flush()
    stream.use_clock(later.clock)
    if stream.clock.timed:
        stream.check_followed_by(later)
    join = Join(stream.store, stream.clock.scale // later.clock.scale)
    try:
        join.run(export(later.store))
    finally:
        stream.torn = join.begun
    # It is done, so an error would invite a retry that counts it twice. The next call tidies too.
    with suppress(MemoryError, OSError):
        stream.store.tidy()


def pieces_of(stream: Stream) -> Iterator[Piece]:
    with stream.budget.overdrawn():  # a full miner can still be saved, and loaded with more room
        stream.flush()
    yield checkpoint.settings_piece(stream.settings, stream.clock)
    yield Piece("notes", deepcopy(stream.notes))
    yield from export(stream.store)


def restore(pieces: Iterable[Piece], resources: Resources) -> Stream:
    remaining = iter(pieces)
    settings, clock = checkpoint.read_settings(next(remaining, None))
    stream = Stream(settings, resources)
    notes = next(remaining, None)
    if notes is None or notes.kind != "notes" or not isinstance(notes.content, dict):
        raise ValueError("the notes are missing")
    stream.notes = notes.content
    # An empty stream has not chosen its clock, so settings that need times may stand without one.
    needs_times = False
    try:
        stream.use_clock(clock)
    except ValueError:
        needs_times = True
    Join(stream.store).run(remaining)
    if not stream.empty and (needs_times or stream.clock != clock):
        raise ValueError("the settings do not fit the times")
    stream.store.tidy()
    return stream


def save(stream: Stream, path: str | os.PathLike[str]) -> None:
    with atomic_write(path) as file:
        checkpoint.write(file, pieces_of(stream))


def load(path: str | os.PathLike[str], resources: Resources) -> Stream:
    name = os.fspath(path)
    with open(name, "rb") as file:
        checkpoint.check_head(file, name)
        status = os.fstat(file.fileno())
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        try:
            return restore(checkpoint.read(file, size), resources)
        except _MALFORMED as error:
            raise ValueError(f"the checkpoint {name} is damaged: {error}") from None
