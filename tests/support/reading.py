"""What a miner holds after reading a source, for the tests of the readers."""

import io

from htkrimp import Miner, read


def held(miner):
    """Its transactions, as sets."""
    rows = [set() for _ in range(miner.transactions)]
    for itemset in miner.top(None, min_support=1, max_length=1) if rows else ():
        tid = 0
        for number in (number for part in miner.tidsets(itemset.items) for number in part):
            first, tid = (number, number) if number > 0 else (tid + 1, tid - number)
            for row in rows[first - 1 : tid]:
                row.add(itemset.items[0])
    return rows


def transactions(source, **settings):
    with Miner(**settings) as miner:
        miner.update(source)
        return held(miner)


def text(content, **options):
    return read(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def sets(*rows):
    return [set(row.split()) for row in rows]
