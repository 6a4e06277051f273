"""Imports the libraries that only some features need."""

from importlib import import_module
from typing import Any


def need(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0].replace("_", "-")
        raise ImportError(f"{purpose} needs {package}: run `pip install {package}`") from None
