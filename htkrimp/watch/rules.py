"""Declares and checks a monitor's settings."""

from collections.abc import Hashable
from datetime import timedelta, tzinfo
from typing import Annotated, Any, NamedTuple

from ..core.rhythms import c_rhythm_limits
from ..model.clock import Clock
from ..model.errors import OptionError
from ..model.keywords import Keywords, Option, length_option, share_option
from ..model.parameters import Amount, AmountLike, Share, format_amount
from ..model.query import Items, items_option
from ..model.regularity import USUAL_LIMIT, IdleKeywords, Periods, RhythmLimits, parse_limit
from ..model.settings import REORDER, SETTINGS, Settings, held_ticks

USUAL_STEADINESS = Share(8, 10)


def _parse_gap(value: Any, name: str) -> Amount | Periods | None:
    if isinstance(gap := parse_limit(value, name), Share):
        problem = f"must be a number of periods (3x) or a length of time (90s), not {value!r}"
        raise OptionError(name, problem)
    return gap


class WatchKeywords(IdleKeywords, total=False):
    min_steadiness: Annotated[
        int | float | str | None,
        share_option("watch only what is this steady; default: 80%, or 0 beside a duration"),
    ]
    window: Annotated[
        AmountLike | None,
        length_option("learn only from the newest rows: a count or a duration", "SIZE"),
    ]
    reorder: Annotated[AmountLike | None, REORDER]
    forget_after: Annotated[
        AmountLike | None,
        length_option("forget an item that has been silent this long (7d)", "GAP"),
    ]
    timezone: Annotated[str | tzinfo | None, SETTINGS["timezone"]]
    exclude: Annotated[Items | None, items_option("items not to report, in any group")]


WATCHING = Keywords(
    WatchKeywords,
    max_gap=Option(
        _parse_gap,
        "the silence to report: a number of the item's periods, or a duration (90s);"
        " default: 3x, or one missed run",
        "GAP",
    ),
)


class Rules(NamedTuple):
    """The rules are a monitor's settings. Each is None unless it was given."""

    max_gap: Amount | Periods | None = None
    min_steadiness: Share | None = None
    window: Amount | None = None
    skip_idle: Amount | None = None
    reorder: Amount | None = None
    forget_after: Amount | None = None
    timezone: tzinfo | None = None
    exclude: tuple[Hashable, ...] | None = None

    @classmethod
    def parse(cls, **given: Any) -> "Rules":
        return cls(**WATCHING.parse(given))

    @property
    def limit(self) -> Amount | Periods:
        return self.max_gap or USUAL_LIMIT

    @property
    def steadiness(self) -> Share:
        usual = USUAL_STEADINESS if isinstance(self.limit, Periods) else Share(0, 1)
        return self.min_steadiness or usual

    @property
    def reasons(self) -> dict[str, str]:
        """Says why an item is not watched, by its standing."""
        return {
            "too_new": "not seen for long enough",
            "unsteady": f"less than {self.steadiness} steady",
            "too_slow": f"slower than {format_amount(self.limit)}",
        }

    @property
    def for_sources(self) -> Settings:
        """Sources leave the order of rows to the monitor, and take numeric times for seconds."""
        return Settings(timezone=self.timezone, reorder=self.reorder or timedelta(0))

    def in_ticks(self, clock: Clock) -> tuple[dict[str, Any], int]:
        """Returns the fields of htk_watch_rules, and how long rows are held."""

        def ticks(name: str) -> int:
            return held_ticks(getattr(self, name), clock, name)

        limit = self.limit if isinstance(self.limit, Periods) else ticks("max_gap")
        limits = c_rhythm_limits(RhythmLimits(limit, self.steadiness))
        rules: dict[str, Any] = {"limits": limits, "forget_after": ticks("forget_after")}
        if isinstance(self.window, int):
            rules["window_rows"] = self.window
        else:
            rules["window_time"] = ticks("window")
        if self.skip_idle and ticks("skip_idle"):
            steps = self.for_sources.steps(clock, self.skip_idle, "skip_idle")
            rules["idle_step"], rules["idle_anchor"], rules["local_steps"] = steps
        elif isinstance(limit, Periods) and not clock.gaps_are_ticks:
            rules["schedules"], rules["missed_runs"] = True, self.max_gap is None
        return rules, ticks("reorder")
