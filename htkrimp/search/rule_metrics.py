"""What follows from a rule's counts: n transactions, x hold X, y hold Y, and s hold both.

The names, and the values where a denominator is 0, are mlxtend's.
"""

from collections.abc import Callable
from math import inf


def _zhangs_metric(n: int, x: int, y: int, s: int) -> float:
    most = max(s * (n - x), x * (y - s))
    return (s * n - x * y) / most if most else 0


METRICS: dict[str, Callable[[int, int, int, int], float]] = {
    "leverage": lambda n, x, y, s: (s * n - x * y) / (n * n),
    "conviction": lambda n, x, y, s: (n - y) * x / (n * (x - s)) if s < x else inf,
    "zhangs_metric": _zhangs_metric,
    "jaccard": lambda n, x, y, s: s / (x + y - s),
    "certainty": lambda n, x, y, s: (s * n - x * y) / (x * (n - y)) if y < n else 0,
    "kulczynski": lambda n, x, y, s: (s / x + s / y) / 2,
}
