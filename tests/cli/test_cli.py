import inspect
import os
import pty
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from command_line import SHOP, Word, itemsets, records, run, start

import htkrimp
from htkrimp.cli.commands import COMMANDS
from htkrimp.cli.messages import AS_FLAGS, flag_for
from htkrimp.cli.parser import command_parser, parse
from htkrimp.model.errors import advice, spelling


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_every_expected_answer_is_matched(shared):
    answers = sorted((shared / "expected" / "fimi").glob("*.tsv"))
    assert answers
    for answer in answers:
        name, gap = re.fullmatch(r"(.*)\.gap(\d+)\.tsv", answer.name).groups()
        found = itemsets(
            "mine", shared / "data" / "fimi" / f"{name}.dat", "-k 10000 --max-gap", gap
        )
        lines = [[str(support), str(gap), *items] for items, support, gap in found]
        assert lines == [line.split() for line in answer.read_text().splitlines()], name


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--max-gap none -k 30", {"k": 30}),
        ("--max-gap 20% --k 7", {"k": 7, "max_gap": "20%"}),
        ("--min-support 3", {"k": None, "min_support": 3}),
        ("--min-support 10% -k all", {"k": None, "min_support": "10%"}),
        ("--min-support 3 -k 2", {"k": 2, "min_support": 3}),
        ("--min-length 2 --max-length 2", {"min_length": 2, "max_length": 2}),
        ("--include milk --include bread", {"include": ["milk", "bread"]}),
        ("--exclude milk --exclude pumpkin", {"exclude": ["milk", "pumpkin"]}),
        ("--closed", {"closed": True}),
        ("-k 3 -k 3", {"k": 3}),
        ("-k 2 --ties", {"k": 2, "ties": True}),
        ("--window 12 --max-gap 4", {"window": 12, "max_gap": 4}),
        ("--max-gap 12 --query-gap 4", {"max_gap": 4}),
        ("--algorithm mtkpp --threads 2 --memory-limit 8MB --spill-dir .", {}),
    ],
)
def test_flags_mean_what_the_keywords_do(flags, keywords):
    assert itemsets("mine", SHOP, flags) == list(htkrimp.mine(SHOP, **keywords))


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "watch"])
def test_every_keyword_has_a_documented_flag(command):
    method = getattr(htkrimp.Miner, {"mine": "top"}.get(command, command))
    functions = htkrimp.Miner, method, htkrimp.read
    keywords = {
        name
        for function in functions
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.default is not parameter.empty
    }
    flags = set(command_parser(command).flags)
    assert {flag_for(keyword) for keyword in keywords} <= flags
    manual = "".join(page.read_text("utf-8") for page in (SHOP.parents[1] / "docs").glob("*.md"))
    in_code = " ".join(re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", manual, flags=re.S)))
    named = {word.lstrip("-").replace("-", "_") for word in re.findall(r"[\w-]+", in_code)}
    assert {flag.lstrip("-").replace("-", "_").removeprefix("no_") for flag in flags} <= named


def test_files_may_stand_on_either_side_of_a_flag():
    first, second = write("first", "a b\n"), write("second", "a c\n")
    assert itemsets("mine", first, "-k 2", second) == [(("a",), 2, 1), (("b",), 1, 1)]
    assert "from 2 transactions" in run("mine", first, "-k 2 --", write("-k", "a\n")).err


def test_times_reach_the_miner():
    log = write("log", "10\ta\n12\ta\tb\n31\ta\n")
    command = "mine", log, "--format pami -k 1"
    assert itemsets(*command) == [(("a",), 3, 19)]
    assert itemsets(*command, "--start -20") == [(("a",), 3, 30)]
    assert itemsets(*command, "--end 71") == [(("a",), 3, 40)]
    assert itemsets(*command, "--every 10") == [(("a",), 2, 20)]


def test_a_typed_number_finds_a_label_that_is_one():
    with htkrimp.Miner() as miner:
        miner.update([[7, 8], [7, 9], [8]])
        miner.save("state")
    assert itemsets("mine --state state --include 9") == [((9,), 1, 2), ((7, 9), 1, 2)]
    assert itemsets("mine --state state --exclude 7 --exclude 9") == [((8,), 2, 2)]
    assert records("explain --state state --items 7 8")[0]["support"] == 1


# ---- Conditions and --config ----


@pytest.fixture
def sales():
    pytest.importorskip("duckdb")
    rows = ["Id,Code,Count,Land", "1,a,1,UK", "2,b,1,FR", "3,c,-1,FR", "4,d,2,DE", "5,e,-1,DE"]
    return write("sales.csv", "\n".join(rows))


def codes(*words):
    return "".join(items[0] for items, _, _ in itemsets("mine", *words))


def test_repeated_conditions_must_all_hold(sales):
    either, positive = "Land = 'FR' OR Land = 'DE'", "Count > 0"
    flags = "--transaction Id --item Code --where", Word(either), "--where", Word(positive)
    assert codes(sales, *flags) == "bd"
    source = htkrimp.read(sales, transaction="Id", item="Code", where=[positive, either])
    assert [row.items for row in htkrimp.mine(source)] == [("b",), ("d",)]


def test_the_command_line_overrules_a_config_but_conditions_add_up(sales):
    text = 'transaction = 1\nitem = "Code"\nwhere = "Count > 0"\nexclude = ["a", "b"]\nk = 2'
    config = "--config", write("shop.toml", "\ufeff" + text)
    assert codes(sales, *config) == "d"
    assert codes(sales, *config, "--exclude d") == "ab"
    assert codes(sales, *config, "--exclude z -k 3") == "abd"
    assert codes(sales, *config, "--exclude z --where Land<>'UK'") == "bd"
    assert codes(sales, *config, "--item Land") == "DEFR"


def test_a_config_holds_switches_shares_and_dates():
    write("it.toml", "closed = true\nmax-gap = 0.2\nmin_length = 2\nheader = false")
    asked = {"max_gap": 0.2, "min_length": 2}
    assert itemsets("mine", SHOP, "--config it.toml") == htkrimp.mine(SHOP, closed=True, **asked)
    write("it.toml", "closed = true\nk = 'all'\nmin-support = 9")
    assert itemsets("mine", SHOP, "--config it.toml --no-closed") == list(
        htkrimp.mine(SHOP, None, min_support=9)
    )
    write("it.toml", "format = 'pami'\nend = 2024-01-02T00:01:00")
    log = write("log", "2024-01-02T00:00:00\ta\n")
    assert itemsets("mine", log, "--config it.toml") == [(("a",), 1, 60)]


def test_one_config_serves_every_command():
    write("it.toml", "k = 1\nmin-lift = 2")
    status, out, err = run("mine", SHOP, "--config it.toml")
    assert (status, len(out.splitlines())) == (0, 2)
    assert "warning: mine does not take --min-lift, which it.toml gives\n" in err
    assert "warning" not in run("rules", SHOP, "--config it.toml").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wher = 1", "it.toml: there is no flag 'wher': did you mean where?"),
        ("item = Code", "it.toml: Invalid value (at line 1"),
        ("closed = 'no'", "it.toml: closed must be true or false"),
        ("item = true", "it.toml: item takes text or a number"),
        ("k = [1, 2]", "it.toml: -k takes one value"),
        ("max_gap = 1\nmax-gap = 2", "it.toml: max-gap is given twice"),
        ("config = 'it.toml'", "there is no flag 'config'"),
        ("output = 'it.toml'", "would overwrite the file of --config"),
    ],
)
def test_a_bad_config_is_named(text, message):
    status, _, err = run("mine", SHOP, "--config", write("it.toml", text))
    assert status == 2 and message in err


