"""What shards are read from: tables that belong together, and input that changes."""

import os
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from systems import KILL

import htkrimp
from htkrimp import InputError, read

distributed = pytest.importorskip("distributed")

import dask.bag  # noqa: E402

from htkrimp.dask import ShardedMiner, mine, placement  # noqa: E402

COLUMNS = {"transaction": "id", "item": "item"}


def tables(folder, *bodies, header="id,item"):
    paths = [folder / f"{index}.csv" for index in range(len(bodies))]
    for path, body in zip(paths, bodies, strict=True):
        path.write_text("\n".join([header, *body.split()]) + "\n")
    return paths


@pytest.mark.parametrize("shards", [1, 3])
def test_a_transaction_in_two_sources_is_refused(client, tmp_path, monkeypatch, shards):
    pytest.importorskip("duckdb")
    monkeypatch.setattr(placement, "IDS_IN_ROUND", 2)
    paths = tables(tmp_path, "1,a 1,b 2,a", "3,a 3,b", "2,b 4,c")
    sources = [read(path, **COLUMNS) for path in paths]
    with pytest.raises(InputError, match=r"sources\[0\] and sources\[2\] have a transaction id"):
        mine(sources, client=client, shards=shards)
    assert mine(sources[:2], client=client) == htkrimp.mine(read(paths[:2], **COLUMNS))
    assert mine(read(paths, **COLUMNS), 1, min_length=2, client=client)[0].support == 3


@pytest.mark.unsanitized
def test_small_workers_read_tables(client, tmp_path):
    def limit(dask_worker, size):
        manager = dask_worker.memory_manager
        old, manager.memory_limit = manager.memory_limit, size
        return old

    pytest.importorskip("duckdb")
    (path,) = tables(tmp_path, "1,a 1,b 2,a")
    _, usual = client.run(limit, size=900 * 10**6).popitem()
    try:
        assert mine(read(path, **COLUMNS), 1, client=client) == [(("a",), 2, 1)]
    finally:
        client.run(limit, size=usual)


def test_a_frames_ids_are_compared_too(client, tmp_path):
    pandas = pytest.importorskip("pandas")
    (path,) = tables(tmp_path, "1,a 1,b 2,a")
    frame = pandas.DataFrame({"id": [2, 3], "item": "b"})
    with pytest.raises(InputError, match="transaction id in common"):
        mine([read(path, **COLUMNS), read(frame, **COLUMNS)], client=client)


def test_ids_may_start_again_each_day(client, tmp_path):
    pytest.importorskip("duckdb")
    days = [f"1,a,2024-03-0{day} 1,b,2024-03-0{day} 2,a,2024-03-0{day}" for day in (1, 2)]
    paths = tables(tmp_path, *days, header="id,item,day")
    options = COLUMNS | {"time": "day", "daily_ids": True}
    result = mine([read(path, **options) for path in paths], client=client)
    assert result.transactions == 4 and result == htkrimp.mine(read(paths, **options))


@pytest.mark.parametrize("every", ["1d", "1w"])
@pytest.mark.parametrize("timezone", [None, "Europe/London"])
def test_shards_follow_the_local_calendar(client, every, timezone):
    monday = datetime(2024, 3, 18, tzinfo=ZoneInfo("Europe/London"))
    times = [monday + timedelta(hours=hours) for hours in range(0, 28 * 24, 12)]
    times = [time.astimezone(UTC) for time in times] if timezone else times
    pairs = [(time, ["noon" if n % 2 else "midnight"]) for n, time in enumerate(times)]
    bag = dask.bag.from_sequence(pairs, partition_size=14)
    options = {"timed": True, "every": every, "timezone": timezone}
    result = mine(bag, client=client, shards=4, **options)
    step = timedelta(days=7 if every == "1w" else 1)
    assert result[2] == (("midnight", "noon"), timedelta(days=28) // step, step)
    assert result == htkrimp.mine(pairs, **options)


def test_dask_may_put_a_shard_on_disk(client):
    def evict(dask_worker):
        for _ in range(len(dask_worker.data.fast)):
            dask_worker.data.evict()
        return len(dask_worker.data.slow)

    with ShardedMiner(dask.bag.from_sequence([["a", "b"], ["a"]] * 5), client=client) as miner:
        assert all(client.run(evict).values())
        assert miner.top(2) == [(("a",), 10, 1), (("b",), 5, 2)]


def kill_a_worker(client):
    os.kill(client.run(os.getpid).popitem()[1], KILL)


@pytest.mark.parametrize("as_bag", [False, True])
def test_input_that_changed_is_not_read_again(client, tmp_path, as_bag):
    def rows(path):
        return [set(line.split()) for line in Path(path).read_text().splitlines()]

    def miner_of(names):
        paths = [tmp_path / name for name in names]
        for path in paths:
            path.write_text("a b\nb\na\na b\n")
        bag = dask.bag.from_delayed([dask.delayed(rows)(str(path)) for path in paths])
        return ShardedMiner(bag if as_bag else paths, client=client)

    client.wait_for_workers(2, timeout=180)
    with miner_of("ab") as touched, miner_of("cd") as changed:
        before = touched.top()
        for name in "ab":
            (tmp_path / name).touch()
        for name in "cd":
            (tmp_path / name).write_text("a b\na\nb\na b\n")
        kill_a_worker(client)
        assert touched.top() == before
        for _ in range(2):
            with pytest.raises(InputError, match="has changed since it was first read"):
                changed.top()
    client.wait_for_workers(2, timeout=180)
