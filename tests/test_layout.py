"""The rules that keep the package easy to follow and quick to start."""

import ast
import re
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import htkrimp

ROOT = Path(__file__).parents[1]
SITE = Path(htkrimp.__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(SITE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SITE.glob("htkrimp/**/*.py")
}
# A part imports only from those in the lines above its own.
LAYERS = [
    "util",
    "model",
    "core",
    "sources output",
    "stream",
    "search watch",
    "miner monitor calls released",
    "plot dask",
    "cli",
    "__main__",
]
SLOW_TO_IMPORT = {
    *("numpy", "pandas", "polars", "pyarrow", "duckdb", "matplotlib", "dask", "distributed"),
    *("tqdm", "cffi", "importlib.metadata", "dataclasses", "inspect", "logging"),
    *("concurrent.futures", "ctypes", "tomllib"),
}


@cache
def syntax(path):
    return ast.parse(path.read_bytes())


def imports(module):
    """(module, name) for each thing that it imports when it runs, also inside functions."""
    path = MODULES[module]
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    nodes = [syntax(path)]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                inner = f"{source}.{alias.name}"
                yield (inner, None) if inner in MODULES else (source, alias.name)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            nodes.extend(ast.iter_child_nodes(node))


def users_of(package):
    return {
        module
        for module in MODULES
        for source, _ in imports(module)
        if f"{source}.".startswith(f"{package}.") and not f"{module}.".startswith(f"{package}.")
    }


def test_imports_form_no_cycle():
    graph = {module: {source for source, _ in imports(module)} for module in MODULES}
    order = list(TopologicalSorter(graph).static_order())
    layers = ["htkrimp.model.parameters", "htkrimp.core.binding", "htkrimp.miner", "htkrimp"]
    assert [module for module in order if module in layers] == layers


@pytest.mark.parametrize(
    "unit",
    [lambda path: path.parent.name, lambda path: f"{path.parent.name}/{path.stem}"],
    ids=["folders", "modules"],
)
def test_includes_form_no_cycle(unit):
    """A module of the core is a .c file with its header."""
    graph = {}
    for path in ROOT.glob("csrc/*/*.[ch]"):
        included = map(Path, re.findall(r'#include "(.*/.*)"', path.read_text("utf-8")))
        graph.setdefault(unit(path), set()).update(set(map(unit, included)) - {unit(path)})
    assert any(graph.values())
    TopologicalSorter(graph).prepare()


def part_of(module):
    return module.split(".")[1]


def test_imports_go_in_one_direction():
    level = {part: height for height, parts in enumerate(LAYERS) for part in parts.split()}
    inner = [module for module in MODULES if module != "htkrimp"]
    wrong = {
        (module, source)
        for module in inner
        for source, _ in imports(module)
        if source in inner
        and part_of(source) != part_of(module)
        and level[part_of(source)] >= level[part_of(module)]
    }
    assert not wrong


def test_the_binding_knows_no_rows():
    assert "core" not in map(part_of, users_of("htkrimp.model.rows") - {"htkrimp"})


def test_few_modules_are_at_the_top():
    assert len(list(SITE.glob("htkrimp/*.py"))) <= 8


def test_nothing_builds_on_the_command_line():
    assert users_of("htkrimp.cli") == {"htkrimp.__main__"}


def test_only_the_core_package_touches_the_extension():
    touching = users_of("cffi") | users_of("htkrimp._native")
    touching |= {
        module for module in MODULES for _, name in imports(module) if name in ("ffi", "lib")
    }
    assert {module.rpartition(".")[0] for module in touching} == {"htkrimp.core"}


@pytest.mark.parametrize(
    "job",
    ["htkrimp.mine([[1, 2], [1]])", "htkrimp.cli.main(['mine', 'examples/shop.txt'])"],
    ids=["python", "command line"],
)
def test_a_small_job_imports_nothing_slow(job):
    code = (
        "import sys; before = set(sys.modules); import htkrimp, htkrimp.cli\n"
        f"try: {job}\n"
        "finally: print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "htkrimp._native" in loaded
    assert not SLOW_TO_IMPORT.intersection(loaded)
