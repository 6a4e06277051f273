"""The algorithms: each is a row of settings for the one engine."""

from functools import partial
from typing import Any, Literal, NamedTuple

from .parameters import parse_choice

NORMAL, INTERVAL, BITMAP = 1, 2, 4
BY_COST = -1


class Engine(NamedTuple):
    forms: int = NORMAL | INTERVAL | BITMAP
    partitions: Literal["default", "gap", "none"] | int = "default"
    direct_length: int = BY_COST  # itemsets up to this length are counted directly
    early_stop: bool = False
    keep_share: float = 1 / 64  # of the memory limit: in a smaller stream, lapsed items are kept
    isa: str | None = None  # None asks HTKRIMP_ISA, and then the processor

    # From where a way of working pays. Tests lower these, so that short streams take it too.
    scan_threads_from: int = 1 << 20  # bytes of text
    largest_block: int = 4 << 20  # bytes of text
    count_threads_from: int = 1_000_000  # tids
    tids_per_thread: int = 32_768
    memory_per_thread: int = 16 * 10**6
    deep_from: int = 8000  # visits; a search that needs so many goes depth first. 0 never does
    first_unions: int = 1000  # itemsets that rules are first sought in; fewer take as long
    many_seeds: int = 20_000  # past this, to decode and sort them takes longer than most searches
    overdue_work: int = 10**9  # see htk_rhythm_query


_preset = partial(Engine, deep_from=0, keep_share=0)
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
