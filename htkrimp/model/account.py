"""Records how input was read, and what was skipped or changed."""

from .errors import advice
from .parameters import plural


class Account:
    def __init__(self) -> None:
        self.manners: dict[str, None] = {}  # The dict serves as an ordered set.
        self.counts: dict[tuple[str, str], int] = {}  # A key is what was counted, and its fate.
        self.twins: list[list[str]] = []  # Twins are labels that differ only in case or spacing.
        self.folded = False  # This says whether such labels were merged.

    def count(self, number: int, thing: str, fate: str) -> None:
        if number:
            self.counts[thing, fate] = self.counts.get((thing, fate), 0) + number

    def add(self, later: "Account") -> None:
        self.manners |= later.manners
        for (thing, fate), number in later.counts.items():
            self.count(number, thing, fate)
        self.twins += later.twins
        self.folded |= later.folded

    def warnings(self) -> list[str]:
        """Returns a clause for each kind of thing that was skipped or changed, and one on twins."""
        clauses = [f"{plural(count, thing)} {fate}" for (thing, fate), count in self.counts.items()]
        if self.twins:
            named = " and ".join(repr(label[:60]) for label in self.twins[0][:3])
            more = len(self.twins) - 1
            others = f", as do {plural(more, 'more set')} of labels" if more else ""
            clauses.append(
                f"{named} differ only in case or spacing{others} ({advice(fold=True)} merges them)"
            )
        return clauses

    def __str__(self) -> str:
        return ", ".join([*self.manners, *self.warnings()])
