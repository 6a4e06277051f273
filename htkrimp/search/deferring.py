"""Advice on a miner's short result waits until it is read, or until the stream is to change."""

from weakref import WeakSet

from ..output.results import Advice, Shortfall
from ..stream.guard import Guard
from ..stream.stream import Stream


class _PendingAdvice:
    """A result owns this, so it is forgotten if the result is dropped unread."""

    def __init__(self, guard: Guard, work: Advice) -> None:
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


class AdvisingGuard(Guard):
    """Whoever enters may change the stream, so the advice that waits is worked out first."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self._pending: WeakSet[_PendingAdvice] = WeakSet()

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

    def __enter__(self) -> Stream:
        stream = super().__enter__()
        try:
            self.settle()
        except BaseException:
            self.__exit__()
            raise
        return stream
