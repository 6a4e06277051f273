"""On a real cluster of processes on loopback."""

import os
import random
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import accumulate, pairwise
from zoneinfo import ZoneInfo

import oracle
import pytest
from systems import KILL

import htkrimp
from htkrimp.model.engines import Engine

distributed = pytest.importorskip("distributed")

import dask.bag  # noqa: E402

from htkrimp.dask import ShardedMiner, mine, view  # noqa: E402


def baskets(rng, count, labels=(1, 2, "1", "b", "c", "d")):
    odds = [rng.choice([0.15, 0.5, 0.8, 1]) for _ in labels]
    return [
        [x for x, p in zip(labels, odds, strict=True) if rng.random() < p] for _ in range(count)
    ]


def bag_of(*partitions):
    return dask.bag.from_delayed([dask.delayed(rows, traverse=False) for rows in partitions])


def cut(rng, rows, pieces):
    cuts = [0, *sorted(rng.randint(0, len(rows)) for _ in range(pieces - 1)), len(rows)]
    return [rows[first:stop] for first, stop in pairwise(cuts)]


def write_files(folder, partitions):
    paths = [folder / f"{index}.txt" for index in range(len(partitions))]
    for path, rows in zip(paths, partitions, strict=True):
        path.write_text("".join(" ".join(["all", *row]) + "\n" for row in rows))
    return paths, [["all", *row] for rows in partitions for row in rows]


def constraints(rng):
    choices = {"min_support": 3, "min_length": 2, "max_length": 3, "closed": True, "ties": True}
    choices |= {"include": ["b"], "exclude": [2]}
    return {name: value for name, value in choices.items() if rng.random() < 0.25}


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_brute_force(client, seed):
    rng = random.Random(seed)
    rows, gap = baskets(rng, 40), rng.choice([3, 6, 12])
    times = list(accumulate(rng.choices([0, 1, 2], k=len(rows)))) if seed % 2 else None
    window = [None, 25, "21s" if times else 9][seed % 3]
    bag = bag_of(*cut(rng, list(zip(times, rows, strict=True)) if times else rows, 4))
    settings = {"shards": rng.choice([None, 4]), "window": window, "timed": bool(times)}
    if window:
        inside = window if window != "21s" else sum(times[-1] - time < 21 for time in times)
        rows, times = rows[-inside:], times and times[-inside:]
    with ShardedMiner(bag, gap, client=client, **settings) as miner:
        for options in {}, constraints(rng), {"maximal": True, "min_all_confidence": 0.2}:
            result = miner.top(20, **options)
            assert result == oracle.top(rows, 20, gap, times=times, **options)
            assert result.transactions == len(rows)


@pytest.mark.parametrize("algorithm", ["auto", "h-tkrimp", "tkrimpe", "kdci"])
def test_files_with_items_that_lapse_or_come_late(client, tmp_path, algorithm):
    rng = random.Random(1)
    steady = [[x for x in "abcd" if rng.random() < 0.7] for _ in range(90)]
    partitions = [steady[:30], steady[30:60], [], steady[60:]]
    for row in steady[:30] + steady[50:]:
        row.append("lapses")
    for row in steady[20:]:
        row.append("late")
    paths, rows = write_files(tmp_path, partitions)
    result = mine(paths, 99, 10, client=client, shards=4, algorithm=algorithm)
    assert result == oracle.top(rows, 99, 10)


@pytest.mark.parametrize("seed", range(10))
def test_the_ways_to_be_regular_and_explain(client, seed):
    rng = random.Random(seed)
    rows, gap = baskets(rng, 60), rng.choice([2, 4])
    times = list(accumulate(rng.choices([0, 1, 2, 9], k=len(rows)))) if seed % 3 else None
    stream = list(zip(times, rows, strict=True)) if times else rows
    choices = {"min_coverage": 0.7, "slack": 9, "min_on_time": 8, "skip_idle": times and 3}
    terms = {name: value for name, value in choices.items() if rng.random() < 0.5}
    window = rng.choice([None, 45])
    settings, seen = {"window": window, "history": True}, slice(-(window or 0), None)
    bag = bag_of(*cut(rng, stream, 4))
    with ShardedMiner(bag, gap, client=client, shards=4, timed=bool(times), **settings) as miner:
        asked = terms | constraints(rng) | {"rank": ["support", "regularity"][seed % 2]}
        result = miner.top(20, **asked)
        assert result == oracle.top(rows[seen], 20, gap, times=times and times[seen], **asked)
        local = htkrimp.Miner(gap, **settings)
        local.update(stream, timed=bool(times))
        assert result.why == local.top(20, **asked).why
        for items in ["b", "c"], ["absent", 1]:
            detail = terms | {"bins": 5, "min_duration": 1}
            assert miner.explain(items, **detail) == local.explain(items, **detail)


