"""What a workspace holds: tables, models and results. None is ever changed, only replaced."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from secrets import token_hex
from textwrap import fill
from typing import Any, ClassVar, NamedTuple, Self

import pandas as pd

from anfiskit.errors import InputError, count_of
from anfiskit.formats.models import system_of
from anfiskit.fuzzy import FuzzySystem
from anfiskit.notices import Notice
from anfiskit.reports.forecasts import RULES_EXPLAINED
from anfiskit.studio.script import Attribute, Call, File, Subscript, Variable, assign

# Rule text is read again at each edit, and past this that is no longer quick.
MAX_RULE_TEXT = 1_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Item:
    """Something with a name. The workspace keeps names apart, and downloads are named by them."""

    kind: ClassVar[str]
    name: str
    about: str = ""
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
    variable: Variable


class Defaults(NamedTuple):
    """What the forms start with for a table.

    Attributes
    ----------
    target, positive : str
        A guess at the column to predict, and at the class that matters.
    value : str
        A guess at the column to forecast, if the library would not choose.
    inferred : dict
        The `time`, `value` and `series` that a forecast takes unless told otherwise.
    series_names : tuple of str
    is_series : bool
        Whether it has one row for each date and series, and so is likely there to be forecast.
    """

    target: str
    positive: str = ""
    value: str = ""
    inferred: Mapping[str, str] = {}
    series_names: tuple[str, ...] = ()
    is_series: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(Item):
    """A table.

    Attributes
    ----------
    variable : Variable
    defaults : Defaults
    file : File or None
        None for an example.
    reading : dict
        The keywords that the file was read with.
    missing : sequence of str
        Values that mean missing, such as "glucose=0", for the forms to start with.
    notices : sequence of Notice
    """

    kind = "table"
    variable: Variable
    defaults: Defaults
    file: File | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    missing: Sequence[str] = ()
    notices: Sequence[Notice] = ()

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
    """A model and its rule text, which may have faults.

    Attributes
    ----------
    text : str
    variable : Variable or None
        The model that the last faultless text gave.
    fault : str
        Why the present text cannot be read.
    original : Model or None
        The model before its text was edited.
    written : Variable or None
        The text, if a person wrote it, so that it can be saved with its comments.
    """

    kind = "model"
    text: str
    variable: Variable | None = None
    fault: str = ""
    original: "Model | None" = None
    written: Variable | None = None

    @classmethod
    def of(cls, name: str, about: str, variable: Variable) -> Self:
        """Take a model's rules: of a forecaster, those for one step ahead."""
        comment = ""
        if hasattr(variable.value, "systems_"):
            about = f"{about}, one step ahead"
            variable = assign("rules", Subscript(Attribute(variable, "systems_"), 0))
            comment = fill(RULES_EXPLAINED, 90, initial_indent="# ", subsequent_indent="# ")
        text = f"{comment}\n\n{system_of(variable.value)}".lstrip()
        return cls(name=name, about=about, text=text, variable=variable)

    @classmethod
    def typed(cls, name: str, about: str, text: str) -> Self:
        """Take rule text, with or without faults."""
        return cls(name=name, about=about, text="")._with_text(text)

    @property
    def system(self) -> FuzzySystem | None:
        """The last rules that could be read."""
        return system_of(self.variable.value) if self.variable else None

    @property
    def input_names(self) -> list[str]:
        """The names of the rules' inputs."""
        return [variable.name for variable in self.system.inputs] if self.system else []

    @property
    def target_names(self) -> list[str]:
        """The names that a column of its outcomes would have."""
        schema = getattr(self.variable and self.variable.value, "schema_", None)
        outputs = schema.targets if schema else self.system.outputs if self.system else ()
        return [output.name for output in outputs]

    @property
    def is_fitted(self) -> bool:
        """Whether it is an estimator, and not a bare system."""
        return self.variable is not None and self.variable.value is not self.system

    @property
    def n_classes(self) -> int:
        """The number of a fitted classifier's classes, or else 0."""
        return len(getattr(self.variable and self.variable.value, "classes_", ()))

    @property
    def is_edited(self) -> bool:
        """Whether the rules differ from those that were opened or learned."""
        before = self.original and self.original.system
        return before is not None and before != self.system

    @property
    def size(self) -> str:
        """Its rules and inputs, counted."""
        if (system := self.system) is None:
            return "No rules yet"
        return f"{count_of(system.n_rules, 'rule')}, {count_of(len(system.inputs), 'input')}"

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
            variable = assign("rules", Call(Attribute(FuzzySystem, "from_text"), written))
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
    """A finished analysis.

    Attributes
    ----------
    screen : str
        The screen that shows it.
    sources : sequence of Item
        The table, and any model, as they were when it was made.
    value : object
        What the library returned.
    html : str
        The report.
    notices : sequence of str
        Those to show above the report, which has its own.
    downloads : sequence of Download
    model_id : str
        The model that it learned, if any.
    """

    kind = "result"
    screen: str
    sources: Sequence[Item]
    value: Any
    html: str
    notices: Sequence[str]
    downloads: Sequence[Download]
    model_id: str = ""


def stem_of(file_name: str) -> str:
    """Drop a name's suffix.

    >>> stem_of("pima.csv.gz"), stem_of("patients")
    ('pima', 'patients')
    """
    return PurePath(file_name.removesuffix(".gz")).stem
