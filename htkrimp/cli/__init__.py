"""`parser` reads the command line, `commands` runs it, and here failures become a status."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from ..model.errors import InputError, OptionError, spelling
from ..util.system import matching_files
from .commands import COMMANDS
from .messages import AS_FLAGS, UsageError, describe, tell
from .outputs import configure_streams
from .parser import parse

FAILED, BAD_USAGE, INTERRUPTED = 1, 2, 130


def _run(words: Sequence[str]) -> int:
    running = False
    try:
        configure_streams()
        arguments = parse(words)
        arguments.files = [path for word in arguments.files for path in matching_files(word)]
        job = COMMANDS[arguments.command].job(arguments)
        running = True
        return int(job.run())
    except Exception as error:
        if sys.flags.dev_mode:  # `python -X dev -m htkrimp` shows the traceback.
            raise
        tell(*f"htkrimp: error: {describe(error)}".split("\n"))
        refused = not running and isinstance(error, ValueError | TypeError)
        misused = refused or isinstance(error, UsageError | OptionError)
        return BAD_USAGE if misused and not isinstance(error, InputError) else FAILED


def _flush_or_drop_output() -> None:
    """Python flushes again at exit, and would complain there of a closed pipe or a full disk."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main(words: Sequence[str] | None = None) -> int:
    """Runs a command, by default the one in `sys.argv`, and returns its exit status."""
    if words is None:  # Then the process is ours alone.
        words = sys.argv[1:]
        gc.freeze()  # Otherwise the collector goes through all imports several times at exit.
    try:
        with spelling(AS_FLAGS):
            return _run(words)
    except KeyboardInterrupt:
        tell("htkrimp: interrupted")
        return INTERRUPTED
    except SystemExit as stop:  # The parser raises this after --help or --version.
        return int(stop.code or 0)
    finally:
        _flush_or_drop_output()
