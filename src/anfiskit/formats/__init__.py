"""Files to objects and back."""

from typing import TYPE_CHECKING

from anfiskit.lazy import lazy_names

if TYPE_CHECKING:
    from anfiskit.formats.models import load, save
    from anfiskit.formats.tables import read_table

__all__ = ["load", "read_table", "save"]

# Models need Numba and tables need pandas. Neither should wait for the other.
__getattr__ = lazy_names(__name__, {"models": "load save", "tables": "read_table"})
