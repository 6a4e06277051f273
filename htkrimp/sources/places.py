"""Where a row came from, as one number, which also gives the rows' order."""

from ..model.errors import InputError

PLACES = 1 << 40  # a row's place is its input's index times this, plus its line


class Places:
    def __init__(self) -> None:
        self.inputs: list[str] = []
        self._lined: list[bool] = []

    def begin(self, name: str, lined: bool) -> int:
        """The first place of a new input, which has either lines or rows."""
        self.inputs.append(name)
        self._lined.append(lined)
        return (len(self.inputs) - 1) * PLACES

    @property
    def name(self) -> str:
        """A name for all of the inputs together."""
        first, *others = self.inputs or ["the input"]
        return f"{first} and {len(others):,} more" if others else first

    def error(self, place: int, cause: str) -> InputError:
        index, line = divmod(place, PLACES)
        if self._lined[index]:
            return InputError(cause, self.inputs[index], line)
        return InputError(f"in row {line:,}, {cause}", self.inputs[index])
