"""The name to show for each item, out of the names that its rows give it."""

from collections.abc import Callable, Hashable

from ...core.scanner import JOINT
from .database import Database, literal

ESTABLISHED = 5  # rows; notes such as "damaged" are typed where a name belongs, but seldom as often


def item_names(database: Database, label: Callable[[str], Hashable]) -> dict[Hashable, str]:
    """Gives each item in `kept` its latest established name: a renamed product has its new one."""
    item = f"trim(items, {literal(JOINT + chr(9) + chr(160) + ' ')})"
    found = database.run(
        f"""SELECT item, arg_max(name, (uses >= least({ESTABLISHED}, most), latest))
        FROM (SELECT *, max(uses) OVER (PARTITION BY item) AS most
            FROM (SELECT {item} AS item, name, sum(uses) AS uses, max(latest) AS latest
                FROM (SELECT items, name, count(*) AS uses,
                        max(ticks::HUGEINT * {2**63} + place) AS latest
                    FROM kept WHERE name NOT NULL GROUP BY ALL)
                GROUP BY ALL))
        WHERE item <> '' GROUP BY item"""
    )
    return {label(item): " ".join(name.split()) for item, name in found}
