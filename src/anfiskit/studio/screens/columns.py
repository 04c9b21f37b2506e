"""Fields that choose a table's columns and rows, for the forms that learn from it or score it."""

from typing import Any

from anfiskit.errors import InputError
from anfiskit.notices import Option
from anfiskit.studio.forms import Field, Layout, menu, take
from anfiskit.studio.items import Model, Table
from anfiskit.studio.script import Call
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.frames import match_labels
from anfiskit.workflows import Selection

WHERE = Field("where", "Keep rows where", "lines", "One test a line, such as age>=60")
_MOST_CLASSES = 10


def outcome_fields(table: Table, typed: list[str]) -> Layout:
    """Ask for the column to predict and, if it has two classes, for the one that matters."""
    classes = classes_in(table, next(filter(table.columns.__contains__, typed), table.target))
    two = classes if len(classes) == 2 else ()
    return [
        Field("target", "Column to predict", "one", "", table.columns, table.target),
        Field("positive", "Class that matters", among=two, default=table.positive),
    ]


def classes_in(table: Table, name: str) -> list[str]:
    """List a column's values, if they are few."""
    column = table.column(name)
    return factorize(column)[1] if column.nunique() <= _MOST_CLASSES else []


def missing_field(table: Table | None = None) -> Field:
    """Ask for the values that mean missing, starting from those that the table was given."""
    blank, known = "One a line, such as glucose=0", "\n".join(table.missing if table else ())
    return Field("missing", "Values that mean missing", "lines", blank, default=known)


def row_fields(table: Table) -> Layout:
    """Ask which rows to learn from, and how to split them."""
    groups = {name: name for name in table.columns} | {"none": "None: rows are independent"}
    return [
        menu("task", "Task", "regression", "classification"),
        missing_field(table),
        WHERE,
        Field("group", "Keep together rows of one", among=groups),
        Field("time", "Test on later rows, by", "one", "No column", table.columns),
        Field("drop_duplicates", "Drop repeated rows", "switch"),
        Field("keep_outliers", "Keep outliers", "switch"),
    ]


def take_selection(values: dict[str, Any], table: Table) -> Call:
    """Take the choice of columns and rows out of a form's values."""
    return Call(Selection, **take(values, Selection), **table.dates)


def matching_fields(model: Model, table: Table) -> Layout:
    """Ask for the column of each input. Those that were found by name are folded away."""
    found, columns = match_labels(table.columns, model.input_names), table.columns
    lacking = [name for name in model.input_names if name not in found]
    return [
        *(Field(f"input:{n}", n, "one", "Not found: choose a column", columns) for n in lacking),
        "Columns for the inputs",
        *(Field(f"input:{n}", n, "one", "", columns, column) for n, column in found.items()),
    ]


def with_inputs(values: dict[str, Any], model: Model, table: Table) -> dict[str, Any]:
    """Gather the matched columns as `inputs`, unless each input has the column of its own name."""
    chosen: dict[str, str] = {}
    for name in model.input_names:
        option = Option(f"input:{name}")
        if (column := values.pop(option.keyword, None)) is None:
            message = "The table has no column named {option}. Choose the one that holds it."
            raise InputError(message, option=option)
        if column in chosen.values():
            message = "{name} is chosen for two inputs. Choose another column for {option}."
            raise InputError(message, option=option, name=column)
        chosen[name] = column
    is_by_name = chosen == match_labels(table.columns, model.input_names)
    return values if is_by_name else values | {"inputs": list(chosen.values())}
