"""What a table's columns mean: decided once, stored with a model, and used to read new rows."""

import warnings
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError, UnseenLevelWarning, count_of, first_few
from anfiskit.notices import Notice, Private, joined
from anfiskit.tables.frames import Table, as_array, as_pandas, has_names, named_columns
from anfiskit.tables.spelling import as_text, number_or_word

if TYPE_CHECKING:
    from anfiskit.tables.series.lags import Lags

MissingCode = float | str

QUANTILE_LEVELS = (0.0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1.0)
# Inner quantiles come from about this many rows, which settles them to a hundredth of a level.
_SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class Summary:
    """A column over the training rows, unweighted. It holds no row.

    Attributes
    ----------
    missing_share : float
    quantiles : tuple of float
        Of a numeric column's known values, at `QUANTILE_LEVELS`. Empty if none is known.
    frequencies : tuple of float
        Each level's share of a category's known values.
    """

    missing_share: float
    quantiles: tuple[float, ...] = ()
    frequencies: tuple[float, ...] = ()

    @property
    def low(self) -> float:
        """The least value, or NaN."""
        return self.quantile(0.0)

    @property
    def median(self) -> float:
        """The median, or NaN."""
        return self.quantile(0.5)

    @property
    def high(self) -> float:
        """The greatest value, or NaN."""
        return self.quantile(1.0)

    def quantile(self, level: float) -> float:
        """Return the quantile at one of `QUANTILE_LEVELS`, or NaN if there are none."""
        return self.quantiles[QUANTILE_LEVELS.index(level)] if self.quantiles else np.nan


@dataclass(frozen=True)
class ColumnSchema:
    """How one column is read.

    Attributes
    ----------
    name : str
    levels : tuple of str or None
        A category's levels, which other spellings are read as. None for numbers.
    missing_codes : tuple
        Numbers and words that mean missing.
    ordered : bool
        Whether the order of the levels was given.
    summary : Summary or None
        None in a model from release 0.1, and for rules that were never fitted.
    """

    name: str
    levels: tuple[str, ...] | None = None
    missing_codes: tuple[MissingCode, ...] = ()
    ordered: bool = False
    summary: Summary | None = None

    @classmethod
    def infer(
        cls, name: str, cells: Any, missing_codes: Sequence[Any] = (), *, categorical: bool = False
    ) -> tuple["ColumnSchema", list[Notice]]:
        """Decide whether an array or a series holds numbers or levels, and name any respelling.

        >>> ColumnSchema.infer("ward", np.array(["b", "A", "a", "a", "n/a"]))[0].levels
        ('a', 'b')
        """
        if cells.dtype.kind in "fiu" and not categorical:
            return cls(name).with_codes(missing_codes), []
        from anfiskit.tables.columns.inference import infer_column  # brings pandas

        return infer_column(name, cells, missing_codes, categorical=categorical)

    def with_codes(self, codes: Sequence[Any]) -> Self:
        """Add values that mean missing."""
        if not len(codes):
            return self
        texts = (as_text(code).strip() for code in codes if code is not None and code == code)
        added = texts if self.levels is not None else map(number_or_word, texts)
        return replace(self, missing_codes=tuple(dict.fromkeys([*self.missing_codes, *added])))

    def read(self, cells: Any) -> tuple[Floats, dict[str, int]]:
        """Return numbers or positions of levels, with NaN for missing; and count unknown levels."""
        if self.levels is not None or cells.dtype.kind not in "fiub":
            from anfiskit.tables.columns.inference import read_cells  # brings pandas

            return read_cells(cells, self)
        is_series = hasattr(cells, "iloc")
        values = cells.to_numpy(float, na_value=np.nan) if is_series else np.asarray(cells, float)
        for code in self.missing_codes:
            values = values if isinstance(code, str) else np.where(values == code, np.nan, values)
        return values, {}


class Encoded(NamedTuple):
    """Rows that have been read, and so must not be read again."""

    matrix: Floats


@dataclass(frozen=True)
class Schema:
    """The columns that a model reads, and what it was trained on. It is a model's `schema_`.

    Attributes
    ----------
    inputs, targets : tuple of ColumnSchema
        A classifier's one target has its classes for levels.
    classes : tuple
        The sorted labels, in their own type. Empty where the targets are numbers.
    positive : int or None
        The position of the class that a risk is about.
    n_rows : int
        The number of training rows, or 0 if that is not known.
    lags : Lags or None
        How the inputs are made from a series, if they are.

    Examples
    --------
    >>> schema = Schema((ColumnSchema("age", None, (999,)), ColumnSchema("sex", ("F", "M"))))
    >>> schema.read({"Sex": ["m", "f"], "Age": [999, 40]}).tolist()
    [[nan, 1.0], [40.0, 0.0]]
    """

    inputs: tuple[ColumnSchema, ...]
    targets: tuple[ColumnSchema, ...] = ()
    classes: tuple[Hashable, ...] = ()
    positive: int | None = None
    n_rows: int = 0
    lags: "Lags | None" = None

    @property
    def names(self) -> list[str]:
        """The inputs' names."""
        return [column.name for column in self.inputs]

    def __getitem__(self, name: str) -> ColumnSchema:
        return {column.name: column for column in (*self.targets, *self.inputs)}[name]

    def read(self, X: Table) -> Floats:
        """Return rows by inputs, with NaN for missing and each level as its position.

        A frame's or a mapping's columns are found by name, and an array's by their order. A level
        that is not known is missing, with a warning.
        """
        matrix, unseen = read_matrix(X, self.inputs)
        warn_of_unseen(unseen)
        return matrix

    def frame(self, matrix: Floats, index: Any = None) -> Any:
        """Turn rows that were read into a pandas frame of numbers and categories."""
        import pandas as pd

        def decoded(column: ColumnSchema, values: Floats) -> Any:
            if column.levels is None:
                return values
            codes = np.nan_to_num(values, nan=-1).astype(np.int64)
            return pd.Categorical.from_codes(codes, column.levels, column.ordered)

        return pd.DataFrame(
            dict(zip(self.names, map(decoded, self.inputs, matrix.T), strict=True)), index
        )

    def summarising(self, X: Floats, y: Floats) -> Self:
        """Add the summary of training rows, as they were read. Classes come as their positions."""
        inputs, targets = _summarised(self.inputs, X), _summarised(self.targets, y)
        return replace(self, inputs=inputs, targets=targets, n_rows=len(X))


