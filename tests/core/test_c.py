"""Builds and runs the programs in tests/c, and the C example.

CC and CFLAGS choose the compiler and its flags, and EMULATOR what runs a foreign program.
"""

import os
import shlex
import subprocess
from pathlib import Path

import oracle
import pytest
from systems import windows_lacks

pytestmark = windows_lacks("cc")
ROOT = Path(__file__).parents[2]
COMPILE = [
    *shlex.split(os.environ.get("CC", "cc")),
    *("-std=c99", "-pedantic", "-Wall", "-Wextra", "-O1", f"-I{ROOT / 'csrc'}"),
    *shlex.split(os.environ.get("CFLAGS", "")),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    core = [path for path in ROOT.glob("csrc/*/*.c") if path.parent.name != "python"]
    subprocess.run([*COMPILE, "-c", *core], cwd=folder, check=True)

    def build_and_run(source):
        program = folder / source.stem
        subprocess.run([*COMPILE, source, *folder.glob("*.o"), "-o", program], check=True)
        emulator = shlex.split(os.environ.get("EMULATOR", ""))
        return subprocess.run([*emulator, program], capture_output=True, text=True)

    return build_and_run


@pytest.mark.parametrize("source", sorted(ROOT.glob("tests/c/*.c")), ids=lambda path: path.stem)
def test_structure_agrees_with_a_plain_one(run, source):
    outcome = run(source)
    assert (outcome.returncode, outcome.stderr) == (0, "")


def test_the_example_gives_the_answer_of_brute_force(run):
    baskets = (
        "milk umbrella, bread milk umbrella, jam milk umbrella, bread milk umbrella,"
        " bread, jam milk, bread milk, milk"
    )
    expected = [
        f"{' '.join(items)} (support {support}, regularity {regularity})"
        for items, support, regularity in oracle.top([*map(str.split, baskets.split(","))], 5, 3)
    ]
    outcome = run(ROOT / "examples/from_c.c")
    assert (outcome.returncode, outcome.stdout.splitlines()) == (0, expected)
