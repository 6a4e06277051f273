"""Who may use a miner's stream, and when."""

import os
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .stream import Stream

_guards: "weakref.WeakSet[Guard]" = weakref.WeakSet()


class Guard:
    """`with guard as stream` gives one thread the stream, or raises why it cannot be had."""

    def __init__(self, stream: Stream) -> None:
        self._stream: Stream | None = stream
        self._refusal = ""
        self._lock: Any = threading.RLock()  # which, unlike a Lock, knows its owner
        self.untimed: list[object] | None = None
        """The stream's waiting list, while it is known to take transactions without times."""
        _guards.add(self)

    def __enter__(self) -> Stream:
        if self._lock._is_owned():
            raise RuntimeError("the miner was called from inside one of its own calls")
        try:
            self._lock.acquire()
            if self._stream is not None and self._stream.torn:
                self._shut("the miner cannot be used: a call to extend failed half way")
            if (stream := self._stream) is None:
                raise ValueError(self._refusal)
            if not stream.clock.timed and not stream.empty:
                self.untimed = stream.waiting  # type: ignore[assignment]
            return stream
        except BaseException:
            if self._lock._is_owned():
                self._lock.release()
            raise

    @property
    def __exit__(self) -> Callable[..., None]:
        """The lock's own, in C: Ctrl-C can stop a Python function before its first line."""
        return self._lock.__exit__  # type: ignore[no-any-return]

    def _shut(self, refusal: str) -> None:
        stream, self._stream, self.untimed, self._refusal = self._stream, None, None, refusal
        if stream is not None:
            stream.store.close()

    def close(self) -> None:
        with suppress(ValueError), self:  # it may be shut already
            self._shut("the miner is closed")

    def _after_fork(self) -> None:
        in_use = self._lock._is_owned() or not self._lock.acquire(blocking=False)
        self._lock = threading.RLock()
        if self._stream is not None and (in_use or self._stream.store.shared_by_fork):
            cause = "was in use" if in_use else "had spilled to a file"
            self._shut(f"the miner {cause} when this process was forked: pickle it instead")


def _after_fork() -> None:
    for guard in list(_guards):
        guard._after_fork()


os.register_at_fork(after_in_child=_after_fork)
