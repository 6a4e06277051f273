"""Feeds a miner events that have groups, and lists its answers with them."""

from htkrimp import Miner


def fed(events, **keywords):
    miner = Miner(history=True, **keywords)
    miner.update(events, timed=True)
    return miner


def with_groups(result, *columns):
    more = map(result.column, columns)
    return [
        (group, *row, *rest)
        for group, row, *rest in zip(result.column("group"), result, *more, strict=True)
    ]
