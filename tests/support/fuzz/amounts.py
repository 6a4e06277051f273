"""Counts, shares, durations and sizes: each is read within its limits, or refused by name."""

from datetime import timedelta

from htkrimp.model.parameters import MAX_COUNT, Share, format_amount, parse_amount, parse_size


def seeds():
    amounts = ["500", "1_000", "6%", ".25", "1e-3", "1.5d", "2 weeks", "90s", "256MB", "1.5 GiB"]
    return [amount.encode() for amount in amounts]


def read(parse, text):
    try:
        return parse(text, "the_argument")
    except ValueError as error:
        assert "the_argument" in str(error)
        return None


def check(data):
    text = data.decode("utf-8", "replace")
    size, amount = read(parse_size, text), read(parse_amount, text)
    assert size is None or 1 <= size <= MAX_COUNT
    if isinstance(amount, Share):
        assert 0 < amount.numerator <= amount.denominator
    elif isinstance(amount, timedelta):
        # It is shown to three digits, and what is shown can be typed back in.
        shown = read(parse_amount, format_amount(amount))
        assert amount.days > 10**7 or abs(shown - amount) <= amount / 100
    elif amount is not None:
        assert 1 <= amount == size
