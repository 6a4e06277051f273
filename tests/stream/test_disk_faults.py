"""A full disk, an I/O error or SIGKILL: a clear error, nothing lost, and the earlier file whole."""

import errno
import os
import random
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

import pytest
from streams import SHORT_PARTITIONS, as_text, baskets, fed, view, viewer
from systems import needs_dev_full, windows_lacks

from htkrimp import Miner

pick = random.Random(0)
WIDE_ROWS = [pick.sample(range(2500), 40) for _ in range(1000)] * 16
ROWS = baskets(400)


@contextmanager
def files_limited_to(size):
    """The kernel then cuts writes short and fails them, as it does on a full disk."""
    resource = pytest.importorskip("resource", reason="Windows has no limit on a file's size")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def spill_file_replaced(miner, device):
    descriptor = miner._guard._stream.store._spill_file.fileno()
    real = os.dup(descriptor)
    with open(device, "r+b") as file:
        os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(real, descriptor)
        os.close(real)


@pytest.fixture
def spilled():
    with fed(WIDE_ROWS[:10_000], memory_limit="2MB") as miner:
        assert miner.top(1).stats.spilled_bytes
        yield miner


@pytest.mark.parametrize("room", [0, 1000, 300_000])
def test_a_spill_that_is_cut_short_loses_nothing(room, tmp_path):
    expected = viewer(WIDE_ROWS)
    with Miner(memory_limit="2MB", spill_dir=tmp_path) as miner:
        with pytest.raises(OSError, match="spill_dir") as error, files_limited_to(room):
            miner.update(iter(WIDE_ROWS))
        assert error.value.errno == errno.EFBIG
        assert view(miner) == expected(miner.transactions)
        miner.update(WIDE_ROWS[miner.transactions :])
        assert view(miner) == expected(len(WIDE_ROWS))


@needs_dev_full
def test_a_full_disk_is_named_and_a_failed_add_adds_nothing(spilled):
    with pytest.raises(OSError, match="No space left"), spill_file_replaced(spilled, "/dev/full"):
        for added in range(10_000, len(WIDE_ROWS)):
            spilled.add(WIDE_ROWS[added])
    assert view(spilled) == viewer(WIDE_ROWS)(added)


@pytest.mark.parametrize(
    "call",
    [view, lambda miner: miner.explain([1]), lambda miner: miner.save("miner.htk")],
    ids=["top", "explain", "save"],
)
def test_a_spill_file_that_cannot_be_read_gives_no_answer(spilled, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = view(spilled)
    with pytest.raises(OSError, match="spill") as error, spill_file_replaced(spilled, os.devnull):
        call(spilled)
    assert error.value.errno == errno.EIO
    assert view(spilled) == before
    assert not list(tmp_path.iterdir())


@pytest.fixture
def saved(tmp_path):
    """A miner that has gone on since it was saved, and its file."""
    miner = fed(ROWS[:10], algorithm=SHORT_PARTITIONS)
    miner.save(path := tmp_path / "miner.htk")
    miner.update(ROWS[10:])
    return miner, path


def test_a_save_that_is_cut_short_leaves_the_earlier_file(saved):
    miner, path = saved
    earlier = path.read_bytes()
    for room in count(0, 1500):
        try:
            with files_limited_to(room):
                miner.save(path)
            break
        except OSError as error:
            assert (error.errno, error.filename) == (errno.EFBIG, str(path))
            assert [file.read_bytes() for file in path.parent.iterdir()] == [earlier]
    assert room and view(Miner.load(path)) == view(miner)


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_an_io_error_at_the_end_of_a_save_leaves_the_earlier_file(saved, monkeypatch, call):
    def fail(*arguments):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    miner, path = saved
    earlier = path.read_bytes()
    monkeypatch.setattr(os, call, fail)
    with pytest.raises(OSError, match=r"miner\.htk"):
        miner.save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [earlier]


@pytest.mark.filterwarnings("ignore:.*fork")
@windows_lacks("fork")
def test_sigkill_during_a_save_leaves_one_whole_file_or_the_other(saved):
    def kill_after_a_call_on_a_file(frame, event, function):
        nonlocal left
        on_a_file = event == "c_return" and (
            function.__module__ in ("posix", "io", "_io") or "Buffered" in function.__qualname__
        )
        if on_a_file and (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)

    miner, path = saved
    expected, found = viewer(ROWS), []
    for left in count(1):  # noqa: B007
        if not (child := os.fork()):
            try:
                sys.setprofile(kill_after_a_call_on_a_file)
                miner.save(path)
            finally:
                os._exit(0)
        if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
            break
        found.append(view(Miner.load(path)))
    assert all(one in (expected(10), expected(400)) for one in found)
    assert (found[0], found[-1]) == (expected(10), expected(400))


@pytest.mark.parametrize("flag", ["-o", "--state"])
def test_the_command_line_on_a_full_disk(tmp_path, monkeypatch, flag):
    monkeypatch.delenv("COVERAGE_PROCESS_CONFIG", raising=False)  # it could not write its file
    (tmp_path / "rows.dat").write_text(as_text(ROWS))
    (tmp_path / "first.dat").write_text("a b\n")
    target = tmp_path / "out.csv"
    command = [sys.executable, "-B", "-m", "htkrimp", "mine", "-k", "500", flag, target]
    subprocess.run([*command, tmp_path / "first.dat"], check=True, capture_output=True)
    earlier = target.read_bytes()
    with files_limited_to(2000):
        run = subprocess.run([*command, tmp_path / "rows.dat"], capture_output=True, text=True)
    assert run.returncode == 1
    assert "out.csv" in run.stderr and os.strerror(errno.EFBIG) in run.stderr
    assert "Traceback" not in run.stderr
    assert target.read_bytes() == earlier and len(list(tmp_path.iterdir())) == 3
