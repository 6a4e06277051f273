"""Runs the examples in the README, the manual and the docstrings.

A page's blocks run top to bottom in one namespace, in an empty folder with a copy of examples/:
`python` blocks as code, `>>>` blocks as doctests, and `console` blocks in a shell, where each `$`
command must print what follows it. `...` stands for any text. `sh` blocks are not run.
"""

import doctest
import importlib
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from systems import WINDOWS

import htkrimp

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(htkrimp.__path__, "htkrimp.")]
EXTRAS = (
    "dask",
    "distributed",
    "duckdb",
    "matplotlib",
    "mlxtend",
    "numpy",
    "pandas",
    "polars",
    "pyarrow",
)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for block in re.finditer(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S):
        yield block[1], block[2], text.count("\n", 0, block.start(2))


def skip_if_about_a_missing_extra(message):
    for name in EXTRAS:
        if name in message.lower() and importlib.util.find_spec(name) is None:
            pytest.skip(f"needs {name}")


def run_doctest(code, names, page, line):
    test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line)
    report = []
    if doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)[0]:
        skip_if_about_a_missing_extra("".join(re.findall(r"\w+Error: .*", "".join(report))))
        pytest.fail("".join(report), pytrace=False)
    names.update(test.globs)


def in_a_shell(command):
    if not WINDOWS:
        setup = 'python() { "$PYTHON" "$@"; }; htkrimp() { python -m htkrimp "$@"; }\n'
        return ["bash", "-o", "pipefail", "-c", setup + command]
    if not command.startswith(("htkrimp ", "cat ")) or "'" in command:
        pytest.skip("Windows has no bash, which the rest of this page needs")
    if command.startswith("cat "):
        return ["cmd", "/c", "type", Path(command.split()[1])]
    return 'cmd /s /c ""%PYTHON%" -m {}"'.format(command.replace("\\\n", "").strip())


def run_console(code):
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", code, re.M):
        printed = subprocess.run(
            in_a_shell(command),
            env=os.environ | {"PYTHON": sys.executable},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        if printed.returncode:
            skip_if_about_a_missing_extra(printed.stdout)
        assert bool(printed.returncode) == ("error:" in shown), command + printed.stdout
        expected = re.sub(r"\d+\.\d+ s\b", "... s", shown)
        matches = doctest.OutputChecker().check_output(expected, printed.stdout, FLAGS)
        assert matches, f"$ {command}printed\n{printed.stdout}and not\n{shown}"


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(htkrimp.__file__).parents[1]), prepend=os.pathsep)


def has_examples(page):
    return any(kind in ("python", "pycon", "console") for kind, _, _ in blocks(page))


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_page(page, empty_folder):
    names = {"__name__": "__main__"}
    for kind, code, line in blocks(page):
        if code.startswith(">>>"):
            run_doctest(code, names, page, line)
        elif kind == "console":
            run_console(code)
        elif kind == "python":
            try:
                exec(compile("\n" * line + code, str(page), "exec"), names)
            except ImportError as error:
                skip_if_about_a_missing_extra(str(error))
                raise


def modules_with_examples():
    for name in MODULES:
        path = Path(htkrimp.__file__).parents[1].joinpath(*name.split("."))
        source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if source.exists() and ">>> " in source.read_text(encoding="utf-8"):
            yield name


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_docstrings(name, empty_folder):
    failed, attempted = doctest.testmod(pytest.importorskip(name), optionflags=FLAGS)
    assert attempted and not failed


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in readme] == []
