"""The algorithms: each is a row of settings for the one engine."""

from typing import Literal, NamedTuple

NORMAL, INTERVAL, BITMAP = 1, 2, 4
BY_COST = -1


class Engine(NamedTuple):
    forms: int = NORMAL | INTERVAL | BITMAP
    partitions: Literal["default", "gap", "none"] | int = "default"
    direct_length: int = BY_COST  # itemsets up to this length are counted directly
    early_stop: bool = False
    always_project: bool = False  # for tests: otherwise that too goes by cost
    isa: str | None = None  # None asks HTKRIMP_ISA, and then the processor


ALGORITHMS = {
    "auto": Engine(),
    "h-tkrimp": Engine(NORMAL | INTERVAL, "gap", direct_length=0),
    "tkrimpe": Engine(NORMAL, "gap", direct_length=0, early_stop=True),
    "tkrimit": Engine(INTERVAL, "none", direct_length=0),
    "mtkpp": Engine(NORMAL, "none", direct_length=0),
    "kdci": Engine(direct_length=3),
    "kdci-dc2": Engine(direct_length=2),
}


def engine_for(algorithm: str | Engine) -> Engine:
    if isinstance(algorithm, Engine):
        return algorithm
    if algorithm not in ALGORITHMS:
        raise ValueError(f"algorithm must be one of {', '.join(ALGORITHMS)}, not {algorithm!r}")
    return ALGORITHMS[algorithm]
