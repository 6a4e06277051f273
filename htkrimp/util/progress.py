"""Shows a progress bar on standard error, for work that has already taken half a second."""

from contextlib import AbstractContextManager
from time import monotonic
from typing import Any

DELAY = 0.5


class Progress(AbstractContextManager["Progress"]):
    def __init__(self, shown: bool, title: str, unit: str, total: int | None = None) -> None:
        self._due = monotonic() + DELAY if shown else None
        self._options: dict[str, Any] = {"desc": title, "unit": unit, "total": total}
        self._bar: Any = None

    def reach(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif self._due is not None and monotonic() >= self._due:
            from tqdm import tqdm  # This import takes longer than a small job.

            self._bar = tqdm(initial=done, unit_scale=True, leave=False, **self._options)

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()
