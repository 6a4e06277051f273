"""Declares the commands, with their flags and what their help says."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..model.keywords import Keywords, Option, switch
from ..model.settings import MAX_GAP, RESOURCES, SETTINGS
from ..output.exports import FORMATS
from ..search.explaining import EXPLAIN
from ..search.holes import HOLES
from ..search.overdue import OVERDUE
from ..search.periods import PERIODS
from ..search.question import Question
from ..search.rules import RULES
from ..search.spells import SPELLS
from ..search.top import TOP
from ..sources.options import READING
from ..watch.rules import WATCHING
from .jobs import ExplainJob, Job


def _text(help: str, metavar: str = "FILE") -> Option:
    return Option(lambda text, _: text, help, metavar, verbatim=True)


# These flags are no keywords in Python. Each is in a command's arguments, given or not.
COMMAND_OPTIONS = Keywords(
    config=_text('take flags from a TOML file: item = "Product"; the command line overrules it'),
    state=_text(
        "resume from this checkpoint, and keep it up to date; it is made if it does not exist,"
        " and without files it is only asked"
    ),
    again=switch("feed even files that the state has had, or that are named twice"),
    query_gap=MAX_GAP._replace(help="with --state: a smaller gap for this answer alone"),
    follow=switch("go on as the files grow and are rotated"),
    metrics=_text("keep this Prometheus text file up to date; needs prometheus-client"),
    output=_text("write the result there; the extension picks the format"),
    output_format=_text(
        f"{', '.join(FORMATS)}, of which explain and events take table and jsonl", "NAME"
    ),
    column=_text("also write this column, such as lift", "NAME")._replace(
        repeated=True, default=()
    ),
    plot=_text("draw a picture (.png, .svg, .pdf); needs matplotlib"),
    check=switch("exit with status 3 if anything is overdue"),
    stats=switch("say what the search cost"),
    quiet=switch("no summary and no progress"),
)


def _flags(*names: str) -> dict[str, Option]:
    return {name: COMMAND_OPTIONS[name] for name in names}


class Command(NamedTuple):
    about: str
    examples: str
    flag_groups: dict[str, dict[str, Option]]
    """The command's options are grouped under the headings of its help."""
    job: Callable[[Namespace], Any]
    """A job checks all that it can before the long work of reading. Its `run` returns a status."""

    @property
    def options(self) -> dict[str, Option]:
        return {name: it for group in self.flag_groups.values() for name, it in group.items()}


def _asking(question: Question[Any], about: str, examples: str) -> Command:
    asked = question.keywords
    stream = SETTINGS.without({**asked, **READING}) | _flags("state", "again")
    if "max_gap" in asked:
        stream |= _flags("query_gap")
    output = ["plot"] if question is EXPLAIN else ["column", "plot", "stats"]
    if question is OVERDUE:
        output.append("check")
    groups = {
        "the question": asked,
        "reading": _flags("config") | READING.without(asked),
        "the stream": stream,
        "output": _flags("output", "output_format", *output, "quiet"),
        "resources (no answer depends on them)": RESOURCES,
    }
    job = ExplainJob if question is EXPLAIN else Job
    return Command(about, examples, groups, partial(job, question))


def _watch_job(arguments: Namespace) -> Any:
    from .watching import WatchJob  # It needs much that the other commands do not.

    return WatchJob(arguments)


COMMANDS = {
    "mine": _asking(
        TOP,
        "List the most frequent itemsets that are regular.",
        """\
  htkrimp mine baskets.txt -k 100 --max-gap 6%
  htkrimp mine baskets.txt --max-gap 500 --min-length 2 --closed -o top.csv
  htkrimp mine sales.csv --transaction Invoice --item Product --time Date \\
      --max-gap 7d --plot top.png
  htkrimp mine baskets.txt -k all --min-support 0.1%
  htkrimp mine today.txt.gz --max-gap 5000 --state shop.state""",
    ),
    "explain": _asking(
        EXPLAIN,
        "Give the full account of one itemset, regular or not.",
        """\
  htkrimp explain baskets.txt --items milk bread --max-gap 6%
  htkrimp explain baskets.txt --items milk --gaps 10 --output-format jsonl""",
    ),
    "rules": _asking(
        RULES,
        "List the rules X -> Y that hold all through, with their lift.",
        """\
  htkrimp rules baskets.txt -k 20 --min-confidence 30%
  htkrimp rules sales.csv --transaction Invoice --item Product --time Date \\
      --skip-idle 1d --max-gap 6d --rank lift --plot rules.png
  htkrimp rules baskets.txt --consequent milk --column leverage""",
    ),
    "spells": _asking(
        SPELLS,
        "List what was regular for a while: seasons, launches, ended lines.",
        """\
  htkrimp spells baskets.txt --max-gap 100 --min-count 20
  htkrimp spells sales.csv --transaction Invoice --item Product --time Date \\
      --skip-idle 1d --max-gap 2d --plot seasons.png""",
    ),
    "periods": _asking(
        PERIODS,
        "List the items that recur steadily, each with its period.",
        """\
  htkrimp periods log.csv --time time --item event -k 50
  htkrimp periods sales.csv --item Product --time Date --every 1d \\
      --min-steadiness 50%""",
    ),
    "overdue": _asking(
        OVERDUE,
        "List what kept to a rhythm, and is now silent for too long.",
        """\
  htkrimp overdue log.csv --time time --item job --now now --check
  htkrimp overdue sales.csv --item Product --time Date --skip-idle 1d
  htkrimp overdue events.txt --max-gap 500 --window 100000
  htkrimp overdue --state shop.state --now 2024-03-01T09:00""",
    ),
    "holes": _asking(
        HOLES,
        "List where an item all but vanished for a while: stock-outs.",
        """\
  htkrimp holes baskets.txt --min-depth 50
  htkrimp holes sales.csv --transaction Invoice --item Product --time Date \\
      --plot holes.png""",
    ),
    "watch": Command(
        "Say when something regular falls silent, and when it is back.",
        """\
  htkrimp watch jobs.csv --time ts --by host --item job --follow
  htkrimp watch sales.csv --time Date --item Product --skip-idle 1d
  htkrimp watch syslog --pattern syslog --mask --follow --state syslog.state
  htkrimp watch --state syslog.state""",
        {
            "watching": WATCHING | _flags("follow", "state"),
            "reading": _flags("config") | READING.without(WATCHING),
            "output": _flags("output", "output_format", "metrics", "quiet"),
            "resources": RESOURCES.without(("algorithm", "progress")),
        },
        _watch_job,
    ),
}