# ---- Summary, statistics and help ----


def test_the_summary_is_one_line_and_each_warning_has_its_own():
    assert len(run("mine", SHOP).err.splitlines()) == 1
    data = write("data", "a b\n\nA a\n" * 5)
    status, out, err = run("mine", data, "-k 3 --max-gap 50% --exclude z")
    summary, blank, twins, unmatched = err.splitlines()
    assert (status, len(out.splitlines())) == (0, 4)
    assert summary.startswith("3 itemsets from 10 transactions, max gap 5, in ")
    assert blank == "warning: 5 blank lines skipped"
    assert twins.startswith("warning: ") and twins.endswith("(--fold merges them)")
    assert unmatched == "warning: No tracked item matches 'z'."
    assert run("mine", data, "-q").err == ""


def suggested(*words):
    """The words of the one command that a short result offers, after the program's name."""
    (command,) = re.findall(r"^Try: htkrimp (.*)", run(*words).err, re.M)
    return [Word(word) for word in shlex.split(command)]


@pytest.mark.parametrize(
    "gap", ["--max-gap 2", "--max-gap=2", "--max-gap 3 --query-gap 2", "--config gap.toml"]
)
def test_a_short_answer_offers_a_command_that_fills_it(gap):
    write("gap.toml", "max-gap = 2")
    shop = Word(write("-Ann's shop", SHOP.read_text()))
    command = suggested("mine -k 6", gap, "--output-format csv --", shop)
    assert len(run(*command).out.splitlines()) == 1 + 6


