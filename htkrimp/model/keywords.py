"""Lets an option be declared once, for functions, their help, and the command line.

A TypedDict is a group of options, each `name: Annotated[its type, Option(...)]`. Editors read the
types through `**keywords: Unpack[Group]`, and `Keywords` and `takes` read the rest.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from functools import partial, wraps
from typing import Any, NamedTuple, TypeVar, cast

from .parameters import MAX_COUNT, parse_amount, parse_choice, parse_count, parse_fraction

Function = TypeVar("Function", bound=Callable[..., Any])


def number_or_text(text: str) -> int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


class Option(NamedTuple):
    parse: Callable[..., Any]
    """`parse` takes a value other than None and the option's name, and returns what is kept."""
    help: str
    metavar: str | None = None
    """The help shows this as what the flag takes. None makes the flag a switch."""
    default: Any = None
    from_text: Callable[[str], Any] = str
    """`from_text` turns what follows the flag into what a Python user would pass."""
    repeated: bool = False
    """The flag is repeated for a list."""
    verbatim: bool = False
    """After the flag, `none` is text like any other, not None."""
    needs: tuple[str, ...] = ()
    """`parse` also gets the values of these other options, as they were given."""
    type: Any = Any
    """`Keywords` fills this in from the annotation."""


def switch(help: str) -> Option:
    return Option(lambda value, _: bool(value), help, default=False)


def count_option(
    help: str, default: int | None = None, least: int = 1, most: int = MAX_COUNT
) -> Option:
    return Option(partial(parse_count, least=least, most=most), help, "N", default, number_or_text)


def choice_option(help: str, choices: Sequence[str]) -> Option:
    """The first choice is the default."""
    return Option(partial(parse_choice, choices=choices), help, "NAME", choices[0])


def length_option(help: str, metavar: str, zero: bool = False) -> Option:
    return Option(partial(parse_amount, shares=False, zero=zero), help, metavar)


def share_option(help: str, default: str | None = None) -> Option:
    help += "" if default is None else f"; default: {default}"
    return Option(parse_fraction, help, "SHARE", default)


class Keywords(dict[str, Option]):
    """This holds some groups' options by name. `single` ones come first, and replace a group's."""

    def __init__(self, *groups: Any, **single: Option) -> None:
        super().__init__(single)
        for group in groups:
            for name, annotation in group.__annotations__.items():
                option = single.get(name) or annotation.__metadata__[0]
                self[name] = option._replace(type=annotation.__origin__)

    def without(self, others: Container[str]) -> dict[str, Option]:
        return {name: option for name, option in self.items() if name not in others}

    def pick(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name in self}

    def parse(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Returns these options' checked values or defaults, leaving out those that are None."""
        return {
            name: parsed
            for name, option in self.items()
            if (value := given.get(name, option.default)) is not None
            and (parsed := option.parse(value, name, *map(given.get, option.needs))) is not None
        }


class _Described:
    """This gives `inspect` a function's full signature, so that importing us need not import it."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, Option]) -> None:
        self.__wrapped__ = function
        self._options = options

    @property
    def __signature__(self) -> Any:
        from inspect import Parameter, signature

        written = signature(self.__wrapped__)
        *explicit, _ = written.parameters.values()
        more = (
            Parameter(name, Parameter.KEYWORD_ONLY, default=option.default, annotation=option.type)
            for name, option in self._options.items()
            if name not in written.parameters
        )
        return written.replace(parameters=[*explicit, *more])


def takes(
    *groups: Keywords, hint: Callable[[str, str], str] | None = None
) -> Callable[[Function], Function]:
    """Shows a function's `**keywords` in its signature and its help, and refuses any other.

    `hint` may add to that refusal, given the function's name and the keyword.
    """
    options = {name: option for group in groups for name, option in group.items()}

    def decorate(function: Function) -> Function:
        code, title = function.__code__, function.__qualname__.removesuffix(".__init__")
        known = {*options, *code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            for name in keywords:
                if name not in known:
                    more = hint(title, name) if hint else ""
                    raise TypeError(f"{title} has no keyword {name!r}{more}")
            return function(*arguments, **keywords)

        checked.__wrapped__ = cast(Any, _Described(function, options))
        checked.__doc__ = _documented(function.__doc__ or "", options)
        return cast(Function, checked)

    return decorate


def _documented(doc: str, options: Mapping[str, Option]) -> str:
    last = doc.rpartition("\n")[2]
    indent = last if last.isspace() else ""  # The closing quotes show the indent.
    lines = ["Keywords:", *(f"    {name}: {option.help}" for name, option in options.items())]
    return doc.rstrip() + "\n" + "".join(f"\n{indent}{line}" for line in lines)
