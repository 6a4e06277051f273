"""Delivers results. A place that cannot take them is refused before any input is read."""

import errno
import io
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TextIO

from ..output.exports import choose_format
from ..util.files import atomic_write
from ..util.system import CLOSED_PIPE
from .messages import UsageError

LONGEST_EVENT = 1 << 22  # An event takes fewer bytes than this, as a label has a limit.


def _same_file(one: str, other: str) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.isfile(one) and os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def _check_writable(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if os.path.exists(path) and not os.path.isfile(path):
        return
    if not os.path.isdir(folder):
        raise OSError(errno.ENOENT, "its folder does not exist", path)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise OSError(errno.EACCES, "its folder cannot be written to", path)


def _check_named_once(paths: list[str]) -> None:
    """A file is named twice when two of the shell's patterns match it."""
    names: dict[tuple[int, int], str] = {}
    for path in filter(os.path.isfile, paths):
        status = os.stat(path)
        if first := names.get(file := (status.st_dev, status.st_ino)):
            alias = "" if first == path else f", once as {first}"
            raise UsageError(f"{path} is named twice{alias}: add --again to count it twice")
        names[file] = path


def check_targets(arguments: Namespace) -> None:
    """Refuses files that clash or cannot be written, and settles the output and its format."""
    if arguments.output in ("-", "/dev/stdout"):
        arguments.output = None
    arguments.output_format = chosen = choose_format(arguments.output_format, arguments.output)
    writes_events = arguments.command == "watch" and arguments.files
    if (arguments.command == "explain" or writes_events) and chosen not in ("table", "jsonl"):
        raise UsageError(f"{arguments.command} writes table or jsonl, not {chosen}")
    if not (arguments.state or arguments.again):  # A state skips what it has had.
        _check_named_once(arguments.files)
    taken = [("the input", path) for path in arguments.files if path != "-"]
    for name in ("names", "config"):
        if path := getattr(arguments, name, None):
            taken.append((f"the file of --{name}", path))
    targets = {"--state": arguments.state, "-o": arguments.output, "--plot": arguments.plot}
    for flag, path in [*targets.items(), ("--metrics", arguments.metrics)]:
        if path is None:
            continue
        if not path:
            raise UsageError(f"{flag} needs a file name, not an empty one")
        for use, other in taken:
            if _same_file(path, other):
                raise UsageError(f"{flag} {path} would overwrite {use}")
        if flag != "--state" or arguments.files:
            _check_writable(path)
        taken.append((f"the file of {flag}", path))


def configure_streams() -> None:
    """Files and pipes get the same bytes on every system: UTF-8, with line ends as written."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="")


def _half_line_size(path: str) -> int:
    """Returns the number of bytes after a file's last line end."""
    with open(path, "rb") as file:
        file.seek(max(os.path.getsize(path) - LONGEST_EVENT, 0))
        return len(file.read().rpartition(b"\n")[2])


def _append(write: Callable[[TextIO], object], path: str) -> None:
    """A line that was there is ended, and one of ours that a full disk cut short is taken back."""
    size = os.path.getsize(path) if os.path.exists(path) else 0
    try:
        with open(path, "a", encoding="utf-8", newline="") as file:
            if size and _half_line_size(path):
                file.write("\n")
            write(file)
    except OSError:
        if os.path.isfile(path) and os.path.getsize(path) > size:
            os.truncate(path, os.path.getsize(path) - _half_line_size(path))
        raise


def deliver(write: Callable[[TextIO], object], path: str | None, append: bool = False) -> bool:
    """Writes to a file or standard output. Returns False if the reader left, as `head` does."""
    try:
        if path is not None and append:
            _append(write, path)
        elif path is not None:
            with atomic_write(path) as binary:
                text = io.TextIOWrapper(binary, "utf-8", newline="")
                write(text)
                text.detach()
        elif sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed")
        else:
            write(sys.stdout)
            sys.stdout.flush()
    except OSError as error:
        if isinstance(error, BrokenPipeError) or (path is None and error.errno == CLOSED_PIPE):
            return False
        error.filename = path or "standard output"
        raise
    return True
