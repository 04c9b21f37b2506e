"""Fields that choose a table's columns, for the forms that learn from it or score it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from anfiskit.errors import InputError
from anfiskit.notices import Option
from anfiskit.studio.forms import MISSING, MORE, WHERE, Field, Form, capitalized
from anfiskit.studio.items import Model, Table
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.frames import match_labels

MATCHING = "Columns for the inputs"
_MOST_CLASSES = 10


def outcome_fields(table: Table, entries: Mapping[str, Sequence[str]]) -> list[Field]:
    """Ask for the column to predict and, if it has two classes, for the one that matters."""
    target = next(iter(entries.get("target", ())), "")
    target = target if target in table.columns else table.defaults.target
    classes = classes_in(table, target)
    return [
        Field("target", "Column to predict", blank="").among(table.columns, table.defaults.target),
        Field("positive", "Class that matters").among(
            classes if len(classes) == 2 else (), table.defaults.positive
        ),
    ]


def classes_in(table: Table, name: str) -> list[str]:
    """List a column's values, if they are few."""
    column = table.column(name)
    return factorize(column)[1] if column.nunique() <= _MOST_CLASSES else []


def missing_field(table: Table) -> Field:
    """Ask for the values that mean missing, starting from those that the table was given."""
    return replace(MISSING, fold=MORE, default=["\n".join(table.missing)])


def row_fields(table: Table) -> list[Field]:
    """Ask which rows to learn from, and how to split them."""
    groups = {name: name for name in table.columns} | {"none": "None: rows are independent"}
    return [
        Field("task", "Task", choices=capitalized("regression", "classification"), fold=MORE),
        missing_field(table),
        WHERE,
        Field("group", "Keep together rows of one", choices=groups, fold=MORE),
        Field("time", "Test on later rows, by", blank="No column", fold=MORE).among(table.columns),
        Field("drop_duplicates", "Drop repeated rows", "switch", fold=MORE),
        Field("keep_outliers", "Keep outliers", "switch", fold=MORE),
    ]


def matching_fields(model: Model, table: Table) -> list[Field]:
    """Ask for the column of each input. Those that were not found by name are not folded away."""
    found, columns = match_labels(table.columns, model.input_names), table.columns
    return [
        Field(f"input:{name}", name, blank="", fold=MATCHING).among(columns, found[name])
        if name in found
        else Field(f"input:{name}", name, blank="Not found: choose a column").among(columns)
        for name in model.input_names
    ]


def matched_inputs(form: Form) -> dict[str, list[str]]:
    """Return the `inputs` keyword, unless each input has the column of its own name."""
    fields = [field for field in form.fields.values() if field.keyword.startswith("input:")]
    columns = [form.value(field.keyword) for field in fields]
    for k, (field, column) in enumerate(zip(fields, columns, strict=True)):
        if column is None:
            message = "The table has no column named {option}. Choose the one that holds it."
            raise InputError(message, option=Option(field.keyword))
        if column in columns[:k]:
            message = "{name} is chosen for two inputs. Choose another column for {option}."
            raise InputError(message, option=Option(field.keyword), name=column)
    return {} if columns == [next(iter(f.default), None) for f in fields] else {"inputs": columns}
