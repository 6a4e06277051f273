"""Lists the algorithms, each of which is a row of settings for the one engine."""

from functools import partial
from typing import Any, Literal, NamedTuple

from .parameters import parse_choice

NORMAL, INTERVAL, BITMAP = 1, 2, 4
BY_COST = -1


class Engine(NamedTuple):
    forms: int = NORMAL | INTERVAL | BITMAP
    partitions: Literal["default", "gap", "none"] | int = "default"
    direct_length: int = BY_COST  # Itemsets up to this length are counted directly.
    early_stop: bool = False
    keep_share: float = 1 / 64  # A stream below this share of the memory limit keeps lapsed items.
    isa: str | None = None  # None asks HTKRIMP_ISA, and then the processor.

    # These say from where a way of working pays. Tests lower them, so short streams take it too.
    scan_threads_from: int = 1 << 20  # This is in bytes of text.
    largest_block: int = 4 << 20  # This is in bytes of text too.
    count_threads_from: int = 1_000_000  # This is in tids.
    tids_per_thread: int = 32_768
    memory_per_thread: int = 16 * 10**6
    memo_from: float = 200_000  # From so many tids on, a query's tallies are kept for the next.
    deep_from: int = 8000  # A search that needs so many visits goes depth first. With 0 none does.
    first_unions: int = 1000  # Rules are first sought in so many itemsets; fewer take as long.
    many_seeds: int = 20_000  # To decode and sort more seeds takes longer than most searches.
    overdue_work: int = 10**9  # See `most_work` in htk_rhythm_query.


_preset = partial(Engine, memo_from=float("inf"), deep_from=0, keep_share=0)
ALGORITHMS = {
    "auto": Engine(),
    "h-tkrimp": _preset(NORMAL | INTERVAL, "gap", direct_length=0),
    "tkrimpe": _preset(NORMAL, "gap", direct_length=0, early_stop=True),
    "tkrimit": _preset(INTERVAL, "none", direct_length=0),
    "mtkpp": _preset(NORMAL, "none", direct_length=0),
    "kdci": _preset(direct_length=3),
    "kdci-dc2": _preset(direct_length=2),
}


def parse_algorithm(algorithm: Any, name: str) -> str | Engine:
    return algorithm if isinstance(algorithm, Engine) else parse_choice(algorithm, name, ALGORITHMS)
