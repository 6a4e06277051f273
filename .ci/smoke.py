"""Runs the main job on whichever htkrimp is installed, from Python and from the command line."""

import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import htkrimp

ROWS = ["milk bread", "milk jam", "milk bread", "milk", "milk bread jam"]
EXPECTED = [(["milk"], 5, 1), (["bread"], 3, 2), (["bread", "milk"], 3, 2)]

assert Path(htkrimp.__file__).is_relative_to(sys.prefix), "this is not the installed copy"
assert files("htkrimp").joinpath("py.typed").is_file()

result = htkrimp.mine(map(str.split, ROWS), k=10, max_gap=2)
assert [(list(found.items), found.support, found.regularity) for found in result] == EXPECTED

program = Path(sys.executable).with_name("htkrimp")
command = [program, "mine", "-", "--max-gap", "2", "--output-format", "jsonl"]
lines = subprocess.check_output(command, input="\n".join(ROWS), text=True).splitlines()
records = map(json.loads, lines)
assert [(found["items"], found["support"], found["regularity"]) for found in records] == EXPECTED
