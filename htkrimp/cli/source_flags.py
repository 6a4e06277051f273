"""The flags that say what to read and how: one for each keyword of `read`."""

from argparse import ArgumentParser, Namespace

from ..sources import Source, read


def add_source_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--keep-blank", action="store_true", help="count a blank line as an empty transaction"
    )


def source_from(arguments: Namespace) -> Source:
    """What `arguments.files` names."""
    return read(arguments.files, keep_blank=arguments.keep_blank)
