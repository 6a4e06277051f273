"""The commands, with their flags and what their help says."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ..model.keywords import Option
from ..model.settings import RESOURCES, SETTINGS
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
from .flags import command_options
from .jobs import ExplainJob, Job


class Command(NamedTuple):
    about: str
    examples: str
    flag_groups: dict[str, dict[str, Option]]
    """The command's options, under the headings of its help."""
    job: Callable[[Namespace], Any]
    """Checks all that it can before the long work of reading. Its `run` returns the exit status."""

    @property
    def options(self) -> dict[str, Option]:
        return {name: it for group in self.flag_groups.values() for name, it in group.items()}


def _asking(question: Question[Any], about: str, examples: str, job: type[Job] = Job) -> Command:
    asked = question.keywords
    stream = SETTINGS.without({**asked, **READING}) | command_options("state", "again")
    if "max_gap" in asked:
        stream |= command_options("query_gap")
    output = (*job.output_flags, "check") if question is OVERDUE else job.output_flags
    groups = {
        "the question": asked,
        "reading": command_options("config") | READING.without(asked),
        "the stream": stream,
        "output": command_options("output", "output_format", *output, "quiet"),
        "resources (no answer depends on them)": RESOURCES,
    }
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
        ExplainJob,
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
            "watching": WATCHING | command_options("follow", "state"),
            "reading": command_options("config") | READING.without(WATCHING),
            "output": command_options("output", "output_format", "metrics", "quiet"),
            "resources": RESOURCES.without(("algorithm", "progress")),
        },
        _watch_job,
    ),
}
