"""Name the series of a table, and find the series and targets that a user names."""

import re
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from anfiskit.arrays import Bools, Ints
from anfiskit.errors import InputError, suggest
from anfiskit.notices import Option
from anfiskit.tables.columns.filters import match_names
from anfiskit.tables.columns.kinds import kind_of, labels
from anfiskit.tables.columns.levels import respelled
from anfiskit.tables.spelling import fold


def series_names(
    table: pd.DataFrame, columns: Sequence[Hashable], notices: list[str] | None = None
) -> pd.Series:
    """Name each row's series, as a category, by its filled cells: "Ontario / Canada".

    With no columns the name is empty. A name that is spelled in several ways adds to `notices`.
    """
    if not columns:
        return pd.Series("", table.index, dtype="category")
    groups = table.groupby(list(columns), dropna=False, sort=False, observed=True).ngroup()
    examples = groups.drop_duplicates()  # text is slow, so only one row of each series is read
    examples = examples.iloc[np.argsort(-np.bincount(groups)[examples], kind="stable")]
    parts = [respelled(labels(table.loc[examples.index, name])) for name in columns]
    names = parts[0][0]
    for other, _ in parts[1:]:
        names = names.str.cat(other, sep=" / ").fillna(names).fillna(other)
    if notices is not None:
        notices += [notice for _, found in parts for notice in found]
    by_group = pd.Categorical(names.fillna("(blank)"))[np.argsort(examples.to_numpy())]
    return pd.Series(by_group[groups.to_numpy()], table.index)


def find_series(
    table: pd.DataFrame,
    series: Sequence[Hashable],
    values: Sequence[Hashable],
    typed: Sequence[str],
) -> tuple[Bools, list[Hashable]]:
    """Find the rows, and the columns among several `values`, of the series that were typed.

    A series answers to its name, to each part of its name, and to a code that goes with it.
    """
    own, aliases = _spellings(table, series) if series else ([], [])
    headers = {str(name): name for name in values} if len(values) > 1 else {}
    known = [*headers, *(name for each in own + aliases for name in each.dropna().unique())]
    rows, columns = np.zeros(len(table), dtype=bool), []
    for text in typed:
        for part, same in match_names(text, known).items():
            if not same:
                hint = suggest(part, known) if known else "the table holds only one."
                raise InputError(f"There is no series {part}; {hint}")
            columns += [headers[name] for name in same if name in headers]
            for spellings in (own, aliases):
                found = np.any([each.isin(same) for each in spellings], axis=0)
                rows |= found
                if found.any():
                    break
    return rows, columns


def match_series(given: ArrayLike, names: Sequence[str]) -> Ints:
    """Find each name's position, or -1: exactly, or despite case, punctuation and lost zeros.

    >>> match_series(["us", 1, "x"], ["01", "US"]).tolist()
    [1, 0, -1]
    """

    def loosely(name: str) -> str:
        return re.sub(r"^0+(?=\d+$)", "", re.sub(r"[\W_]+", "", fold(name)))

    exact = {name: row for row, name in enumerate(names)}
    codes, distinct = pd.factorize(np.asarray(given, str))
    loose = (
        {loosely(name): row for name, row in exact.items()} if set(distinct) - set(exact) else {}
    )
    rows = [exact[name] if name in exact else loose.get(loosely(name), -1) for name in distinct]
    return np.asarray(np.array(rows, np.int64)[codes])


def hub_targets(table: pd.DataFrame) -> pd.Series | None:
    """Return each row's target, if the table has such a column of text, as a hub's data do."""
    column = next((table[name] for name in table if fold(name) == "target"), None)
    return None if column is None or kind_of(column) != "text" else labels(column)


def choose_target(offered: Iterable[str], wanted: str | None, owner: object) -> str:
    """Return the wanted target as a file or hub spells it, or else the only one that it has."""
    names = list(dict.fromkeys(offered))
    found = [name for name in names if not wanted or fold(name) == fold(wanted)]
    if len(found) != 1:
        raise InputError(
            "{owner} has {fault}. Give {option}: {hint}",
            kind="ambiguous_target",
            owner=owner,
            fault=f"no target {wanted}" if wanted else "several targets",
            option=Option("target"),
            hint=suggest(wanted or "", names),
        )
    return str(found[0])


def _spellings(
    table: pd.DataFrame, series: Sequence[Hashable]
) -> tuple[list[pd.Series], list[pd.Series]]:
    names = series_names(table, series)
    others = table.drop(columns=list(series)).select_dtypes(exclude=["number", "datetime"])
    aliases = [
        labels(column)
        for _, column in others.items()
        if kind_of(column) == "text" and column.groupby(names, observed=True).nunique().max() == 1
    ]
    return [names, *(labels(table[name]) for name in series)], aliases
