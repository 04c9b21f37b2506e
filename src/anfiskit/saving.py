"""Save a model as a model file, or export it to another language, by the file's name."""

import warnings
from pathlib import PurePath
from typing import Any

from anfiskit.errors import ExportWarning
from anfiskit.files import PathLike, atomic_write
from anfiskit.formats.models import export

EXPORT_SUFFIXES = (".sql", ".js", ".mjs", ".c", ".xlsx", ".html")


def save(model: Any, path: PathLike, *, table: str = "data") -> None:
    """Save a fitted estimator, a forecaster or a system. The file is whole or not written.

    Parameters
    ----------
    model : FuzzySystem, ANFISRegressor, ANFISClassifier, ANFISForecaster or StructureSearch
    path : str or path
        ``.rules`` is rule text and ``.fis`` is MATLAB's format; both hold only the system, and an
        `ExportWarning` says what they leave out. ``.sql``, ``.js``, ``.mjs``, ``.c``, ``.xlsx`` and
        ``.html`` are exports, which predict without anfiskit and cannot be loaded again. Any other
        name gets JSON, which holds the whole model and loads to predict bit for bit the same.
    table : str
        The table that an SQL export selects from.
    """
    content, notices = model_file(model, PurePath(path).suffix, table=table)
    with atomic_write(path) as file:
        file.write(content)
    for notice in notices:
        warnings.warn(notice, ExportWarning, stacklevel=2)


def model_file(model: Any, suffix: str, *, table: str = "data") -> tuple[bytes, list[str]]:
    """Make what `save` would write to a file with this suffix, and say what that leaves out."""
    if suffix.lower() not in EXPORT_SUFFIXES:
        text, notices = export(model, suffix)
        return text.encode("utf-8"), notices

    from anfiskit.exports.answers import lower
    from anfiskit.exports.c_family import write_c, write_calculator, write_javascript
    from anfiskit.exports.sql import write_sql
    from anfiskit.exports.workbook import write_workbook
    from anfiskit.workflows.models import Model

    program = lower(Model.of(model))
    match suffix.lower():
        case ".xlsx":
            return write_workbook(program), []
        case ".sql":
            text = write_sql(program, table)
        case ".c":
            text = write_c(program)
        case ".html":
            text = write_calculator(program)
        case _:
            text = write_javascript(program)
    return text.encode("utf-8"), []
