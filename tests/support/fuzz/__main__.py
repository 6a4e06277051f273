"""python -m fuzz TARGET FOLDER [libFuzzer's flags]. `.ci/run fuzz` builds the core for it."""

import os
import sys
from importlib import import_module
from pathlib import Path

import atheris

name, folder, *flags = sys.argv[1:]
with atheris.instrument_imports(include=["htkrimp"]):
    target = import_module(f"fuzz.{name}")
    seeds = list(target.seeds())
    for seed in seeds:  # so that what is imported late is instrumented too
        target.check(seed)

Path(folder).mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds):
    Path(folder, f"seed-{number}").write_bytes(seed)
os.urandom = bytes  # a fixed hash seed, so that an input always takes the same path
atheris.Setup([sys.argv[0], folder, *flags], target.check)
atheris.Fuzz()
