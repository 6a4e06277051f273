"""What is done with a miner or a result once it is there."""

import json
import pickle
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import htkrimp
import htkrimp.dask
from htkrimp.plot import Timeline

from ..datasets import cached, generated, read_lists
from ..reference import Occurrences, check, from_jsonl, plain, same
from ..report import Report
from ..timing import COMMAND, flags, mine_command, run
from .jobs import GAP, Feature, Job, K, measure, written


def _fed(path: Path, gap: int = GAP, **settings: Any) -> htkrimp.Miner:
    miner = htkrimp.Miner(gap, **settings)
    miner.update(path)
    return miner


def _explain(rows: int) -> Job:
    path = generated("dense", rows)
    items = ["0", "3", "7"]
    command = [*COMMAND, "explain", path, "--items", *items, *flags(output_format="jsonl")]
    call = partial(_fed(path).explain, items)
    truth = cached(f"explained-{path.name}", partial(_write_account, path, items))
    for account in call()._asdict(), json.loads(run(*command)):
        same([account["support"], account["regularity"]], json.loads(truth.read_text()), "explain")
    return Job(call, command)


def _write_account(path: Path, items: list[str], out: Path) -> None:
    occurrences, numbers = Occurrences(path), list(map(int, items))
    out.write_text(json.dumps([len(occurrences.tids(numbers)), occurrences.regularity(numbers)]))


def _overdue(rows: int) -> Job:
    """In a file's last rows nothing occurs but item 0, so every other common item is overdue."""
    path, gap = generated("sparse", rows), rows // 20
    silence = cached(f"silence-{gap}.dat", lambda out: out.write_text("0\n" * (gap + 1)))
    miner = _fed(path, gap, history=True)
    expected = [row[:2] for row in htkrimp.mine(path, 100, max_length=1, exclude=["0"])]
    miner.update(silence)
    call = partial(miner.overdue, 100)
    options = flags(k=100, max_gap=gap, output_format="jsonl")
    command = [*COMMAND, "overdue", path, silence, *options]
    same([row[:2] for row in call()], expected, "overdue")
    same(run(*command).splitlines(), written(call()).splitlines(), command)
    return Job(call, command)


def _sliding(rows: int) -> Job:
    path = generated("clicks", rows // 10)
    lists, window = read_lists(path), 5000

    def call() -> Any:
        with htkrimp.Miner(500, window=window) as miner:
            for start in range(0, len(lists), 1000):
                miner.update(lists[start : start + 1000])
                result = miner.top(100)
        return result

    same(call(), htkrimp.mine(lists[-window:], 100, 500), "a sliding window")
    return Job(call)


def _extend(rows: int) -> Job:
    path = generated("sparse", rows // 10)
    shard = _fed(path)

    def call() -> htkrimp.Miner:
        miner = htkrimp.Miner(GAP)
        for _ in range(10):
            miner.extend(shard)
        return miner

    same(call().top(K), htkrimp.mine(htkrimp.read([path] * 10), K, GAP), "extend")
    return Job(call)


def _storing(folder: Path, step: str, rows: int) -> Job:
    path, state = generated("sparse", rows), folder / f"{step}-{rows}.state"
    miner = _fed(path)
    miner.save(state)
    for copy in htkrimp.Miner.load(state), pickle.loads(pickle.dumps(miner)):
        check(plain(copy.top(K)), path, K, GAP)
    if step == "save":
        return Job(partial(miner.save, state))
    if step == "pickle":
        return Job(lambda: pickle.loads(pickle.dumps(miner)))
    command = mine_command(k=K, state=state)
    check(from_jsonl(run(*command)), path, K, GAP)
    return Job(partial(htkrimp.Miner.load, state), command)


def _many(rows: int) -> tuple[Any, list[object]]:
    """A result with a tenth as many itemsets, and its command."""
    path, k = generated("dense", 2000), rows // 10
    result = htkrimp.mine(path, k, 2000)
    check(plain(result), path, k, 2000)
    return result, [*COMMAND, "mine", path, *flags(k=k, max_gap=2000)]


def _export(output_format: str, rows: int) -> Job:
    result, command = _many(rows)
    command += flags(output_format=output_format)
    same(run(*command).splitlines(), written(result, output_format).splitlines(), command)
    return Job(partial(written, result, output_format), command)


def _convert(convert: Callable[[Any], Any], rows: int) -> Job:
    result, _ = _many(rows)
    same([len(convert(result))], [len(result)], "a conversion's length")
    return Job(partial(convert, result))


def _plot(folder: Path, rows: int) -> Job:
    path, picture = generated("sparse", rows), folder / "timeline.png"
    miner = _fed(path)
    command = mine_command(path, k=30, max_gap=GAP, plot=picture)
    check(from_jsonl(run(*command)), path, 30, GAP)
    return Job(lambda: Timeline(miner, miner.top(30)).save(picture), command)


def _on_cluster(client: Any, files: int, rows: int) -> Job:
    paths = [generated("sparse", rows // files)] * files
    call = partial(htkrimp.dask.mine, paths, K, GAP, client=client)
    same(call(), htkrimp.mine(htkrimp.read(paths), K, GAP), "Dask")
    return Job(call)


def operations(report: Report) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        features: dict[str, Feature] = {
            "`explain`": _explain,
            "`overdue`": _overdue,
            "a window, asked every 1,000 (1/10)": _sliding,
            "`extend`, ten shards": _extend,
            "`save`": partial(_storing, folder, "save"),
            "`load`": partial(_storing, folder, "load"),
            "pickle and unpickle": partial(_storing, folder, "pickle"),
            **{
                f"write as {form}": partial(_export, form)
                for form in ("table", "csv", "jsonl", "spmf", "pami")
            },
            "`list(result)`": partial(_convert, list),
            "`to_pandas`": partial(_convert, htkrimp.Result.to_pandas),
            "`to_mlxtend`": partial(_convert, htkrimp.Result.to_mlxtend),
            "timeline of 30 itemsets": partial(_plot, folder),
        }
        cluster = {"host": "127.0.0.1", "dashboard_address": None}
        with import_module("distributed").Client(n_workers=2, **cluster) as client:
            features["Dask, 10 files on 2 workers"] = partial(_on_cluster, client, 10)
            measure(report, features)
