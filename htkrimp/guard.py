"""Who may use a miner's stream, and when."""

import os
import threading
import weakref

from .core.binding import OverBudget
from .stream import Stream

_guards: "weakref.WeakSet[Guard]" = weakref.WeakSet()


class Guard:
    """`with guard as stream` gives one thread the stream, or raises why it cannot be had."""

    def __init__(self, stream: Stream) -> None:
        self._stream: Stream | None = stream
        self._refusal = ""
        self._lock = threading.RLock()
        self._inside = False
        self.untimed: list[object] | None = None
        """The stream's waiting list, while it is known to take transactions without times."""
        _guards.add(self)

    def __enter__(self) -> Stream:
        self._lock.acquire()
        if self._inside or self._stream is None:
            self._lock.release()
            if self._stream is None:
                raise ValueError(self._refusal)
            raise RuntimeError("the miner was called from inside one of its own calls")
        self._inside = True
        return self._stream

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        stream = self._stream
        try:
            if stream is not None and stream.torn:
                self._shut("the miner cannot be used: a call to extend failed half way")
            elif stream is not None and not stream.clock.timed and not stream.empty:
                self.untimed = stream.waiting  # type: ignore[assignment]
        finally:
            self._inside = False
            self._lock.release()
        if isinstance(error, OverBudget):
            raise MemoryError(
                f"{error} by what cannot be spilled, mostly distinct labels: raise memory_limit, or"
                " let the miner forget labels, with a window or a max_gap that is not a share"
            ) from None

    def _shut(self, refusal: str) -> None:
        stream, self._stream, self.untimed, self._refusal = self._stream, None, None, refusal
        if stream is not None:
            stream.store.close()

    def close(self) -> None:
        if self._stream is not None:
            with self:
                self._shut("the miner is closed")

    def _after_fork(self) -> None:
        in_use = self._inside or not self._lock.acquire(blocking=False)
        if not in_use:
            self._lock.release()
        if self._stream is not None and (in_use or self._stream.store.shared_by_fork):
            self._lock, self._inside = threading.RLock(), False
            cause = "was in use" if in_use else "had spilled to a file"
            self._shut(f"the miner {cause} when this process was forked: pickle it instead")


def _after_fork() -> None:
    for guard in list(_guards):
        guard._after_fork()


os.register_at_fork(after_in_child=_after_fork)
