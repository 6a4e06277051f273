"""Places the shards on workers, calls them, and reloads those that are lost.

A miner is the result of a task, so the cluster frees it when its client lets go or dies. Every task
that uses it is pinned to its worker, so that Dask never ships it to an idle one.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from time import perf_counter
from typing import Any, TypeVar

from dask.delayed import Delayed

from ..model.errors import InputError, advice
from .worker import Receipt, ShardMiner

POLL_SECONDS = 0.25
WAIT_SECONDS = 60  # A cluster that has no worker gets this long to start one.
MOST_RELOADS = 3
IDS_IN_ROUND = 500_000

Outcome = TypeVar("Outcome")


class _WorkerLost(Exception):
    pass


class Shard:
    """A shard is a run of neighbouring pieces of the stream, with the miner that reads them."""

    def __init__(self, first: int, pieces: list[Any]) -> None:
        self.first = first
        self.pieces = pieces
        self.address = ""
        self.miner: Any = None  # The miner is held as a future.
        self.fed = 0
        self.loads = 0
        self.receipts: list[Receipt] = []
        """These show what the shard read the first time."""


class Placement:
    def __init__(
        self,
        client: Any,
        pieces: list[Any],
        shards: int | None,
        settings: dict[str, Any],
        timed: bool,
    ) -> None:
        if client.asynchronous:
            raise ValueError("htkrimp.dask needs a client that is not asynchronous")
        self._client = client
        self._timed = timed
        self._in_bag = isinstance(pieces[0], Delayed)
        workers = len(self._workers())
        count = min(shards or workers, len(pieces))
        cuts = [len(pieces) * index // count for index in range(count + 1)]
        self.shards = [Shard(first, pieces[first:stop]) for first, stop in pairwise(cuts)]
        self._new_miner = partial(ShardMiner, settings, -(-count // workers))
        self._ids_unchecked = len(pieces) > 1 and not self._in_bag
        self._loaded, self.seconds_reading = False, 0.0

    def name(self, index: int) -> str:
        """Names a piece of the stream as the user knows it."""
        return f"the bag's partition {index}" if self._in_bag else f"sources[{index}]"

    def _workers(self) -> list[str]:
        while not (addresses := sorted(self._client.nthreads())):
            self._client.wait_for_workers(1, timeout=WAIT_SECONDS)
        return addresses

    def submit(self, shard: Shard, call: Callable[..., Any], *futures: Any) -> Any:
        """Other arguments belong in a partial, where Dask does not search them for futures."""
        return self._client.submit(call, *futures, workers=[shard.address], pure=False)

    def gather(self, futures: Iterable[Any]) -> list[Any]:
        """Dask would wait for ever for a task that is pinned to a worker that has gone."""
        client, futures = self._client, list(futures)
        gathering = asyncio.run_coroutine_threadsafe(
            client.gather(futures, asynchronous=True), client.loop.asyncio_loop
        )
        try:
            while not wait([gathering], POLL_SECONDS).done:
                if not {shard.address for shard in self.shards} <= client.nthreads().keys():
                    raise _WorkerLost
            return list(gathering.result())
        finally:
            if not gathering.done():
                client.cancel(futures)

    def _place(self) -> None:
        """Gives each shard that has no living worker to the least busy one."""
        load = Counter(dict.fromkeys(self._workers(), 0))
        load.update(shard.address for shard in self.shards if shard.address in load)
        for shard in self.shards:
            if shard.address in load:
                continue
            if shard.loads > MOST_RELOADS:
                raise RuntimeError(
                    f"the shard that starts at {self.name(shard.first)} lost its worker"
                    f" {shard.loads} times: see the workers' logs, and try a lower memory_limit"
                )
            shard.address = address = min(load, key=load.__getitem__)
            shard.miner = self.submit(shard, self._new_miner)
            shard.fed, shard.loads = 0, shard.loads + 1
            load[address] += 1
            self._loaded = False

    def _feed_next(self, shard: Shard) -> None:
        piece = shard.pieces[shard.fed]
        if self._in_bag:
            rows = self._client.compute(piece, workers=[shard.address], allow_other_workers=True)
            feed = partial(ShardMiner.read_rows, timed=self._timed)
            shard.miner = self.submit(shard, feed, shard.miner, rows)
        else:
            feed = partial(ShardMiner.read_source, source=piece, keep_ids=self._ids_unchecked)
            shard.miner = self.submit(shard, feed, shard.miner)
        shard.fed += 1

    def _load(self) -> None:
        began = perf_counter()
        self._place()
        while unread := [shard for shard in self.shards if shard.fed < len(shard.pieces)]:
            for shard in unread:
                self._feed_next(shard)
            if self._in_bag:  # Wait, or its partitions would be made faster than they are mined.
                self.call_each(unread, ShardMiner.report)
        if not self._loaded:
            receipts, ids = zip(*self.call_each(self.shards, ShardMiner.report), strict=True)
            for shard, new in zip(self.shards, receipts, strict=True):
                self._check_unchanged(shard, new)
            if self._ids_unchecked and any(ids):
                self._check_ids(sum(ids))
            self._loaded, self._ids_unchecked = True, False
            self.seconds_reading += perf_counter() - began

    def call_each(self, shards: list[Shard], call: Callable[[ShardMiner], Any]) -> list[Any]:
        return self.gather(self.submit(shard, call, shard.miner) for shard in shards)

    def _check_unchanged(self, shard: Shard, receipts: list[Receipt]) -> None:
        for index, (old, new) in enumerate(zip(shard.receipts, receipts, strict=False)):
            if old != new:
                raise InputError(
                    f"{self.name(shard.first + index)} had to be read again, as its worker was"
                    " lost, but it has changed since it was first read: make a new ShardedMiner"
                )
        shard.receipts = receipts

    def _check_ids(self, count: int) -> None:
        """Each source is grouped alone, so none of a long table's transactions may lie in two."""
        rounds = count // IDS_IN_ROUND + 1
        for start, stop in pairwise(2**64 * index // rounds for index in range(rounds + 1)):
            ids_in_range = partial(ShardMiner.ids_in, hashes=range(start, stop))
            sources = list(chain.from_iterable(self.call_each(self.shards, ids_in_range)))
            seen: set[int] = set()
            for later, ids in enumerate(sources):
                if shared := seen.intersection(ids):
                    earlier = next(i for i, old in enumerate(sources) if shared.intersection(old))
                    raise InputError(
                        f"{self.name(earlier)} and {self.name(later)} have a transaction id in"
                        " common: give them as one read(first, second), or with"
                        f" {advice(daily_ids=True)} if the numbers start again each day"
                    )
                seen.update(ids)
        self.call_each(self.shards, ShardMiner.forget_ids)

    def surviving(self, work: Callable[[], Outcome]) -> Outcome:
        """Does work on loaded shards. If a worker goes, its shards reload and the work restarts."""
        if not self.shards:
            raise ValueError("the miner is closed")
        while True:
            with suppress(_WorkerLost):
                self._load()
                return work()

    def close(self) -> None:
        shards, self.shards = self.shards, []
        if self._client.status == "running":
            # A traceback may hold the futures for long, so dropping them would not be enough.
            self._client.cancel([shard.miner for shard in shards if shard.miner])