def test_no_command_is_offered_where_none_would_help():
    err = run("mine", SHOP, "--min-length 9 --closed").err
    assert err.splitlines()[1:] == ["No itemset meets --min-length and --closed."]
    err = run("mine", SHOP, "--max-gap 2 --state state").err
    assert "start a new one" in err and "Try:" not in err


@pytest.mark.parametrize(("gap", "k"), [("1d", 10), ("7d", 100)])
def test_the_christmas_closure_is_explained(shared, gap, k):
    pytest.importorskip("duckdb")
    year = shared / "data" / "wild" / "online_retail_year.parquet"
    words = "mine", year, "--transaction InvoiceNo --item StockCode --time InvoiceDate -k", k
    status, out, err = run(*words, "--max-gap", gap)
    assert (status, out) == (0, "")
    assert "from 2010-12-23 17:41:00 to 2011-01-04 10:00:00.\n" in err
    command = suggested(*words, "--max-gap", gap)
    assert "--skip-idle 1d" in " ".join(command) and "12d" not in err
    assert len(itemsets(*command)) == k


def test_stats():
    status, out, err = run("mine", SHOP, "--min-support 2 --algorithm kdci --stats -q")
    assert (status, out) == (0, run("mine", SHOP, "--min-support 2").out)
    for line in (r"algorithm +kdci", r"peak memory +[\d,]+ bytes", r"level 2 +\d+ candidates"):
        assert re.search(f"^{line}", err, re.M)


def test_version():
    assert run("--version") == (0, f"htkrimp {htkrimp.__version__}\n", "")


@pytest.mark.parametrize("command", ["", *COMMANDS])
@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_help_has_examples_that_parse(command, flag):
    status, out, _ = run(command, flag)
    examples = re.findall(r"^  htkrimp (\w+) (.*)", out.replace("\\\n", ""), re.M)
    assert status == 0 and examples and "%%" not in out
    for name, words in examples:
        parse([name, *shlex.split(words)])


@pytest.mark.parametrize("command", COMMANDS)
def test_short_help_fits_a_screen_and_full_help_has_every_flag(command):
    short, full = run(command, "-h").out, run(command, "--help").out
    assert len(short.splitlines()) <= 40 and max(map(len, short.splitlines())) <= 80
    assert "--config FILE" in short and "--where SQL" in short and "--encoding" not in short
    assert set(command_parser(command).flags) <= set(re.findall(r"-[\w-]+", full))


@pytest.mark.parametrize(
    "words", ["mine", "explain --items milk bread", "overdue --max-gap 2 --window 20"]
)
def test_plot(words):
    pytest.importorskip("matplotlib")
    assert run(words, "--plot top.svg", SHOP).status == 0
    assert re.search("itemsets? in [23]0 transactions", Path("top.svg").read_text(encoding="utf-8"))


# ---- explain and overdue ----


@pytest.mark.parametrize("more", ["", "--window 25"])
def test_explain_follows_items_that_mining_drops(more):
    (account,) = records("explain", SHOP, "--items pumpkin sweets --max-gap 2 --bins 5", more)
    with htkrimp.Miner(window=25 if more else None) as miner:
        miner.update(SHOP)
        full = miner.explain(["pumpkin", "sweets"], bins=5)
    assert (account["regular"], account["support"], account["untracked"]) == (False, 6, [])
    assert (account["regularity"], account["lift"]) == (full.regularity, full.lift)
    assert account["gaps"] == [gap._asdict() for gap in full.gaps]
    assert account["timeline"] == list(full.timeline)


def test_explain_holds_only_the_named_labels():
    data = write("data", "".join(f"a u{row}\n" for row in range(150_000)))
    assert run("mine", data, "--memory-limit 4MB").status == 1
    assert records("explain", data, "--items a u9 --memory-limit 4MB")[0]["first"] == 10


