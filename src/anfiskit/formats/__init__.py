"""Files to objects and back."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from anfiskit.formats.models import load, save
    from anfiskit.formats.tables import read_table

__all__ = ["load", "read_table", "save"]

# Models need Numba and tables need pandas. Neither should wait for the other.
_HOMES = {"load": "models", "read_table": "tables", "save": "models"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'anfiskit.formats' has no attribute {name!r}")
    return getattr(import_module(f"anfiskit.formats.{_HOMES[name]}"), name)
