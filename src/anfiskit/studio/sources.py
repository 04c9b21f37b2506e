"""The tables and rules that a tab works on, and the columns to offer first."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.resources import files
from itertools import takewhile
from pathlib import PurePath
from textwrap import fill
from typing import Any, NamedTuple, Self

import pandas as pd

from anfiskit.datasets import EXAMPLES
from anfiskit.errors import InputError
from anfiskit.files import decode
from anfiskit.formats.models import MODEL_SUFFIXES, load, parse, system_of
from anfiskit.formats.tables import read_table
from anfiskit.fuzzy import FuzzySystem
from anfiskit.reports.forecasts import RULES_EXPLAINED
from anfiskit.studio.script import Attribute, Call, Item, Variable, assign
from anfiskit.tables.columns.kinds import kind_of, names_identifiers, words_in
from anfiskit.tables.columns.roles import why_not_an_input
from anfiskit.tables.series.layouts import names_a_measure
from anfiskit.workflows.series import LongTable, SeriesChoice, select_series

# Rule text is read again at each edit, and past this that is no longer quick.
MAX_RULE_TEXT = 1_000_000
_TARGET_WORDS = {"target", "outcome", "class", "label", "result", "diagnosis", "death", "died", "y"}


class File(NamedTuple):
    """A file's name as the user knows it, and what it holds."""

    name: str
    data: bytes

    @property
    def is_model(self) -> bool:
        """Whether it is named as a model is. Any other file is taken for a table."""
        return PurePath(self.name).suffix.lower() in MODEL_SUFFIXES

    @property
    def title(self) -> str:
        """The name without its folder."""
        return PurePath(self.name).name

    @property
    def stem(self) -> str:
        """What the names of files made from it begin with."""
        return PurePath(self.title.removesuffix(".gz")).stem


@dataclass(frozen=True, eq=False)
class Data:
    """A table, and what its forms start with.

    Attributes
    ----------
    title, stem : str
        For the page, and for the names of downloads.
    table : Variable
    target, positive : str
        A guess at the column to predict, and at the class that matters.
    value : str
        A guess at the column to forecast, if the library would not choose.
    found : dict
        The `time`, `value` and `series` that a forecast will take unless told otherwise.
    names : tuple of str
        The series.
    is_series : bool
        Whether it has one row for each date and series, and so is likely there to be forecast.
    dates : dict
        The `date_format` that it was read with, if any. Filters and headings need it too.
    """

    title: str
    stem: str
    table: Variable
    target: str
    positive: str = ""
    value: str = ""
    found: dict[str, str] = field(default_factory=dict)
    names: tuple[str, ...] = ()
    is_series: bool = False
    dates: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, file: File, options: Mapping[str, Any]) -> Self:
        """Read a file, with keywords for `read_table`."""
        frame = read_table(file.data, name=file.title, **options)
        table = Variable("table", Call(read_table, file.name, **options), frame)
        dates = {key: value for key, value in options.items() if key == "date_format"}
        return cls(file.title, file.stem, table, _likely_target(frame), dates=dates)._with_series()

    @classmethod
    def example(cls, key: str) -> Self:
        """Load one of the built-in tables."""
        example = EXAMPLES[key]
        table = assign("table", Call(example.load))
        return cls(example.title, key, table, example.target, example.positive or "")._with_series()

    @property
    def frame(self) -> pd.DataFrame:
        """The table itself."""
        return self.table.value

    @property
    def columns(self) -> list[str]:
        """The columns' names."""
        return list(map(str, self.frame.columns))

    def _with_series(self) -> Self:
        likely = _likely_value(self.frame)
        for value in dict.fromkeys(["", likely]):
            with suppress(InputError):
                long = select_series(self.frame, SeriesChoice(value=value or None, **self.dates))
                return self._knowing(long, value)
        return replace(self, value=likely)

    def _knowing(self, long: LongTable, value: str) -> Self:
        found = {"time": long.time, "series": long.series, "value": None if value else long.value}
        keys = long.frame[list(filter(None, [long.series, long.time]))]
        return replace(
            self,
            value=value,
            found={part: name for part, name in found.items() if name and name in self.frame},
            names=tuple(sorted(keys[long.series].unique())) if long.series else (),
            is_series=keys[long.time].dtype.kind == "M" and keys.duplicated().mean() < 0.05,
        )


@dataclass(frozen=True, eq=False)
class Rules:
    """A model with its rule text. The model is an estimator only until the text is edited.

    Text that a person wrote is also in `written`, so that it can be saved with its comments.
    """

    title: str
    stem: str
    model: Variable
    text: str
    written: Variable | None = None

    @classmethod
    def of(cls, title: str, stem: str, model: Variable) -> Self:
        """Take a model's rules: of a forecaster, those for one step ahead."""
        comment = ""
        if hasattr(model.value, "systems_"):
            title = f"{title}, one step ahead"
            model = assign("rules", Item(Attribute(model, "systems_"), 0))
            comment = (
                fill(RULES_EXPLAINED, 90, initial_indent="# ", subsequent_indent="# ") + "\n\n"
            )
        return cls(title, stem, model, _editable(f"{comment}{system_of(model.value)}"))

    @classmethod
    def typed(cls, title: str, stem: str, text: str) -> Self:
        """Read rule text."""
        written = assign("text", _editable(text))
        rules = assign("rules", Call(Attribute(FuzzySystem, "from_text"), written))
        return cls(title, stem, rules, text, written)

    @classmethod
    def read(cls, file: File) -> Self:
        """Read a model file. Rule text keeps its comments."""
        model = Variable("model", Call(load, file.name), parse(file.data, file.title))
        if file.name.lower().endswith(".rules"):
            return cls.typed(file.title, file.stem, decode(file.data, file.title))
        return cls.of(file.title, file.stem, model)

    @classmethod
    def example(cls) -> Self:
        """Load the published risk rules."""
        text = (files("anfiskit.datasets") / "covid_risk.rules").read_text(encoding="utf-8")
        return cls.typed("COVID-19 risk (not for clinical use)", "covid_risk", text)

    @property
    def system(self) -> FuzzySystem:
        """The rules themselves."""
        return system_of(self.model.value)

    def completed(self) -> Self:
        """Fill the gaps. The opening comment stays, since it may hold a caution or a credit."""
        comment = takewhile(lambda line: line.startswith("#"), self.text.splitlines(keepends=True))
        text = f"{''.join(comment)}\n{self.system.complete()}".lstrip()
        return self.typed(self.title, self.stem, text)


def _editable(text: str) -> str:
    if len(text) > MAX_RULE_TEXT:
        raise InputError(
            f"The studio takes up to {MAX_RULE_TEXT:,} characters of rule text, and this model "
            f"has {len(text):,}. Use `anfiskit show` and `anfiskit check`."
        )
    return text


def _likely_target(frame: pd.DataFrame) -> str:
    """Choose the last column that is named like an outcome, or else the last that could be one."""
    names = sorted(frame, key=lambda name: bool(_TARGET_WORDS & words_in(name)))[::-1]
    return str(next((name for name in names if not why_not_an_input(frame[name])), names[0]))


def _likely_value(frame: pd.DataFrame) -> str:
    """Choose the first column of numbers, preferring one that is named like a count."""
    names = sorted(frame, key=lambda name: (not names_a_measure(name), names_identifiers(name)))
    return str(next((name for name in names if kind_of(frame[name]) == "number"), ""))