def test_explain_names_an_item_that_never_occurs():
    status, out, err = run("explain", SHOP, "--items milk Bread")
    assert status == 0 and "never occurs" in out
    assert "No transaction holds Bread.\nDid you mean bread?" in err and "holds milk" not in err


@pytest.mark.parametrize("more", ["", "--window 100"])
def test_overdue(more):
    data = write("data", "a b\n" * 10 + "a\n" * 5)
    late = {"items": ["b"], "support": 10, "regularity": 5, "last_seen": 10, "period": 1}
    assert records("overdue", data, "--max-gap 3", more) == [late]
    assert records("overdue", data, "--max-gap 5", more) == []
    assert records("overdue", data, more) == records("overdue", data, "--max-gap 4x") == [late]
    assert records("overdue", data, "--max-gap 5x", more) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "there are no transactions"), ("\n\n", "no transactions"), ("a\n", "no item could be")],
)
def test_a_log_in_which_nothing_could_be_overdue_is_not_healthy(text, cause):
    log = write("log", text)
    status, _, err = run("overdue", log, "--check -q")
    assert status == 1 and cause in err
    assert run("overdue", log).status == 0


def test_a_state_is_saved_while_it_is_too_young_to_check():
    assert run("overdue", write("monday", "a\n" * 2), "--check --state state").status == 1
    status, _, err = run("overdue", write("tuesday", "a b\n" * 5), "--check --state state")
    assert status == 0 and "from 7 transactions" in err


# ---- Failures ----


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("", 2, "start with a command"),
        ("mien data", 2, "did you mean mine?"),
        ("mine", 2, "name a FILE"),
        ("mine data --max_gap 3", 2, "did you mean --max-gap?"),
        ("mine data -k 2 --k 3", 2, "-k takes one value, but was given '2' and '3'"),
        ("mine data --max-gap 2 --max-gap=3", 2, "--max-gap takes one value"),
        ("mine data -o one.csv -o two.csv", 2, "--output takes one value"),
        ("watch data --by a --by b", 2, "--by takes one value"),
        ("mine data --config missing.toml", 1, "missing.toml: No such file"),
        ("mine data -k 0", 2, "-k must be at least 1"),
        ("mine data -k many", 2, "must be a whole number"),
        ("mine data -k all", 2, "--min-support is needed, as -k all asks for all"),
        ("mine data --max-gap 0", 2, "--max-gap must be at least 1"),
        ("mine data --max-gap 101%", 2, "--max-gap as a share"),
        ("mine data --max-gap 7d", 2, "--max-gap is a duration (7d), but"),
        ("mine data --window 5%", 2, "--window must be"),
        ("mine data --every 1d", 2, "--every needs times"),
        ("mine data --end never", 2, "--end 'never' is not"),
        ("mine data --min-length 3 --max-length 2", 2, "--min-length (3) is above --max-length"),
        (
            "mine data --include max_gap --exclude max_gap",
            2,
            "--include and --exclude both have 'max_gap'",
        ),
        ("mine data --memory-limit lots", 2, "--memory-limit must be a size"),
        ("mine data --algorithm best", 2, "--algorithm must be one of auto"),
        ("mine data --output-format xml", 2, "--output-format"),
        ("mine data -o top.xlsx", 2, "writes no .xlsx"),
        ("mine data -o ./data", 2, "would overwrite the input"),
        ("mine data -o same --state same", 2, "would overwrite the file of --state"),
        ("mine data --plot top.doc", 2, "--plot needs a name that ends in .png"),
        ("explain data", 2, "--items must name"),
        ("explain data --items a -o a.csv", 2, "writes table or jsonl"),
        ("explain data --items a --gaps 9999", 2, "--gaps must be at most"),
        ("overdue data --max-gap 0x", 2, "--max-gap in periods must be"),
        ("mine max_gap", 1, "error: max_gap: No such file"),
        ("mine data -o no/top.csv", 1, "no/top.csv: its folder does not exist"),
        ("mine data -o .", 1, ".: Is a directory"),
        ("mine data --spill-dir no", 1, "error: --spill-dir '"),
        ("mine data bad", 1, "bad, line 2: "),
        (
            "mine wide --min-support 1 --memory-limit 4MB",
            1,
            "raise --min-support, set --max-length",
        ),
        ("mine wide -k 9999999 --memory-limit 4MB", 1, "raise --min-support, lower -k"),
    ],
)
def test_a_failure_is_one_line_and_a_status(words, status, message):
    write("data", "a b\n")
    write("wide", " ".join(f"i{item}" for item in range(60)))
    Path("bad").write_bytes(b"a\nb \0\n")
    outcome = run(words)
    assert (outcome.status, outcome.out) == (status, "")
    assert outcome.err.startswith("htkrimp: error: ") and outcome.err.count("\n") == 1
    assert message in outcome.err
    assert Path("data").read_text() == "a b\n"


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({"encoding": "cp1252", "k": None}, "--encoding cp1252 -k all"),
        ({"time": ["Date", "Time of day"]}, "--time Date --time 'Time of day'"),
        ({"item": "it's $(x)"}, "--item " + shlex.quote("it's $(x)")),
        ({"header": False, "skip_bad_rows": True}, "--no-header --skip-bad-rows"),
    ],
)
def test_advice_is_given_in_flags(settings, shown):
    with spelling(AS_FLAGS):
        assert advice(**settings) == shown