@pytest.mark.parametrize("seed", range(9))
def test_spells_run_on_from_one_shard_to_the_next(client, seed):
    rng = random.Random(seed)
    rows, gap = baskets(rng, 80), rng.choice([2, 3])
    times = list(accumulate(rng.choices([0, 1, 1, 2, 9], k=len(rows)))) if seed % 3 else None
    stream = list(zip(times, rows, strict=True)) if times else rows
    asked = {"min_duration": 3, "max_share": None, "max_length": 3, "timed": bool(times)}
    asked |= {"window": rng.choice([None, 55]), "skip_idle": 2 if seed % 3 == 2 else None}
    bag = bag_of(*cut(rng, stream, 5))
    result = htkrimp.dask.spells(bag, 20, gap, client=client, shards=5, **asked)
    local = htkrimp.spells(stream, 20, gap, **asked)
    assert result == local != []
    assert result.column("running") == local.column("running")


def test_a_miner_s_spells(client):
    bag = bag_of([["tea"]] * 3 + [["ice"]], [["ice"]], [["ice"]] + [["tea"]] * 3)
    with ShardedMiner(bag, client=client, shards=3) as miner:
        assert miner.spells(max_gap=1, min_duration=2) == [
            (("tea",), 6, ((1, 3, 3), (7, 9, 3))),
            (("ice",), 3, ((4, 6, 3),)),
        ]


