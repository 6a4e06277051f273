"""What a command does: it checks its arguments, feeds a miner, asks it, and reports."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TextIO

from ..miner import Miner
from ..model.errors import OptionError, option, spelling
from ..model.keywords import Keywords
from ..model.regularity import RegularKeywords
from ..model.settings import MAX_GAP, RESOURCES, SETTINGS, Resources, Settings
from ..output.display import plural, show_label, unmatched_note
from ..output.exports import FORMATS, choose_format
from ..output.results import Result
from ..search.explaining import EXPLAIN
from ..search.question import Question
from ..sources import read
from ..sources.options import READING
from ..util.files import written_together
from . import reports
from .flags import add_flags
from .messages import AS_FLAGS, UsageError, flag_for, tell
from .outputs import check_targets, deliver

if TYPE_CHECKING:
    from ..plot.picture import Picture
    from .state import State

SMALL_INPUT = 0.01  # of the memory limit; explain keeps all its items, for near matches

_QUERY_GAP = Keywords(
    query_gap=MAX_GAP._replace(help="with --state: a smaller gap for this answer alone")
)


class Answer(NamedTuple):
    write: Callable[[TextIO], object]
    itemsets: Result[Any] | list[tuple[Hashable, ...]]
    summary: str
    advice: str = ""


def _on_terminal() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


class Job:
    """Making one checks all that can be checked without the data, which may take hours to read."""

    question: ClassVar[Question[Any]]
    formats: ClassVar[tuple[str, ...]] = FORMATS
    status = 0
    """The exit status of a run that does not fail."""

    @classmethod
    def add_flags(cls, parser: ArgumentParser) -> None:
        asked = cls.question.keywords
        add_flags(parser.add_argument_group("the question"), asked)
        add_flags(
            parser.add_argument_group("reading", "A COLUMN is a name, or a number from 1."),
            READING.without(asked),
        )

        stream = parser.add_argument_group("the stream")
        add_flags(stream, SETTINGS.without({**asked, **READING}))
        add = stream.add_argument
        add(
            "--state",
            metavar="FILE",
            help="resume from this checkpoint if it exists, feed it the files that it has not had,"
            " and save it again; without files, only ask it",
        )
        add(
            "--again",
            action="store_true",
            help="feed even files that the state has had, or that are named twice",
        )
        add_flags(stream, _QUERY_GAP if "max_gap" in asked else {})

        add = parser.add_argument_group("output").add_argument
        add("-o", "--output", metavar="FILE", help="write the result there, whole or not at all")
        add(
            "--output-format",
            metavar="NAME",
            choices=cls.formats,
            help=f"{', '.join(cls.formats)}; default: by the extension of -o, or table."
            " In all but the table, durations are seconds",
        )
        add("--plot", metavar="FILE", help="draw a picture (.png, .svg, .pdf); needs matplotlib")
        add("-q", "--quiet", action="store_true", help="no summary and no progress")
        cls.add_output_flags(add)
        add_flags(parser.add_argument_group("resources (no answer depends on them)"), RESOURCES)

    @classmethod
    def add_output_flags(cls, add: Callable[..., object]) -> None:
        pass

    def __init__(self, arguments: Namespace) -> None:
        self.arguments = given = arguments
        if given.output in ("-", "/dev/stdout"):
            given.output = None
        keywords = vars(given)
        self.new_settings = self.question.settings(keywords)
        # A state keeps the rows that are held for its next run. Without one, the reader is quicker.
        (keywords if given.state else self.new_settings).pop("reorder", None)
        resuming = given.state and os.path.exists(given.state)
        for name in RegularKeywords.__annotations__ if resuming else ():
            if name in self.question.keywords:  # so it is the query's alone
                self.new_settings.pop(name, None)
        self.settings = Settings.parse(**self.new_settings | {"history": keywords.get("history")})
        self.resources = RESOURCES.pick(keywords)
        self.resources.setdefault("progress", _on_terminal() and not given.quiet)
        Resources.parse(**self.resources)
        self.keywords = self.question.keywords.pick(keywords)
        self.gap_flag = "query_gap" if keywords.get("query_gap") else "max_gap"
        if "max_gap" in self.question.keywords:
            self.keywords["max_gap"] = keywords.get(self.gap_flag)
        with self._spelling():
            self.query = self.question.parse(**self.keywords)
        if not resuming:
            self.question.check(self.query, self.settings)
        self.output_format = choose_format(given.output_format, given.output)
        if self.output_format not in self.formats:
            raise UsageError(
                f"{given.command} writes {' or '.join(self.formats)}, not {self.output_format}"
            )
        self.question.check_groups(keywords.get("by"))
        for name in filter(keywords.get, ("state", "plot") if keywords.get("by") else ()):
            raise OptionError("by", f"cannot go with {option(name)}")
        check_targets(given)
        if self.query.names:  # so that the file is read once
            given.names = self.keywords["names"] = self.query.names
        if given.plot:
            from ..plot import picture_format

            picture_format(given.plot)
        self.source = read(given.files, **READING.pick(vars(given))) if given.files else None

    def _spelling(self) -> AbstractContextManager[None]:
        """In a message about the query, its gap is the flag that gave it."""
        renamed = {"max_gap": self.gap_flag}
        return spelling(AS_FLAGS._replace(option=lambda name: flag_for(renamed.get(name, name))))

    def ask(self, miner: Miner) -> Answer:
        raise NotImplementedError

    def new_miner(self) -> Miner:
        return Miner(**self.new_settings, **self.resources)

    def _feed(self, stack: ExitStack) -> tuple[Miner, "State | None"]:
        given = self.arguments
        if given.state is None:
            miner = stack.enter_context(self.new_miner())
            assert self.source
            self.source.patient = True
            miner.update(self.source)
            return miner, None
        from .state import open_state

        opened = open_state(given, self.settings, self.resources, self.new_miner)
        state = stack.enter_context(opened)
        self.source = state.feed(given.files, READING.pick(vars(given)))
        return state.miner, state

    def run(self) -> None:
        began, given = perf_counter(), self.arguments
        with ExitStack() as stack:
            miner, state = self._feed(stack)
            with self._spelling():
                answer = self.ask(miner)
            with written_together():
                if given.plot:
                    self._plot(miner, answer)
                wanted = deliver(answer.write, given.output)
                if state:
                    state.save()
            notes = [self.source.summary()] if self.source else []
            notes += [state.summary()] if state else []
        if wanted and not given.quiet:
            opening = f"{answer.summary}, in {perf_counter() - began:.2f} s"
            self._summarize("; ".join(filter(None, [opening, *notes])), answer.advice)
        if wanted and isinstance(answer.itemsets, Result) and given.stats:
            tell(*reports.stats_lines(answer.itemsets.stats))

    def picture(self, miner: Miner, answer: Answer) -> "Picture":
        from ..plot import Timeline

        return Timeline(miner, answer.itemsets, end=self.query.end, names=self.query.names)

    def _plot(self, miner: Miner, answer: Answer) -> None:
        picture = self.picture(miner, answer)
        if not self.arguments.state:
            miner.close()  # matplotlib needs the memory
        picture.save(self.arguments.plot)

    def _summarize(self, summary: str, advice: str) -> None:
        if advice and _on_terminal():
            from textwrap import wrap

            tell(summary, *wrap(advice, 80, break_on_hyphens=False))
        else:
            tell(f"{summary}. {advice}" if advice else summary)


class ListingJob(Job):
    """A command whose answer is a Result."""

    method: ClassVar[str]
    """The Miner's that asks the question."""
    noun: ClassVar[str] = "itemset"

    @classmethod
    def add_output_flags(cls, add: Callable[..., object]) -> None:
        add("--column", metavar="NAME", action="append", default=[], help="also write this: lift")
        add("--stats", action="store_true", help="say what the search cost")

    def run(self) -> None:
        given = self.arguments
        if given.column and not given.state:  # whose settings may add columns
            with self.new_miner() as empty:
                result = getattr(empty, self.method)(**self.keywords)
            for name in given.column:
                if not name.endswith(("group", "names")):  # these come with the data
                    result.column(name)
        super().run()

    def ask(self, miner: Miner) -> Answer:
        return self.report(miner, getattr(miner, self.method)(**self.keywords))

    def report(self, miner: Miner, result: Result[Any]) -> Answer:
        advice = result.why or ""
        if result.suggested_gap and self.gap_flag == "max_gap":
            fixed = " with a new --state file" * bool(self.arguments.state)
            advice += f" Try --max-gap {result.suggested_gap}{fixed}."
        summary = reports.found(result, self.noun, self.query.max_gap or miner.settings.max_gap)
        write = partial(
            result.write, output_format=self.output_format, columns=self.arguments.column
        )
        return Answer(
            write, result, summary, f"{unmatched_note(result.unmatched)} {advice}".strip()
        )


class ExplainJob(Job):
    question = EXPLAIN
    formats = ("table", "jsonl")

    def new_miner(self) -> Miner:
        miner = super().new_miner()
        given = self.arguments
        named = "name" in given or "names" in given  # a name's id is not known yet
        sizes = (os.path.getsize(it) if os.path.isfile(it) else inf for it in given.files)
        small = sum(sizes) < SMALL_INPUT * Resources.parse(**self.resources).memory_limit
        if not (given.state or named or small):
            miner.follow_only(given.items)
        return miner

    def ask(self, miner: Miner) -> Answer:
        account = miner.explain(**self.keywords)
        text = (
            reports.explanation_json(account)
            if self.output_format == "jsonl"
            else reports.explanation_text(account)
        )
        advice = ""
        if account.support == 0:
            absent = [label for label in account.items if miner.explain([label]).support == 0]
            advice = " ".join(f"No transaction holds {show_label(label)}." for label in absent)
        advice += "".join(
            f" Did you mean {' or '.join(map(show_label, near[:3]))}?"
            for _, near in account.unmatched
            if near
        )
        summary = f"1 itemset followed through {plural(account.transactions, 'transaction')}"
        return Answer(lambda file: file.write(text), [account.items], summary, advice.strip())
