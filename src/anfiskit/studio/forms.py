"""Forms. Each field stands for one keyword of the library, and is passed only if it is filled."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from inspect import signature
from typing import Any, Literal
from urllib.parse import quote

from anfiskit.errors import InputError, first_few
from anfiskit.notices import Notice, Option, OptionNamer, as_keyword

Kind = Literal["one", "several", "tabs", "text", "lines", "count", "number", "switch", "slider"]
Entries = dict[str, list[str]]

MORE = "More options"
YES_OR_NO = {"True": "Yes", "False": "No"}


@dataclass
class Field:
    """A control for one keyword."""

    keyword: str
    label: str
    kind: Kind = "one"
    blank: str = "Automatic"  # what it says when empty; a menu without this cannot be left empty
    among: Mapping[str, str] | Sequence[str] | None = None  # values, or labels by value
    default: str = ""
    least: int = 1  # of a count
    span: tuple[float, float, float] = (0, 1, 0.01)  # a slider's ends and step
    alias: str = ""  # another keyword by which the library's messages may mean this field
    hint: str = ""  # a sentence under it; without one, it is hidden while it has no choices

    def __post_init__(self) -> None:
        among = self.among or ()
        self.choices = dict(among) if isinstance(among, Mapping) else {name: name for name in among}
        self.id = quote(self.keyword, safe="")

    def parse(self, entry: Sequence[str]) -> Any:
        """Return the keyword's value, or None if the control is empty."""
        if not entry or not (text := entry[0].strip()):
            return None
        match self.kind:
            case "several":
                return list(entry)
            case "lines":
                return [line.strip() for line in text.splitlines() if line.strip()]
            case "switch":
                return True
            case "count" if not text.isdecimal() or int(text) < self.least:
                raise self._refusal(f"a whole number of {self.least} or more", text)
            case "count":
                return int(text)
            case "number" | "slider":
                try:
                    return float(text)
                except ValueError:
                    raise self._refusal("a plain number, such as 1500 or 0.2", text) from None
        return text == "True" if self.among is YES_OR_NO else entry[0]

    def _refusal(self, wanted: str, text: str) -> InputError:
        template = "{option} takes {wanted}, not {text}."
        return InputError(template, option=Option(self.keyword), wanted=wanted, text=text)


# Fields in their order. Those after a string are folded away under it.
Layout = Sequence[Field | str]


def menu(keyword: str, label: str, *words: str, blank: str = "Automatic") -> Field:
    """Offer one of the library's own words."""
    return Field(keyword, label, "one", blank, {word: word.capitalize() for word in words})


_ORDERS = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
READING = (
    Field("sheet", "Sheet", "text"),
    Field("header", "Line of the column names", "count", "Automatic; 0 if there is none", least=0),
    Field("date_format", "Order of dates", among=_ORDERS),
    menu("decimal", "Decimal mark", "point", "comma"),
    Field("separator", "Separator", "text"),
    Field("encoding", "Encoding", "text"),
    Field("text", "Columns to keep as text", "lines", "One name a line"),
)


@dataclass
class Draft:
    """What was typed in a form, and why the `action` last asked of it failed, if it did."""

    entries: Entries = field(default_factory=dict)
    action: str = ""
    error: Notice | None = None
    notices: Sequence[Notice] = ()