def test_a_message_holds_no_control_sequence():
    assert "\\x1b[2J: No such file" in run("mine \x1b[2J").err


def test_a_bug_is_no_traceback(monkeypatch):
    monkeypatch.setattr(htkrimp.Miner, "update", lambda *_: 1 / 0)
    status, _, err = run("mine", SHOP)
    assert status == 1 and "unexpected ZeroDivisionError" in err


def test_a_failed_run_leaves_the_output_file():
    write("top.csv", "as it was")
    assert run("mine", SHOP, "missing -o top.csv").status == 1
    assert Path("top.csv").read_text() == "as it was"
    assert run("mine", SHOP, "-k 1 -o top.csv")[:2] == (0, "")
    assert Path("top.csv").read_text() == 'items,support,regularity\n"pumpkin",17,11\n'
    assert os.listdir() == ["top.csv"]


# ---- As a process ----


def test_standard_input_and_utf_8_whatever_the_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    process = start("mine", "-", "-k", 1, "--output-format", "spmf")
    out, _ = process.communicate("é b\né\n".encode())
    assert (process.returncode, out.decode()) == (0, "é #SUP: 2 #MAXPER: 1\n")


def test_a_reader_that_leaves_ends_it_quietly():
    data = write("data", " ".join("abcdefghijklmnopq"))
    with start("mine", data, "-k", 100_000) as process:
        assert process.stdout.readline().split() == [b"support", b"regularity", b"items"]
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_standard_output():
    with open("/dev/full", "wb") as full, start("mine", SHOP, stdout=full) as process:
        assert (
            process.stderr.read() == b"htkrimp: error: standard output: No space left on device\n"
        )
        assert process.wait() == 1


def test_ctrl_c():
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with start("mine", "-", preexec_fn=restore) as process:
        process.stdin.write(b"a b\n" * 100_000)  # more than a pipe holds, so it is being read
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"htkrimp: interrupted\n")
        assert process.returncode == 130


def test_progress_shows_only_on_a_terminal():
    screen, terminal = pty.openpty()
    pytest.importorskip("termios").tcsetwinsize(terminal, (24, 80))
    watched, logged = start("mine", "-", stderr=terminal), start("mine", "-")
    os.close(terminal)
    for pause in (0.6, 0):
        for process in (watched, logged):
            process.stdin.write(b"a b\n" * 600_000)
            process.stdin.flush()
        time.sleep(pause)
    assert b"reading" not in logged.communicate()[1]
    watched.communicate()
    assert b"reading" in os.read(screen, 4096)
    os.close(screen)


def test_a_small_job_imports_nothing_heavy():
    code = (
        "import sys; before = set(sys.modules); from htkrimp.cli import main;"
        f" main(['mine', {str(SHOP)!r}, '-o', '/dev/null']); print(*set(sys.modules) - before)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(htkrimp.__file__).parents[1])}
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)
    heavy = {"numpy", "tqdm", "logging", "dataclasses", "inspect", "shutil", "duckdb", "tempfile"}
    assert "htkrimp.miner" in loaded.split() and not heavy.intersection(loaded.split())
