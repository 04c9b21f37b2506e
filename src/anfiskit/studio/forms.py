"""Forms. Each field stands for one keyword of the library, and is passed only if it is filled."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self
from urllib.parse import quote

from anfiskit.errors import InputError, first_few
from anfiskit.notices import Notice, Option, OptionNamer, as_keyword

Kind = Literal["one", "several", "tabs", "text", "lines", "count", "number", "switch", "slider"]
Entries = dict[str, list[str]]

MORE = "More options"
_YES_NO = {"True": True, "False": False}


@dataclass(frozen=True)
class Field:
    """A control for one keyword.

    Attributes
    ----------
    keyword, label : str
    kind : str
    blank : str
        What an empty control says. A choice of one that has none cannot be left empty.
    choices : mapping, optional
        Labels by value. A field that has an empty list to choose from is hidden.
    fold : str
        The heading that it is folded away under.
    default : sequence of str
        What it holds until the user changes it.
    least : int
        The smallest count.
    span : (low, high, step)
        A slider's.
    also_for : sequence of str
        Other keywords by which the library's messages may mean this field.
    hint : str
        A sentence under it, which keeps it in view even with nothing to choose from.
    """

    keyword: str
    label: str
    kind: Kind = "one"
    blank: str = "Automatic"
    choices: Mapping[str, str] | None = None
    fold: str = ""
    default: Sequence[str] = ()
    least: int = 1
    span: tuple[float, float, float] = (0, 1, 0.01)
    also_for: Sequence[str] = ()
    hint: str = ""

    @property
    def id(self) -> str:
        """Its part of an element's id."""
        return quote(self.keyword, safe="")

    def among(self, names: Iterable[str], *default: str) -> Self:
        """Give it these names to choose from."""
        return replace(self, choices={name: name for name in names}, default=default)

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
        is_yes_or_no = (self.choices or {}).get(text) in ("Yes", "No")
        return _YES_NO.get(text, entry[0]) if is_yes_or_no else entry[0]

    def _refusal(self, wanted: str, text: str) -> InputError:
        template = "{option} takes {wanted}, not {text}."
        return InputError(template, option=Option(self.keyword), wanted=wanted, text=text)


def capitalized(*words: str) -> dict[str, str]:
    """Label each choice by its own word."""
    return {word: word.capitalize() for word in words}


_ORDERS = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
READING = (
    Field("sheet", "Sheet", "text"),
    Field("header", "Line of the column names", "count", "Automatic; 0 if there is none", least=0),
    Field("date_format", "Order of dates", choices=_ORDERS),
    Field("decimal", "Decimal mark", choices=capitalized("point", "comma")),
    Field("separator", "Separator", "text"),
    Field("encoding", "Encoding", "text"),
    Field("text", "Columns to keep as text", "lines", "One name a line"),
)
WHERE = Field("where", "Keep rows where", "lines", "One test a line, such as age>=60", fold=MORE)
MISSING = Field("missing", "Values that mean missing", "lines", "One a line, such as glucose=0")


@dataclass
class Draft:
    """What was typed in a form, and why the `action` last asked of it failed, if it did."""

    entries: Entries = field(default_factory=dict)
    action: str = ""
    error: Notice | None = None
    notices: Sequence[Notice] = ()


class Form:
    """Fields, with what was typed in them."""

    def __init__(self, name: str, fields: Iterable[Field], draft: Draft) -> None:
        self.name, self.draft = name, draft
        self.fields = {each.keyword: self._keeping_chosen(each) for each in fields}
        self.name_option: OptionNamer = partial(name_option, tuple(self.fields.values()))

    @property
    def folds(self) -> dict[str, list[Field]]:
        """The fields, by the heading that they are under."""
        folds: dict[str, list[Field]] = {"": []}
        for each in self.fields.values():
            folds.setdefault(each.fold, []).append(each)
        return folds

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
            if (field := self.fields.get(keyword)) and "".join(entry) == "".join(field.default):
                del self.draft.entries[keyword]

    def entry(self, field: Field) -> Sequence[str]:
        """Return what a control holds."""
        entry = self.draft.entries.get(field.keyword, field.default)
        if field.kind not in ("one", "tabs"):
            return entry
        choices = field.choices or {}
        offered = [*([""] if field.blank else []), *choices]
        return [each for each in (*entry, *field.default, *offered) if each in offered][:1]

    def is_in_use(self, fields: Iterable[Field]) -> bool:
        """Say whether any of these fields is changed or at fault, and so should be in view."""
        return any(f is self.field_at_fault or f.keyword in self.draft.entries for f in fields)

    def value(self, keyword: str) -> Any:
        """Return a field's value, or None if it is empty or absent."""
        field = self.fields.get(keyword)
        return field.parse(self.entry(field)) if field else None

    def keywords(self, fields: Iterable[Field]) -> dict[str, Any]:
        """Return the keywords that some of the fields give."""
        values = {each.keyword: self.value(each.keyword) for each in fields}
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
            if field and (is_switch or str(option.value) in (field.choices or {})):
                remedies[f"Use {self.name_option(option)}"] = {field.keyword: [str(option.value)]}
        if MISSING.keyword in self.fields and (codes := missing_codes(notice)):
            lines = dict.fromkeys([*(self.value(MISSING.keyword) or ()), *codes.values()])
            label = f"Treat {first_few(f'“{word}”' for word in codes)} as missing"
            remedies[label] = {MISSING.keyword: ["\n".join(lines)]}
        return remedies

    def _keeping_chosen(self, field: Field) -> Field:
        """Leave what was ticked on offer when a list changes, so that no choice lapses unseen."""
        if field.kind != "several":
            return field
        ticked = {name: name for name in self.entry(field)}
        return replace(field, choices={**(field.choices or {}), **ticked})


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
        shown = ", ".join((field.choices or {}).get(str(v), str(v)) for v in values)
        is_bare = option.value is None or field.kind == "switch"
        return f"“{field.label}”" if is_bare else f"“{field.label}: {shown}”"
    if _field_for(option, READING):
        return f"{name_option(READING, option)} under “How the file is read”"
    return f"{as_keyword(option)} (in Python)"


def _field_for(option: Option, fields: Iterable[Field]) -> Field | None:
    return next((f for f in fields if option.keyword in (f.keyword, *f.also_for)), None)