class Form:
    """Fields, by keyword and by the heading that they are under, with what was typed in them."""

    def __init__(self, name: str, layout: Layout, draft: Draft) -> None:
        self.name, self.draft = name, draft
        self.fields = {each.keyword: each for each in layout if isinstance(each, Field)}
        self.name_option: OptionNamer = partial(name_option, tuple(self.fields.values()))
        self.folds: dict[str, list[Field]] = {}
        heading = ""
        for each in layout:
            if isinstance(each, str):
                heading = each
                continue
            self.folds.setdefault(heading, []).append(each)
            if each.kind == "several":  # what was ticked stays on offer, so it cannot lapse unseen
                each.choices |= {name: name for name in self.entry(each)}

    @property
    def field_at_fault(self) -> Field | None:
        """The field that the error names, or else the one that holds the column that it names."""
        if (error := self.draft.error) is None:
            return None
        fields = self.fields.values()
        named = (_field_for(option, fields) for option in error.options)
        holding = (each for each in fields if error.facts.get("column") in self.entry(each))
        return next(filter(None, named), None) or next(holding, None)

    def keep(self, entries: Entries) -> None:
        """Keep what was typed. A field that is left as it started goes on following its default."""
        for keyword, entry in entries.items():
            self.draft.entries[keyword] = entry
            if keyword in self.fields and "".join(entry) == self.fields[keyword].default:
                del self.draft.entries[keyword]

    def entry(self, field: Field) -> Sequence[str]:
        """Return what a control holds."""
        default = [field.default] if field.default else []
        entry = self.draft.entries.get(field.keyword, default)
        if field.kind not in ("one", "tabs"):
            return entry
        offered = ["", *field.choices] if field.blank else list(field.choices)
        return [each for each in (*entry, *default, *offered) if each in offered][:1]

    def is_in_use(self, fields: Iterable[Field]) -> bool:
        """Say whether any of these fields is changed or at fault, and so should be in view."""
        return any(f is self.field_at_fault or f.keyword in self.draft.entries for f in fields)

    def values(self) -> dict[str, Any]:
        """Return the value of each field that is filled, by its keyword."""
        values = {keyword: each.parse(self.entry(each)) for keyword, each in self.fields.items()}
        return {keyword: value for keyword, value in values.items() if value is not None}

    def word(self, notice: Notice) -> str:
        """Word a notice with the labels of the fields."""
        return notice.worded(self.name_option)

    def remedies(self, notice: Notice) -> dict[str, Entries]:
        """Return, by a button's label, the entries that would do what a notice advises."""
        remedies = {}
        for option in notice.options:
            field = _field_for(option, self.fields.values())
            is_switch = field and field.kind == "switch" and option.value is True
            if field and (is_switch or str(option.value) in field.choices):
                remedies[f"Use {self.name_option(option)}"] = {field.keyword: [str(option.value)]}
        if (missing := self.fields.get("missing")) and (codes := missing_codes(notice)):
            lines = dict.fromkeys([*(missing.parse(self.entry(missing)) or ()), *codes.values()])
            label = f"Treat {first_few(f'“{word}”' for word in codes)} as missing"
            remedies[label] = {"missing": ["\n".join(lines)]}
        return remedies


def take(values: dict[str, Any], function: Callable[..., Any]) -> dict[str, Any]:
    """Take out of a form's values those that a function or a class has parameters for.

    >>> values = {"ndigits": 2, "title": "Beds"}
    >>> take(values, round), values
    ({'ndigits': 2}, {'title': 'Beds'})
    """
    return {name: values.pop(name) for name in signature(function).parameters if name in values}


def missing_codes(notice: Notice) -> dict[str, str]:
    """For each word that a notice found among numbers, give the code that makes it missing."""
    return {word: f"{notice.facts['column']}={word}" for word in notice.facts.get("words", ())}


def name_option(fields: Sequence[Field], option: Option) -> str:
    """Name an option by the label of its field.

    >>> name_option(READING, Option("decimal", "comma"))
    '“Decimal mark: Comma”'
    >>> name_option((), Option("sheet"))
    '“Sheet” under “How the file is read”'
    """
    if field := _field_for(option, fields):
        values = option.value if isinstance(option.value, list | tuple) else [option.value]
        shown = ", ".join(field.choices.get(str(v), str(v)) for v in values)
        is_bare = option.value is None or field.kind == "switch"
        return f"“{field.label}”" if is_bare else f"“{field.label}: {shown}”"
    if _field_for(option, READING):
        return f"{name_option(READING, option)} under “How the file is read”"
    return f"{as_keyword(option)} (in Python)"


def _field_for(option: Option, fields: Iterable[Field]) -> Field | None:
    return next((f for f in fields if option.keyword in (f.keyword, f.alias)), None)
