"""Draws pictures of results. They need matplotlib."""

from .picture import picture_format
from .rules import RuleChart
from .timeline import Timeline

__all__ = ["RuleChart", "Timeline", "picture_format"]
