"""Mines on a Dask cluster. The transactions stay on the workers, and the search runs here."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

try:
    from dask.bag import Bag
    from distributed import Client, default_client
except ImportError as error:
    raise ImportError(
        'a cluster needs Dask: run `pip install ".[dask]"` in htkrimp\'s folder'
    ) from error

from ..model.keywords import takes
from ..model.parameters import AmountLike, parse_count
from ..model.query import Query
from ..model.settings import RESOURCES, SETTINGS, MinerKeywords, Resources, Settings
from ..search.base_miner import BaseMiner
from ..search.question import Answer, Question
from ..search.rules import RULES
from ..search.spells import SPELLS
from ..search.top import TOP
from ..sources import Source, as_source
from .placement import Placement
from .view import ShardedView

__all__ = ["ShardedMiner", "mine", "rules", "spells"]


def _pieces(sources: Any, timed: bool) -> list[Any]:
    if isinstance(sources, Bag):
        return list(sources.to_delayed())  # type: ignore[no-untyped-call]
    sources = sources if isinstance(sources, list | tuple) else [sources]
    if not sources:
        raise ValueError("sources holds no files")
    for source in sources:
        if not isinstance(source, str | os.PathLike | Source) or source == "-":
            raise TypeError(
                "sources must be a list of paths, or read(...) of paths, that a worker can open."
                " Put transactions in a dask bag"
            )
    return [as_source(source, timed) for source in sources]


class ShardedMiner(BaseMiner):
    """This reads a stream into miners on a cluster's workers, and answers queries about all of it.

    Args:
        sources: Give paths or `read(...)` sources, in stream order; or a bag of transactions.
        client: This is a `distributed.Client`, by default the current one.
        shards: The sources, or the bag's partitions, are cut into so many runs of neighbours.
            Each run has one miner. By default there is one for each worker.
        timed: The bag holds (time, items) pairs.
        memory_limit: It applies to each shard, and to the search in this process. By default the
            shards of a worker share a quarter of its limit.
        threads: Each shard has so many. By default they share the worker's.

    The rest is as in `Miner`.
    """

    @takes(SETTINGS, RESOURCES)
    def __init__(
        self,
        sources: Any,
        max_gap: AmountLike | None = None,
        *,
        client: Client | None = None,
        shards: int | None = None,
        timed: bool = False,
        **keywords: Unpack[MinerKeywords],
    ) -> None:
        given = {"max_gap": max_gap, **keywords, "progress": False}
        settings = Settings.parse(**given)
        resources = Resources.parse(**{**keywords, "spill_dir": None})  # Only workers spill.
        self._placement = Placement(
            client or default_client(),  # type: ignore[no-untyped-call]
            _pieces(sources, timed),
            None if shards is None else parse_count(shards, "shards"),
            given,
            timed,
        )
        self._view = partial(ShardedView, self._placement, settings, resources)
        try:
            self._placement.surviving(self._view)  # This checks that the shards fit together.
        except BaseException:
            self.close()
            raise

    def _ask(self, question: Question[Answer], **given: Any) -> Answer:
        return self.answer(question, question.parse(**given))

    def answer(self, question: Question[Answer], query: Query) -> Answer:
        """Serves the methods, and the functions of this module, which check their query first."""
        return self._placement.surviving(lambda: question.ask(self._view(), query))

    def close(self) -> None:
        """Frees the miners on the workers. Results stay valid."""
        self._placement.close()


def _in_one_call(question: Question[Answer], name: str) -> Callable[..., Answer]:
    def ask(
        sources: Any,
        k: int | None = 10,
        max_gap: AmountLike | None = None,
        *,
        client: Client | None = None,
        shards: int | None = None,
        timed: bool = False,
        **keywords: Any,
    ) -> Answer:
        given = {"k": k, "max_gap": max_gap, **keywords}
        query = question.parse(**given)  # A bad query is refused before a long read.
        keywords = question.settings(given) | RESOURCES.pick(given)
        question.check(query, Settings.parse(**keywords))
        with ShardedMiner(sources, client=client, shards=shards, timed=timed, **keywords) as miner:
            return miner.answer(question, query)

    ask.__name__ = ask.__qualname__ = name
    ask.__doc__ = f"Runs `htkrimp.{name}` on a cluster. See `ShardedMiner` for the other arguments."
    return takes(question.keywords, SETTINGS, RESOURCES)(ask)


mine = _in_one_call(TOP, "mine")
rules = _in_one_call(RULES, "rules")
spells = _in_one_call(SPELLS, "spells")
