"""Decides who may use a miner's stream, and keeps advice waiting until it is read or outdated."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ..core.binding import Gate
from ..model.clock import plain_time
from ..model.transactions import copy_transaction, split_timed
from ..output.results import Advice, Shortfall
from ..util.system import register_at_fork
from .stream import Stream

Returned = TypeVar("Returned")
_guards: "weakref.WeakSet[Guard]" = weakref.WeakSet()


class _PendingAdvice:
    """A result owns this, so it is forgotten if the result is dropped unread."""

    def __init__(self, guard: "Guard", work: Advice) -> None:
        self._state: Shortfall | tuple[Guard, Advice] = guard, work

    def settle(self) -> Shortfall:
        """The caller holds the guard's lock. Afterwards this no longer keeps the stream alive."""
        if not isinstance(self._state, Shortfall):
            self._state = self._state[1]()
        return self._state

    def __call__(self) -> Shortfall:
        if isinstance(state := self._state, Shortfall):
            return state
        guard = state[0]
        if guard.is_mine():
            raise RuntimeError("a result's advice was read from inside a call to its miner")
        try:
            guard.acquire()  # Entering would fail once the miner is closed.
            return self.settle()
        finally:
            guard.__exit__()


class Guard(Gate):  # type: ignore[misc]
    """`with guard as stream` gives one thread the stream, or raises why it cannot be had."""

    # The gate calls these for what is not a plain list, time or tuple.
    _copy = staticmethod(copy_transaction)
    _plain_time = staticmethod(plain_time)
    _split = staticmethod(split_timed)

    def __init__(self, stream: Stream) -> None:
        self.renew()  # This makes the gate's lock.
        self._stream: Stream | None = stream
        self._refusal = ""
        self._pending: weakref.WeakSet[_PendingAdvice] = weakref.WeakSet()
        _guards.add(self)

    def _enter(self, may_change: bool = True) -> Stream:
        """Before the stream may change, the advice that waits is worked out."""
        if self.is_mine():
            raise RuntimeError("the miner was called from inside one of its own calls")
        try:
            self.acquire()
            if self._stream is not None and self._stream.torn:
                self._shut("the miner cannot be used: a call to extend failed half way")
            if self._stream is None:
                raise ValueError(self._refusal)
            if may_change:
                self.settle()
            return self._stream
        except BaseException:
            self.__exit__()
            raise

    __enter__ = _enter

    def look(self, use: Callable[[Stream], Returned]) -> Returned:
        """Enters for a use that leaves the stream as it is."""
        stream = self._enter(may_change=False)
        try:
            return use(stream)
        finally:
            self.__exit__()

    def defer(self, work: Advice) -> Advice:
        """Returns `work` in a form that may be called at any time. The caller holds the lock."""
        self._pending.add(pending := _PendingAdvice(self, work))
        return pending

    def settle(self) -> None:
        """The caller holds the lock."""
        if self._pending:
            for pending in list(self._pending):
                pending.settle()
            self._pending.clear()

    @property
    def transactions(self) -> int:
        stream = self._stream
        if stream is not None and self.is_open():  # Entering would shut it on a loop of `add`.
            return stream.transactions
        with self as stream:
            return stream.transactions

    def _shut(self, refusal: str) -> None:
        stream, self._stream, self._refusal = self._stream, None, refusal
        if stream is not None:
            stream.store.close()

    def close(self) -> None:
        with suppress(ValueError):  # It may be shut already.
            self.look(lambda _: self._shut("the miner is closed"))


def _after_fork() -> None:
    for guard in list(_guards):
        in_use = guard.renew()
        if guard._stream is not None and (in_use or guard._stream.store.shared_by_fork):
            cause = "was in use" if in_use else "had spilled to a file"
            guard._shut(f"the miner {cause} when this process was forked: pickle it instead")


register_at_fork(after_in_child=_after_fork)