def test_a_frame_that_is_shuffled_by_group_answers_as_one_machine(client):
    pandas, frames = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    pytest.importorskip("duckdb")
    rng = random.Random(5)
    rows = [(at // 9, rng.randrange(12), rng.choice("abc")) for at in range(2000)]
    frame = pandas.DataFrame(rows, columns=["at", "who", "what"])

    def ask(part, **ends):
        source = htkrimp.read(part, by="who", item="what", time="at")
        result = htkrimp.mine(source, 4, "10%", every=2, **ends)
        return list(zip(result.column("group"), result, strict=True))

    parts = frames.from_pandas(frame, npartitions=3).shuffle("who", npartitions=9).to_delayed()
    asked = [dask.delayed(ask)(part, start=0, end=rows[-1][0]) for part in parts]
    found = [row for part in client.compute(asked, sync=True) for row in part]
    assert sorted(found, key=lambda row: row[0]) == ask(frame) != []


def test_a_group_does_not_pass_for_an_item(client):
    with pytest.raises(ValueError, match="shuffle by group"):
        mine(bag_of([(1, ["tea"], "ann")]), client=client, timed=True)


@pytest.mark.parametrize(
    "asked", [{"rank": "lift"}, {"consequent": ["b"], "max_length": None, "min_confidence": 0}]
)
def test_rules(client, asked):
    rng = random.Random(3)
    rows, asked = baskets(rng, 80, "abcdef"), asked | {"slack": 20, "min_lift": 0}
    result = htkrimp.dask.rules(bag_of(*cut(rng, rows, 4)), 4, 5, client=client, **asked)
    assert len(result) == 4 and result == htkrimp.rules(rows, 4, 5, **asked)


def test_a_count_that_a_shard_stopped_keeping_is_not_reported(client):
    bag = bag_of([["a", "b"]] * 10, [["a"]] * 300_000 + [["a", "b"]] * 10)
    result = mine(bag, 5, 5, client=client, algorithm=Engine(keep_share=0))
    assert result == [(("a",), 300_020, 1)]
    assert "is not known" in result.why
    assert result.suggested_gap is None  # which could only come from the partial summary of b


def test_shares_and_all_frequent_itemsets(client, tmp_path):
    rng = random.Random(2)
    paths, rows = write_files(tmp_path, cut(rng, baskets(rng, 50, "abcde"), 5))
    sources = [htkrimp.read(paths[:2]), *paths[2:]]
    result = mine(sources, None, "20%", min_support="10%", client=client)
    assert (result, result.max_gap) == (oracle.top(rows, None, 10, min_support=5), 10)


def test_shards_on_different_time_scales(client):
    times, rows = [1, 2, 4, 4.5, 6, 7, 9], baskets(random.Random(3), 7)
    pairs = list(zip(times, rows, strict=True))
    bag = bag_of(pairs[:3], pairs[3:5], pairs[5:])
    result = mine(bag, 30, 3, timed=True, start=0, end=10, client=client, shards=3)
    assert result
    assert result == oracle.top(rows, 30, 3, times=times, start=0, end=10)


def test_buckets(client):
    rows = baskets(random.Random(4), 24)
    pairs = [(datetime(2024, 1, 1) + timedelta(hours=6 * i), row) for i, row in enumerate(rows)]
    options = {"timed": True, "every": "1d"}
    result = mine(bag_of(pairs[:8], pairs[8:]), 40, "2d", client=client, **options)
    days = [[x for row in rows[i : i + 4] for x in row] for i in range(0, 24, 4)]
    expected = oracle.top(days, 40, 2, times=range(6))
    assert result == [(items, support, timedelta(gap)) for items, support, gap in expected]
    with pytest.raises(ValueError, match=r"share a bucket.*partition 1"):
        mine(bag_of(pairs[:7], pairs[7:]), 40, "2d", client=client, **options)


@pytest.mark.parametrize("steps", [{"every": "1d", "window": "9d"}, {"skip_idle": "1d"}], ids=str)
def test_local_days(client, steps):
    london = ZoneInfo("Europe/London")
    rows = [(datetime(2024, 3, 20, tzinfo=london) + timedelta(day), ["job"]) for day in range(16)]
    in_utc = [(time.astimezone(UTC), items) for time, items in rows]
    expected = [(("job",), 9 if "every" in steps else 16, timedelta(1))]
    for given, zone in (rows, None), (in_utc, london):
        bag = bag_of(given[:12], given[12:])
        assert mine(bag, client=client, timed=True, timezone=zone, **steps) == expected

    mixed = ("2024-03-06T01:00+10:00", ["a"]), ("2024-03-05T16:00Z", ["a"])
    with pytest.raises(ValueError, match="timezone="):
        mine(bag_of(mixed[:1], mixed[1:]), client=client, timed=True, **steps)


def test_an_empty_stream(client):
    result = mine(bag_of([], []), 3, "5%", client=client)
    assert (list(result), result.transactions) == ([], 0)


def test_refusals(client, tmp_path):
    with pytest.raises(ValueError, match="must not decrease, but the bag's partition 1"):
        mine(bag_of([(5, ["a"])], [(4, ["a"])]), timed=True, client=client)
    with pytest.raises(ValueError, match="numeric times, so it cannot go on with"):
        mine(bag_of([(5, ["a"])], [(datetime(2024, 1, 1), ["a"])]), timed=True, client=client)
    with pytest.raises(TypeError, match="cannot be matched"):
        mine(bag_of([[object()]]), client=client)
    with pytest.raises(TypeError, match="dask bag"):
        mine([["a", "b"]], client=client)
    with pytest.raises(FileNotFoundError, match="absent"):
        mine([tmp_path / "absent.txt"], client=client)
    (tmp_path / "bad.txt").write_bytes(b"a b\nc\0d\n")
    with pytest.raises(htkrimp.InputError, match=r"bad\.txt, line 2"):
        mine([tmp_path / "bad.txt"], client=client)


def test_miners_stay_where_they_are_and_go_when_closed(client, tmp_path):
    def moved():
        return client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)

    paths, _ = write_files(tmp_path, [[[f"{n % 7}", f"x{n % 11}"] for n in range(300_000)]] * 2)
    before = sum(moved().values())
    with ShardedMiner(paths, client=client) as miner:
        stats = miner.top(50).stats
        assert all(client.has_what().values())
    assert sum(moved().values()) - before < stats.bitmap_bytes / 10
    deadline = time.monotonic() + 10
    while any(client.has_what().values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with pytest.raises(ValueError, match="closed"):
        miner.top()


def test_a_worker_that_dies_while_a_bag_is_read(client, tmp_path):
    def die_once(rows):
        with suppress(FileExistsError):
            (tmp_path / "died").touch(exist_ok=False)
            os.kill(os.getpid(), KILL)
        return rows

    rng = random.Random(6)
    rows = baskets(rng, 40)
    bag = bag_of(*cut(rng, rows, 4)).map_partitions(die_once)
    assert mine(bag, 50, 12, client=client) == oracle.top(rows, 50, 12)
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2, timeout=180)


def test_a_worker_killed_in_mid_search(client, tmp_path, monkeypatch):
    rng = random.Random(5)
    paths, rows = write_files(tmp_path, cut(rng, baskets(rng, 60, "abcdefgh"), 4))
    address, process = client.run(os.getpid).popitem()
    count, rounds = view.ShardCounting.__call__, []

    def count_and_kill(self, batch):
        rounds.append(batch.level)
        if len(rounds) == 2:
            os.kill(process, KILL)
        return count(self, batch)

    monkeypatch.setattr(view.ShardCounting, "__call__", count_and_kill)
    result = mine(paths, 100, 30, client=client, shards=4)
    assert result == oracle.top(rows, 100, 30)
    assert len(rounds) == result.stats.rounds + 2
    assert address not in client.nthreads()


def test_names_and_twins(client, tmp_path):
    pytest.importorskip("duckdb")
    sources = []
    for number, rows in enumerate(["1,7,Tea\n1,8,Jam\n", "2,7,Green tea\n2,9,Bun\n"]):
        (path := tmp_path / f"{number}.csv").write_text("Receipt,Code,Title\n" + rows)
        sources.append(htkrimp.read(path, transaction="Receipt", item="Code", name="Title"))
    found = mine(sources, max_length=1, exclude=[8, "bun"], client=client)
    assert found.column("names") == [("Green tea",), ("Bun",)]
    assert found.unmatched == {"bun": ("Bun",)}
