"""The flags of `watch`. What it then does is in `watching`, which only it imports."""

from argparse import Namespace

from ..model.keywords import Option
from ..model.settings import RESOURCES, Resources
from ..sources import read
from ..sources.options import READING
from ..watch.rules import WATCHING, Rules
from .flags import command_options
from .jobs import Job
from .outputs import check_targets


class WatchJob(Job):
    formats = ("table", "jsonl")

    @classmethod
    def flag_groups(cls) -> dict[str, dict[str, Option]]:
        return {
            "watching": WATCHING | command_options("follow", "state"),
            "reading": command_options("config") | READING.without(WATCHING),
            "output": command_options("output", "output_format", "quiet"),
            "resources": RESOURCES.without(("algorithm", "progress")),
        }

    def __init__(self, arguments: Namespace) -> None:
        super().__init__(arguments)
        keywords = vars(arguments)
        self._rules = Rules.parse(**WATCHING.pick(keywords))
        self._resources = Resources.parse(**RESOURCES.pick(keywords))
        self._reading = READING.pick(keywords)
        self._reading.update(skip_bad_rows=True, reorder=None)  # The monitor does the reordering.
        arguments.again = True  # A file that is named twice does a monitor no harm.
        check_targets(arguments)
        if arguments.files:
            read(arguments.files, **self._reading)

    def run(self) -> int:
        from .watching import Run

        as_json = self.output_format == "jsonl"
        Run(self.arguments, self._rules, self._resources, as_json).run(self._reading)
        return 0
