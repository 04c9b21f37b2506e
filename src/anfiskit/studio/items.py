"""What a workspace holds: tables, models and results. None is ever changed, only replaced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from secrets import token_hex
from textwrap import fill
from typing import Any, ClassVar, NamedTuple, Self

import pandas as pd

from anfiskit.errors import InputError
from anfiskit.formats.models import system_of
from anfiskit.fuzzy import FuzzySystem
from anfiskit.notices import Notice
from anfiskit.reports.forecasts import RULES_EXPLAINED
from anfiskit.studio.script import Call, File, Variable, assign
from anfiskit.tables.schema import Schema

# Rule text is read again at each edit, and past this that is no longer quick.
MAX_RULE_TEXT = 1_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Item:
    """Something with a name. The workspace keeps names apart, and downloads are named by them."""

    kind: ClassVar[str]
    name: str
    about: str = ""
    screen: str = "data"  # the one that shows it
    sources: Sequence["Item"] = ()  # what it was made from, as they were then
    notices: Sequence[Notice] = ()
    id: str = field(default_factory=lambda: token_hex(4))

    @property
    def stem(self) -> str:
        """What the names of files made from it begin with."""
        return self.name


@dataclass(frozen=True, eq=False, kw_only=True)
class RefusedFile(Item):
    """A file that could not be read as a table. Other options may yet read it."""

    kind = "file"
    file: File


@dataclass(frozen=True, eq=False, kw_only=True)
class HubFile(Item):
    """A forecast hub's tasks.json."""

    kind = "hub"
    screen: str = "forecast"
    variable: Variable


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(Item):
    """A table, and what the forms start with for it."""

    kind = "table"
    variable: Variable
    file: File | None = None  # an example has none
    reading: Mapping[str, Any] = field(default_factory=dict)  # the keywords for `read_table`
    missing: Sequence[str] = ()  # such as "glucose=0"
    target: str = ""  # a guess at the column to predict
    positive: str = ""
    value: str = ""  # a guess at the column to forecast, if the library would not choose
    inferred: Mapping[str, str] = field(default_factory=dict)  # the library's time, value, series
    series_names: Sequence[str] = ()
    hub_targets: Sequence[str] = ()
    is_series: bool = False  # with a row for each date and series, it is there to be forecast

    @property
    def stem(self) -> str:
        """The name without its suffix."""
        return stem_of(self.name)

    @property
    def frame(self) -> pd.DataFrame:
        """The table itself."""
        return self.variable.value

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return list(map(str, self.frame.columns))

    def column(self, name: str) -> pd.Series:
        """Return a column by its name in `columns`."""
        return self.frame.iloc[:, self.columns.index(name)]

    @property
    def dates(self) -> dict[str, Any]:
        """The `date_format` that it was read with, if any. Filters and headings need it too."""
        return {key: value for key, value in self.reading.items() if key == "date_format"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Item):
    """A model and its rule text, which may have faults."""

    kind = "model"
    screen: str = "rules"
    text: str
    variable: Variable | None = None  # the model that the last faultless text gave
    fault: str = ""  # why the present text cannot be read
    original: "Model | None" = None  # the model before its text was edited
    written: Variable | None = None  # the text, if a person wrote it, to be saved as it stands

    @classmethod
    def of(cls, name: str, about: str, variable: Variable) -> Self:
        """Take a model's rules: of a forecaster, those for one step ahead."""
        comment = ""
        if hasattr(variable.value, "systems_"):
            about = f"{about}, one step ahead"
            variable = assign("rules", variable.dot("systems_").item(0))
            comment = fill(RULES_EXPLAINED, 90, initial_indent="# ", subsequent_indent="# ")
        text = f"{comment}\n\n{system_of(variable.value)}".lstrip()
        return cls(name=name, about=about, text=text, variable=variable)

    @classmethod
    def typed(cls, name: str, about: str, text: str) -> Self:
        """Take rule text, with or without faults."""
        return cls(name=name, about=about, text="")._with_text(text)

    @property
    def stem(self) -> str:
        """Edited rules have their own, so their script cannot replace the file that was opened."""
        return f"{self.name}-edited" if self.is_edited else self.name

    @cached_property
    def system(self) -> FuzzySystem | None:
        """The last rules that could be read."""
        return system_of(self.variable.value) if self.variable else None

    @property
    def input_names(self) -> list[str]:
        """The names of the rules' inputs."""
        return [variable.name for variable in self.system.inputs] if self.system else []

    @property
    def schema(self) -> Schema | None:
        """What a fitted model knows of its training columns. Bare rules have none."""
        return getattr(self.variable and self.variable.value, "schema_", None)

    @property
    def is_fitted(self) -> bool:
        """Whether it is an estimator, and not a bare system."""
        return self.variable is not None and self.variable.value is not self.system

    @property
    def n_classes(self) -> int:
        """The number of a fitted classifier's classes, or else 0."""
        return len(self.schema.classes) if self.schema else 0

    @property
    def is_edited(self) -> bool:
        """Whether the rules differ from those that were opened or learned."""
        before = self.original and self.original.system
        return before is not None and before != self.system

    def edited(self, text: str) -> Self:
        """Give it other text. While that says the same rules, a fitted model stays whole."""
        original = self.original or self
        model = replace(self._with_text(text), original=original)
        is_same = original.is_fitted and not model.is_edited
        return replace(model, variable=original.variable) if is_same else model

    def checked(self) -> Variable:
        """Return the model that the text says, or refuse while it has a fault."""
        if self.fault or self.variable is None:
            raise InputError(f"Correct the rule text of {self.name} first.\n{self.fault}")
        return self.variable

    def _with_text(self, text: str) -> Self:
        if len(text) > MAX_RULE_TEXT:
            raise InputError(
                f"The studio edits up to {MAX_RULE_TEXT:,} characters of rule text, and this has "
                f"{len(text):,}. Use `anfiskit show` and `anfiskit check`."
            )
        written = assign("text", text)
        try:
            variable = assign("rules", Call(FuzzySystem.from_text, written))
        except InputError as error:
            return replace(self, text=text, written=written, fault=str(error))
        return replace(self, text=text, written=written, fault="", variable=variable)


class Download(NamedTuple):
    """A file, and the call that writes it."""

    label: str
    name: str
    call: Call


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Item):
    """A finished analysis. Its notices are those that its report lacks."""

    kind = "result"
    value: Any  # what the job returned
    html: str
    downloads: Sequence[Download]
    model_id: str = ""  # the model that it learned, if any


def stem_of(file_name: str) -> str:
    """Drop a name's suffix.

    >>> stem_of("pima.csv.gz"), stem_of("patients")
    ('pima', 'patients')
    """
    return PurePath(file_name.removesuffix(".gz")).stem
