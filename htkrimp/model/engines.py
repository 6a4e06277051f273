"""The algorithms: each is a row of settings for the one engine."""

from typing import Any, Literal, NamedTuple

from .parameters import parse_choice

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


def parse_algorithm(algorithm: Any, name: str) -> str | Engine:
    return algorithm if isinstance(algorithm, Engine) else parse_choice(algorithm, name, ALGORITHMS)


def engine_for(algorithm: str | Engine) -> Engine:
    return algorithm if isinstance(algorithm, Engine) else ALGORITHMS[algorithm]
