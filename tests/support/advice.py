"""Answers refusals as a user would, with the options that they name."""

import re

import pytest
from reading import transactions

from htkrimp import InputError


def advised(make_source, *answers):
    """The transactions once all answers are given. Each is options that a refusal has to name."""
    options = {}
    for answer in answers:
        with pytest.raises(InputError) as refusal:
            transactions(make_source(**options))
        for name in answer:
            assert re.search(rf"\b{name}\b", refusal.value.cause), (name, refusal.value.cause)
        options |= answer
    return transactions(make_source(**options))
