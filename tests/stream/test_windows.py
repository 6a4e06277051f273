"""A window frees the labels that have left it."""

import io

import pytest

from htkrimp import Miner, mine, read


def feed(miner, rows, timed, as_file):
    if as_file:
        lines = ([str(row[0]), *row[1]] if timed else row for row in rows)
        text = "".join("\t".join(line) + "\n" for line in lines)
        rows, timed = read(io.BytesIO(text.encode()), format="pami" if timed else "basket"), False
    miner.update(rows, timed=timed)


@pytest.mark.parametrize("as_file", [False, True])
def test_a_new_label_every_second(as_file):
    miner = Miner(window="1h", every="1m", memory_limit="16MB")
    rows = ((second, ["always", f"request-{second}"]) for second in range(240_000))
    feed(miner, rows, True, as_file)
    assert miner.top(1) == [(("always",), 60, 60)]


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize(("count", "width", "size"), [(500, 500, 8), (4000, 1, 10_000)])
def test_rows_of_many_or_long_new_labels(count, width, size, as_file):
    miner = Miner(window=10, memory_limit="16MB")
    rows = (
        ["always", *(f"{row * width + item:x>{size}}" for item in range(width))]
        for row in range(count)
    )
    feed(miner, rows, False, as_file)
    assert miner.top(1) == [(("always",), 10, 1)]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({}, "with a window or a max_gap that is not a share$"),
        ({"window": 10**6}, "shorten the window$"),
        ({"max_gap": 10**6}, "with a window$"),
        ({"max_gap": "5%", "min_coverage": "90%"}, "with a window$"),
        ({"max_gap": 5, "history": True}, "with a window or without history=True$"),
    ],
)
def test_the_advice_fits_the_settings(settings, advice):
    with pytest.raises(MemoryError, match=advice):
        mine(([number] for number in range(10**6)), memory_limit="2MB", **settings)
