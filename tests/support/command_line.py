"""Runs the command line, in this process or in one of its own."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from systems import ModuleProcess

import htkrimp
from htkrimp.cli import main

SHOP = Path(__file__).parents[2] / "examples" / "shop.txt"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Word(str):
    """One word, which `run` does not split at its spaces."""


def run(*words):
    """A str is split at spaces; anything else is one word."""
    split = [part for word in words for part in (word.split() if type(word) is str else [word])]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = main(list(map(str, split)))
    return Outcome(status, out.getvalue(), err.getvalue())


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def records(*words):
    status, out, err = run(*words, "--output-format jsonl")
    assert status == 0, err
    return list(map(json.loads, out.splitlines()))


def itemsets(*words):
    return [(tuple(row["items"]), row["support"], row["regularity"]) for row in records(*words)]


def start(*words, **options):
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return ModuleProcess(
        [sys.executable, "-m", "htkrimp", *map(str, words)],
        env=os.environ | {"PYTHONPATH": str(Path(htkrimp.__file__).parents[1])},
        **streams | options,
    )
