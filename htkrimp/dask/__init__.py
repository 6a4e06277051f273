"""Mining on a Dask cluster. The transactions stay on the workers, and the search runs here."""

import os
from time import perf_counter
from typing import Any, Self

try:
    from dask.bag import Bag
    from distributed import Client, default_client
except ImportError as error:
    raise ImportError(
        'a cluster needs Dask: run `pip install ".[dask]"` in htkrimp\'s folder'
    ) from error

from ..model.clock import Time
from ..model.parameters import AmountLike, parse_count
from ..model.query import Query
from ..model.settings import Resources, Settings
from ..output.results import Itemset, Result
from ..search.searching import answer
from ..sources import Source, as_source
from .placement import Placement
from .view import ShardedView

__all__ = ["ShardedMiner", "mine"]

_SETTINGS = (
    *("client", "shards", "timed", "window", "every", "start"),
    *("memory_limit", "spill_dir", "threads", "algorithm", "progress"),
)


def _pieces(sources: Any, timed: bool) -> list[Any]:
    if isinstance(sources, Bag):
        return list(sources.to_delayed())  # type: ignore[no-untyped-call]
    if isinstance(sources, str | os.PathLike | Source):
        sources = [sources]
    if not isinstance(sources, list | tuple):
        raise TypeError(
            f"sources must be a list of files in stream order or a dask bag,"
            f" not a {type(sources).__name__}"
        )
    if not sources:
        raise ValueError("sources holds no files")
    for source in sources:
        if not isinstance(source, str | os.PathLike | Source) or source == "-":
            raise TypeError(
                "each source must be a path, or read(...) of paths, that a worker can open."
                " Put transactions in a dask bag"
            )
    return [as_source(source, timed) for source in sources]


class ShardedMiner:
    """Reads a stream into miners on a cluster's workers, and answers queries about all of it.

    Args:
        sources: Paths or `read(...)` sources, in stream order; or a bag of transactions.
        client: A `distributed.Client`. By default the current one.
        shards: Into how many runs of neighbours the sources, or the bag's partitions, are cut.
            Each run has one miner. By default there is one for each worker.
        timed: The bag holds (time, items) pairs.
        memory_limit: For each shard, and for the search in this process. By default the shards
            of a worker share a quarter of its limit.
        threads: For each shard. By default they share the worker's.

    The rest is as in `Miner`.
    """

    def __init__(
        self,
        sources: Any,
        max_gap: AmountLike | None = None,
        *,
        client: Client | None = None,
        shards: int | None = None,
        timed: bool = False,
        window: AmountLike | None = None,
        every: AmountLike | None = None,
        start: Time | str | None = None,
        memory_limit: int | str | None = None,
        spill_dir: str | os.PathLike[str] | None = None,
        threads: int | None = None,
        algorithm: str = "auto",
        progress: bool = False,
    ) -> None:
        self._settings = Settings.parse(max_gap, window, every, start, False)
        self._resources = Resources.parse(memory_limit, None, threads, algorithm, progress)
        settings = {"max_gap": max_gap, "window": window, "every": every, "start": start}
        settings |= {"memory_limit": memory_limit, "threads": threads, "algorithm": algorithm}
        self._placement = Placement(
            client or default_client(),  # type: ignore[no-untyped-call]
            _pieces(sources, timed),
            None if shards is None else parse_count(shards, "shards"),
            settings | {"spill_dir": spill_dir},
            timed,
        )
        began, self._seconds_reading = perf_counter(), 0.0
        try:
            self._placement.surviving(self._view)  # which checks that the shards fit together
        except BaseException:
            self.close()
            raise
        self._seconds_reading = perf_counter() - began

    def _view(self) -> ShardedView:
        return ShardedView(self._placement, self._settings, self._resources, self._seconds_reading)

    def top(self, k: int | None = 10, **constraints: Any) -> Result[Itemset]:
        """The k best regular itemsets of the whole stream. It takes the keywords of `Miner.top`."""
        query = Query.parse(k, **constraints)
        return self._placement.surviving(lambda: answer(self._view(), query))

    def close(self) -> None:
        """Frees the miners on the workers. Results stay valid."""
        self._placement.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def mine(
    sources: Any, k: int | None = 10, max_gap: AmountLike | None = None, **options: Any
) -> Result[Itemset]:
    """`htkrimp.mine` on a cluster. It takes the keywords of `ShardedMiner` and of its `top`."""
    settings = {name: options.pop(name) for name in _SETTINGS if name in options}
    Query.parse(k, **options)  # before a long read, not after it
    with ShardedMiner(sources, max_gap, **settings) as miner:
        return miner.top(k, **options)