def read_matrix(
    X: Table, columns: Sequence[ColumnSchema]
) -> tuple[Floats, dict[str, dict[str, int]]]:
    """Read as `Schema.read` does. Also return, by column, the rows of each unknown level."""
    if isinstance(X, Encoded):
        return X.matrix, {}
    X, names = as_pandas(X), [column.name for column in columns]
    if not names or has_names(X, names):
        cells = named_columns(X, names)
    else:
        array = as_array(X, names)
        if array.dtype.kind in "fiub" and not any(c.levels or c.missing_codes for c in columns):
            return np.ascontiguousarray(array, dtype=float), {}
        cells = list(array.T)
    n_rows = min({len(each) for each in cells} - {1} or {1}) if cells else len(X)
    matrix = np.empty((n_rows, len(columns)))
    unseen, faults = {}, []
    for j, column in enumerate(columns):
        try:
            matrix[:, j], unseen[column.name] = column.read(cells[j])
        except InputError as error:
            faults.append(error.notice)
    if faults:
        raise InputError(joined(faults, "\n"))
    return matrix, {name: levels for name, levels in unseen.items() if levels}


def warn_of_unseen(unseen: dict[str, dict[str, int]]) -> None:
    """Warn of the unknown levels that `read_matrix` found."""
    for name, levels in unseen.items():
        warnings.warn(unseen_notice(name, levels), UnseenLevelWarning, stacklevel=5)


def unseen_notice(name: str, levels: Collection[str]) -> Notice:
    """Say that a column has levels that its schema lacks."""
    return Notice(
        "{column} has {count} that the model does not know, treated as missing{levels}.",
        kind="unseen_levels",
        column=name,
        count=count_of(len(levels), "level"),
        levels=Private(f": {first_few(levels)}", ""),
    )


def class_probabilities(answers: Floats, positive: int | None) -> Floats:
    """Give each class a column, from a system's outputs. A lone output is the positive class's."""
    chances = answers.clip(0, 1)  # an expert's formula can stray beyond
    if chances.shape[1] > 1:
        return chances
    return np.hstack([1 - chances, chances] if positive else [chances, 1 - chances])


def decide(probabilities: Floats, positive: int | None, threshold: float | None = None) -> Ints:
    """Give each row the positive class from its threshold up, and else the likeliest other.

    The threshold is 0.5 by default for two classes, and there is none for more.

    >>> decide(np.array([[0.5, 0.5], [0.3, 0.7]]), positive=0).tolist()
    [0, 1]
    """
    if threshold is None and probabilities.shape[1] == 2:
        threshold = 0.5
    if threshold is None or positive is None:
        return np.asarray(probabilities.argmax(axis=1))
    ranked = probabilities.copy()
    ranked[:, positive] = np.where(ranked[:, positive] >= threshold, 2, -1)
    return np.asarray(ranked.argmax(axis=1))


def sorted_sample(matrix: Floats) -> Floats:
    """Sort each column of a sample of rows, with its true extremes. NaN comes last."""
    if len(matrix) < 2 * _SAMPLE_ROWS:
        return np.sort(matrix, axis=0)
    ends = [_reduce_rows(pick, matrix) for pick in (np.fmin, np.fmax)]
    return np.sort(np.vstack([matrix[:: len(matrix) // _SAMPLE_ROWS], *ends]), axis=0)


def _reduce_rows(reduction: np.ufunc, matrix: Any) -> Any:
    """Reduce 64 rows abreast, since NumPy is slow along a short last axis."""
    whole, width = len(matrix) // 64 * 64, matrix.shape[1]
    abreast = reduction.reduce(matrix[:whole].reshape(-1, 64 * width)).reshape(64, width)
    return reduction.reduce(np.vstack([abreast, matrix[whole:]]))


def _summarised(columns: Sequence[ColumnSchema], matrix: Floats) -> tuple[ColumnSchema, ...]:
    sample = sorted_sample(matrix)
    n_known = len(sample) - np.isnan(sample).sum(axis=0)
    places = np.rint(np.outer(QUANTILE_LEVELS, n_known - 1)).astype(int)
    quantiles = np.take_along_axis(sample, places, axis=0).T.tolist()
    gaps = _reduce_rows(np.add, np.isnan(matrix)) / len(matrix)
    described = []
    for j, column in enumerate(columns):
        if column.levels is None:
            summary = Summary(float(gaps[j]), tuple(quantiles[j]) if n_known[j] else ())
        else:
            known = matrix[~np.isnan(matrix[:, j]), j].astype(np.int64)
            shares = np.bincount(known, minlength=len(column.levels)) / max(len(known), 1)
            summary = Summary(float(gaps[j]), (), tuple(shares.tolist()))
        described.append(replace(column, summary=summary))
    return tuple(described)
