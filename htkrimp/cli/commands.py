"""The commands, with what their help says."""

from argparse import Namespace

from ..search.overdue import OVERDUE
from ..search.periods import PERIODS
from ..search.rules import RULES
from ..search.spells import SPELLS
from ..search.top import TOP
from .jobs import ExplainJob, Job, ListingJob
from .watch_job import WatchJob


class Mine(ListingJob):
    question, method = TOP, "top"
    about = "List the most frequent itemsets that are regular."
    examples = """\
  htkrimp mine baskets.txt -k 100 --max-gap 6%
  htkrimp mine baskets.txt --max-gap 500 --min-length 2 --closed -o top.csv
  htkrimp mine sales.csv --transaction Invoice --item Product --time Date \\
      --max-gap 7d --plot top.png
  htkrimp mine baskets.txt -k all --min-support 0.1%
  htkrimp mine today.txt.gz --max-gap 5000 --state shop.state"""

    def __init__(self, arguments: Namespace) -> None:
        if getattr(arguments, "min_support", None) and "k" not in arguments:
            arguments.k = None
        super().__init__(arguments)


class Explain(ExplainJob):
    about = "Give the full account of one itemset, regular or not."
    examples = """\
  htkrimp explain baskets.txt --items milk bread --max-gap 6%
  htkrimp explain baskets.txt --items milk --gaps 10 --output-format jsonl"""


class Rules(Mine):
    question, method = RULES, "rules"
    about = "List the rules X -> Y that hold all through, and are not chance."
    examples = """\
  htkrimp rules baskets.txt -k 20 --min-confidence 30%
  htkrimp rules sales.csv --transaction Invoice --item Product --time Date \\
      --skip-idle 1d --max-gap 6d --rank lift --plot rules.png
  htkrimp rules baskets.txt --consequent milk --column leverage"""


class Spells(Mine):
    question, method = SPELLS, "spells"
    about = "List what was regular for a while: seasons, launches, ended lines."
    examples = """\
  htkrimp spells baskets.txt --max-gap 100 --min-count 20
  htkrimp spells sales.csv --transaction Invoice --item Product --time Date \\
      --skip-idle 1d --max-gap 2d --plot seasons.png"""


class Periods(ListingJob):
    question, method = PERIODS, "periods"
    about = "List the items that recur steadily, each with its period."
    examples = """\
  htkrimp periods log.csv --time time --item event -k 50
  htkrimp periods sales.csv --item Product --time Date --every 1d \\
      --min-steadiness 50%"""


class Overdue(ListingJob):
    question, method = OVERDUE, "overdue"
    output_flags = (*ListingJob.output_flags, "check")
    about = "List what kept to a rhythm, and is now silent for too long."
    examples = """\
  htkrimp overdue log.csv --time time --item job --now now --check
  htkrimp overdue sales.csv --item Product --time Date --skip-idle 1d
  htkrimp overdue events.txt --max-gap 500 --window 100000
  htkrimp overdue --state shop.state --now 2024-03-01T09:00"""


class Watch(WatchJob):
    about = "Say when something regular falls silent, and when it is back."
    examples = """\
  htkrimp watch jobs.csv --time ts --by host --item job --follow
  htkrimp watch sales.csv --time Date --item Product --skip-idle 1d
  htkrimp watch app.log --pattern '(?P<time>.{15}) \\S+ (?P<item>\\w+)' \\
      --follow --reorder 10s --state app.state"""


COMMANDS: dict[str, type[Job]] = {
    job.__name__.lower(): job for job in (Mine, Explain, Rules, Spells, Periods, Overdue, Watch)
}
