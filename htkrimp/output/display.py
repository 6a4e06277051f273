"""Writes labels and figures as text for people. Whatever a label holds, it stays text."""

from collections.abc import Hashable, Mapping
from datetime import timedelta

from ..model.clock import Gap
from ..model.errors import option

# These are the controls that a terminal obeys, and the marks that break or reverse a line.
_OBEYED = (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
_ESCAPES = {code: repr(chr(code))[1:-1] for code in _OBEYED}


def printable(label: object) -> str:
    r"""Returns a label's text, with control characters and lone surrogates written as escapes.

    >>> print(printable("\x1b[2Jcafé"))
    \x1b[2Jcafé
    """
    text = str(label)
    if text.isprintable():
        return text
    return text.translate(_ESCAPES).encode("utf-8", "backslashreplace").decode()


def quoted(text: str) -> str:
    """Returns text as one entry of a comma-separated list, in CSV's quotes if it needs them."""
    if text and "," not in text and text[0] != '"' and text == text.strip():
        return text
    return '"' + text.replace('"', '""') + '"'


def show_label(label: object) -> str:
    return quoted(printable(label))


def show_items(items: tuple[object, ...]) -> str:
    return ", ".join(map(show_label, items))


def show_gap(gap: Gap) -> str:
    """Shows a gap exactly, so that one just over a limit never looks equal to it.

    >>> show_gap(timedelta(days=2, minutes=5)), show_gap(timedelta(days=7)), show_gap(1500)
    ('2d 00:05:00', '7d', '1500')
    """
    if not isinstance(gap, timedelta) or not gap.days:
        return str(gap)
    rest = gap - timedelta(gap.days)
    padding = "0" if rest < timedelta(hours=10) else ""
    return f"{gap.days}d {padding}{rest}" if rest else f"{gap.days}d"


def show_length(gap: Gap) -> str:
    """Shows a gap in running text, where thousands are set apart."""
    return show_gap(gap) if isinstance(gap, timedelta) else f"{gap:,}"


def show_share(share: float) -> str:
    return f"{share:.1%}"


def left_out_notes(left_out: Mapping[str, int]) -> list[str]:
    causes = {
        "chance": f"Steady by chance, and left out: {{:,}} (see {option('keep_chance')}).",
        "few_gaps": "Items with too few gaps to judge: {:,}.",
        "max_share": f"{option('max_share')} hides {{:,}} that would rank among the first.",
    }
    return [causes[cause].format(count) for cause, count in left_out.items() if count]


def unmatched_note(unmatched: Mapping[Hashable, tuple[Hashable, ...]], most: int = 5) -> str:
    """Names the items of a query that were not found, those with a near match first.

    >>> unmatched_note({"none": ("NONE",), 7: ()})
    "No tracked item matches 'none' (did you mean 'NONE'?), 7."
    """
    parts = []
    for label, near in sorted(unmatched.items(), key=lambda pair: not pair[1])[:most]:
        others = " or ".join(map(repr, near[:3]))
        parts.append(f"{label!r} (did you mean {others}?)" if near else repr(label))
    more = f" or {len(unmatched) - most:,} more" if len(unmatched) > most else ""
    return f"No tracked item matches {', '.join(parts)}{more}." if parts else ""
