"""Replacing a file, and locking one."""

import os
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from systems import WINDOWS, windows_lacks

from htkrimp.util.files import atomic_write, locked, written_together

as_root = pytest.mark.skipif(
    WINDOWS or os.geteuid() != 0, reason="only a Unix root can give a file away"
)


def write(path, data=b"new"):
    with atomic_write(path) as file:
        file.write(data)


def writing_elsewhere(path):
    """A process that is in the middle of a write, until its input ends."""
    code = (
        "import sys; from htkrimp.util.files import atomic_write\n"
        "with atomic_write(sys.argv[1]) as file: file.write(b'late'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen(
        [sys.executable, "-c", code, path], cwd=Path(__file__).parents[2], **pipes
    )
    process.stdout.readline()
    return process


def test_a_killed_writer_leaves_the_old_file_and_hinders_no_other(tmp_path):
    write(path := tmp_path / "state", b"old")
    with writing_elsewhere(path) as slow:
        with writing_elsewhere(path) as killed:
            killed.kill()
        assert path.read_bytes() == b"old"
        write(path)
        assert path.read_bytes() == b"new"
        slow.communicate(b"\n")
    assert path.read_bytes() == b"late"


@as_root
def test_a_replaced_file_keeps_its_owner_group_and_mode(tmp_path):
    write(path := tmp_path / "state")
    os.chown(path, 1234, 5678)
    os.chmod(path, 0o640)
    os.utime(path, (0, 0))
    write(path, b"")
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234, 5678, 0o640)
    assert status.st_mtime > 0


@as_root
def test_a_group_that_cannot_be_kept_passes_on_no_rights(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    write(path := tmp_path / "state")
    os.chown(path, -1, 5678)
    os.chmod(path, 0o664)
    monkeypatch.setattr(os, "fchown", refuse)
    write(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o644


@windows_lacks("fsync for folders")
def test_the_folder_is_synced_once_the_file_is_in_it(tmp_path, monkeypatch):
    path, synced = tmp_path / "state", []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file), path.exists())))
    write(path)
    assert [(status.st_ino, there) for status, there in synced] == [
        (path.stat().st_ino, False),
        (tmp_path.stat().st_ino, True),
    ]


def test_files_that_are_written_together_wait_for_the_last(tmp_path):
    write(first := tmp_path / "first", b"old")
    with pytest.raises(FileNotFoundError, match="missing"), written_together():
        write(first)
        write(tmp_path / "missing" / "second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    with written_together():
        write(first)
        write(tmp_path / "second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new", b"new"]


def test_a_lock_is_held_by_one_at_a_time_under_any_name(tmp_path):
    def add_one(name):
        for _ in range(20):
            with locked(str(tmp_path / name), lambda: waits.append(name)):
                count = int(path.read_text())
                time.sleep(0.0005)
                path.write_text(str(count + 1))

    path, waits = tmp_path / "count", []
    path.write_text("0")
    alias = "COUNT" if WINDOWS else "link"
    if not WINDOWS:
        (tmp_path / alias).symlink_to(path)
    threads = [threading.Thread(target=add_one, args=[name]) for name in ("count", alias) * 2]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert waits and path.read_text() == "80"
    assert set(os.listdir(tmp_path)) - {alias} == {"count"}
