"""Finds cells that stand in for an id but are none, and would merge unrelated transactions."""

import re
from collections.abc import Collection

from ..choosing import NULLS
from .database import Database, literal
from .typed import Field

_ROUNDED = r"\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d|\d{3})"  # Spreadsheets round from twelve digits on.
_EXACT_UP_TO = {"FLOAT": 2**24, "DOUBLE": 2**53}


def flaws(database: Database, key: Field) -> dict[str, str]:
    """Maps SQL tests on a column of ids in the table `kept` to what is wrong if they hold."""
    cell, rounded = key.cell, "is a rounded number, so the ids must be exported as text"
    if key.type in _EXACT_UP_TO:
        return {f"abs({cell}) >= {_EXACT_UP_TO[key.type]}": rounded}
    if key.type != "VARCHAR":
        return {}
    nulls = list(NULLS)
    # NA is R's missing value, but among ids without digits it may be Namibia.
    opening = "(FROM kept LIMIT 2048)"
    if not database.row(f"SELECT 1 FROM {opening} WHERE regexp_matches({cell}, '\\d')"):
        nulls.remove("NA")
    return {
        f"{cell} IN ({', '.join(map(literal, nulls))})": "stands for a missing id",
        f"(contains({cell}, '+') AND regexp_full_match({cell}, '{_ROUNDED}'))": rounded,
    }


def may_have_flaws(ids: Collection[str]) -> bool:
    """Tells whether `flaws` might find any among these ids."""
    text = "\0".join(["", *ids, ""])
    rounded = "+" in text and re.search(f"\0{_ROUNDED}\0", text)
    return bool(rounded) or not set(NULLS).isdisjoint(ids)
