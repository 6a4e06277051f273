"""What the tests do differently on Windows."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time

import pytest

WINDOWS = sys.platform == "win32"
STAR = "" if WINDOWS else "*"  # in a file's name
KILL = signal.SIGTERM if WINDOWS else signal.SIGKILL  # No handler hears it.


def windows_lacks(thing):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {thing}")


needs_dev_full = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")


def missing(name):
    """Returns the system's words for why there is no such file."""
    with pytest.raises(OSError) as error:
        os.stat(name)
    return error.value.strerror


def split_command(line):
    """Splits a command line as this system does."""
    if not WINDOWS:
        return shlex.split(line)
    import ctypes

    split, count = ctypes.windll.shell32.CommandLineToArgvW, ctypes.c_int()
    split.restype = ctypes.POINTER(ctypes.c_wchar_p)
    return split(f"program {line}", ctypes.byref(count))[1 : count.value]


def roomy_pipe():
    """Returns the descriptors of a pipe that holds 64 KiB, as Linux's do."""
    if not WINDOWS:
        return os.pipe()
    import _winapi
    import msvcrt

    return [msvcrt.open_osfhandle(end, 0) for end in _winapi.CreatePipe(None, 2**16)]


class SignalledByFile(subprocess.Popen):
    """Windows sends no signal to one process, so this one raises those that a file names."""

    RELAY = """if True:
        import os, runpy, signal, sys, threading, time
        def relay(path):
            while not os.path.exists(path):
                time.sleep(0.01)
            signal.raise_signal(int(os.listdir(path)[0]))
            os.rename(path, path + "-raised")
        threading.Thread(target=relay, args=[sys.argv.pop(1)], daemon=True).start()
        runpy.run_module(sys.argv.pop(1), run_name="__main__")
    """

    def __init__(self, command, preexec_fn=None, **options):
        python, _, *module_and_words = command
        self._folder = tempfile.TemporaryDirectory()
        self._path = os.path.join(self._folder.name, "signal")
        super().__init__([python, "-c", self.RELAY, self._path, *module_and_words], **options)

    def send_signal(self, number):
        os.makedirs(os.path.join(f"{self._path}-new", str(int(number))))
        os.rename(f"{self._path}-new", self._path)
        while os.path.exists(self._path) and self.poll() is None:
            time.sleep(0.01)


# It starts `python -m MODULE ...`.
ModuleProcess = SignalledByFile if WINDOWS else subprocess.Popen
