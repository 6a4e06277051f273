"""The flags of `watch`. What it then does is in `watching`, which only it imports."""

from argparse import ArgumentParser, Namespace

from ..model.settings import RESOURCES, Resources
from ..output.exports import choose_format
from ..sources import read
from ..sources.options import READING
from ..watch.rules import WATCHING, Rules
from .flags import add_flags
from .jobs import Job
from .messages import UsageError
from .outputs import check_targets


class WatchJob(Job):
    formats = ("table", "jsonl")

    @classmethod
    def add_flags(cls, parser: ArgumentParser) -> None:
        watching = parser.add_argument_group("watching")
        add_flags(watching, WATCHING)
        watching.add_argument(
            "--follow", action="store_true", help="go on as the files grow and are rotated"
        )
        watching.add_argument(
            "--state",
            metavar="FILE",
            help="resume from this checkpoint if it exists, and keep it up to date;"
            " without files, list what is silent",
        )
        add_flags(
            parser.add_argument_group("reading", "A COLUMN is a name, or a number from 1."),
            READING.without(WATCHING),
        )
        add = parser.add_argument_group("output").add_argument
        add("-o", "--output", metavar="FILE", help="write there; a live or resumed run appends")
        add(
            "--output-format",
            metavar="NAME",
            choices=cls.formats,
            help="table or jsonl; default: by the extension of -o, or table",
        )
        add("-q", "--quiet", action="store_true", help="no summary")
        resources = {name: RESOURCES[name] for name in ("memory_limit", "spill_dir", "threads")}
        add_flags(parser.add_argument_group("resources"), resources)
        parser.set_defaults(plot=None, again=True)

    def __init__(self, arguments: Namespace) -> None:
        self.arguments = given = arguments
        if given.output in ("-", "/dev/stdout"):
            given.output = None
        keywords = vars(given)
        self._rules = Rules.parse(**WATCHING.pick(keywords))
        self._resources = Resources.parse(**RESOURCES.pick(keywords))
        self._reading = READING.pick(keywords)
        self._reading.update(skip_bad_rows=True, reorder=None)  # which the monitor does
        self.output_format = choose_format(given.output_format, given.output)
        if self.output_format not in self.formats:
            raise UsageError(f"watch writes table or jsonl, not {self.output_format}")
        check_targets(given)
        if given.files:
            read(given.files, **self._reading)

    def run(self) -> None:
        from .watching import Run

        as_json = self.output_format == "jsonl"
        Run(self.arguments, self._rules, self._resources, as_json).run(self._reading)
