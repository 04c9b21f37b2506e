"""The forms' fields. Each stands for one keyword of the library, and is passed only if filled."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from shiny import Inputs, ui
from shiny.ui import Tag

from anfiskit.errors import InputError

Kind = Literal["one", "several", "text", "lines", "count", "switch"]
_YES_NO = {"True": True, "False": False}


@dataclass(frozen=True)
class Field:
    """A control for one keyword.

    Attributes
    ----------
    keyword, label : str
    kind : {"one", "several", "text", "lines", "count", "switch"}
    blank : str
        What an empty control says. A choice of one that has none cannot be left empty.
    choices : mapping, optional
        Labels by value. The default is the table's columns.
    last : (value, label), optional
        One more choice, after those.
    """

    keyword: str
    label: str
    kind: Kind = "one"
    blank: str = "Automatic"
    choices: Mapping[str, str] | None = None
    last: tuple[str, str] | None = None

    def control(self, form: str, columns: Sequence[str] = (), chosen: Any = None) -> Tag:
        """Make the control, for the form of this name."""
        id_, choices = f"{form}_{self.keyword}", dict(self.choices or {c: c for c in columns})
        choices |= [self.last] if self.last else []
        match self.kind:
            case "one":
                choices = {"": self.blank} | choices if self.blank else choices
                return ui.input_select(id_, self.label, choices, selected=chosen)
            case "several":
                options: Any = {"placeholder": self.blank}
                return ui.input_selectize(
                    id_, self.label, choices, selected=chosen, multiple=True, options=options
                )
            case "switch":
                return ui.input_checkbox(id_, self.label)
            case "lines":
                return ui.input_text_area(id_, self.label, rows=2, placeholder=self.blank)
        text = "" if chosen is None else str(chosen)
        return ui.input_text(id_, self.label, text, placeholder=self.blank)

    def read(self, form: str, inputs: Inputs) -> Any:
        """Return the keyword's value, or None if the control is empty."""
        control = inputs[f"{form}_{self.keyword}"]
        if not (control.is_set() and (value := control())):
            return None
        match self.kind:
            case "several":
                return list(value)
            case "lines":
                return [line.strip() for line in value.splitlines() if line.strip()] or None
            case "count" if not value.strip().isdecimal():
                raise InputError(f"“{self.label}” takes a whole number, not {value}.")
            case "count":
                return int(value)
        return _YES_NO.get(value, value) if self.choices else value


def _each(*words: str) -> dict[str, str]:
    return {word: word.capitalize() for word in words}


_ORDERS = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
_WHERE = Field("where", "Keep rows where", "lines", "One test a line, such as age>=60")

READING = (
    Field("sheet", "Sheet", "text"),
    Field("header", "Line of the column names", "count"),
    Field("date_format", "Order of dates", choices=_ORDERS),
    Field("decimal", "Decimal mark", choices=_each("point", "comma")),
    Field("separator", "Separator", "text"),
    Field("encoding", "Encoding", "text"),
    Field("text", "Columns to keep as text", "lines", "One name a line"),
)
SERIES = (
    Field("value", "Column to forecast"),
    Field("time", "Date column"),
    Field("series", "One series for each", "several"),
    Field("only", "Only these series", "several", "All"),
    _WHERE,
    Field("weeks", "Numbered weeks", choices={"iso": "ISO", "mmwr": "MMWR"}),
)
FORECASTER = (
    Field("horizon", "Steps ahead", "count", "14 days, 4 weeks or 3 months"),
    Field("every", "Add up by", blank="As in the table", choices=_each("week", "month")),
    Field("cumulative", "Running totals", choices={"True": "Yes", "False": "No"}),
    Field("duplicates", "Repeated dates", blank="Refuse", choices=_each("sum", "mean", "max")),
)
SELECTION = (
    Field("target", "Column to predict", blank=""),
    Field("positive", "Class that matters"),
    Field("inputs", "Inputs", "several", "Every useful column"),
    Field("drop", "Leave out", "several", "Only identifiers and dates"),
    Field("task", "Task", choices=_each("regression", "classification")),
    Field("categorical", "Numbers that are codes", "several", "None"),
    Field("missing", "Values that mean missing", "lines", "One a line, such as glucose=0"),
    _WHERE,
    Field("group", "Keep together rows of one", last=("none", "None: rows are independent")),
    Field("time", "Test on later rows, by", blank="No column"),
    Field("drop_duplicates", "Drop repeated rows", "switch"),
)
ESTIMATOR = (Field("n_rules", "Number of rules", "count"),)
TUNING = (
    Field("inputs", "Inputs, in the rules' order", "several", "Found by name"),
    *(field for field in SELECTION if field.keyword not in ("inputs", "drop", "categorical")),
)


def filled(fields: Iterable[Field], form: str, inputs: Inputs) -> dict[str, Any]:
    """Return the keywords that a form gives."""
    values = {field.keyword: field.read(form, inputs) for field in fields}
    return {keyword: value for keyword, value in values.items() if value is not None}


def with_labels(text: str, fields: Iterable[Field]) -> str:
    """Name these fields where the library's text, plain or HTML, names its options.

    >>> with_labels("Choose with --value, or give --weeks iso.", SERIES)
    'Choose with “Column to forecast”, or give “Numbered weeks: ISO”.'
    >>> with_labels("Give --date-format dmy or --date-format mdy.", SERIES)
    'Give “Order of dates” on the Data screen.'
    >>> with_labels('Set duplicates="sum".', FORECASTER)
    'Set “Repeated dates: Sum”.'
    """
    for field in (*fields, *READING):
        option = "--" + field.keyword.replace("_", "-")
        place = " on the Data screen" * (field in READING)
        text = re.sub(rf"{option} \w+ or {option} \w+", option, text)
        for value, label in (field.choices or {}).items():
            setting = rf"""(?:{option} |\b{field.keyword}=)("|&#34;|){value}\b\1"""
            text = re.sub(setting, f"“{field.label}: {label}”{place}", text)
        text = re.sub(rf"{option}(?![\w-])", f"“{field.label}”{place}", text)
    return text
