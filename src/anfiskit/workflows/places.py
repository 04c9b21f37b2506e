"""What series are called, and how many people they cover."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from anfiskit.errors import InputError, first_few
from anfiskit.files import PathLike
from anfiskit.formats.tables import read_table
from anfiskit.notices import Option
from anfiskit.tables.columns.kinds import kind_of, labels, words_in
from anfiskit.tables.reading.numbers import numbers
from anfiskit.tables.series.names import match_series

_POPULATION = re.compile(
    r"(?i)(total.)?(population|pop|einwohner|inhabitants)(.?(\d{4}|size|total))?"
)


def describe_places(
    series: Sequence[str], details: pd.DataFrame, places: pd.DataFrame | PathLike | None
) -> pd.DataFrame:
    """Give each series a `name` and perhaps a `population`.

    They come from a table of places, or else from the columns of `details` that are named so.

    Examples
    --------
    >>> places = pd.DataFrame({"fips": [1, 48], "state": ["Alabama", "Texas"]})
    >>> describe_places(["01", "48", "US"], pd.DataFrame(), places)["name"].tolist()
    ['Alabama', 'Texas', 'US']
    """
    if not isinstance(places, pd.DataFrame | None):
        places = read_table(places)
    found = pd.DataFrame({"name": list(series), "population": np.nan}, index=list(series))
    for table in (details, *([] if places is None else [_by_series(places, series)])):
        names = [column for column in table if "name" in words_in(column)]
        if table is not details and not names:
            names = [column for column in table if kind_of(table[column]) == "text"]
        # A name tells every place apart, and is longer than its abbreviation.
        if texts := [
            text for column in names if (text := labels(table[column]).dropna()).is_unique
        ]:
            found.update(max(texts, key=lambda text: text.str.len().sum()).rename("name"))
        for column in [each for each in table if _POPULATION.fullmatch(str(each))][:1]:
            found.update(numbers(table[column]).where(lambda n: n > 0).rename("population"))
    return found


def _by_series(places: pd.DataFrame, series: Sequence[str]) -> pd.DataFrame:
    """Index a table by the column that names the most series."""
    matches = [match_series(labels(column).fillna(""), series) for _, column in places.items()]
    rows = max(matches, key=lambda rows: len(set(rows) - {-1}))
    if (rows < 0).all():
        template = "No column of {option} holds the series' names or codes: {series}."
        raise InputError(template, option=Option("places"), series=first_few(series))
    named = places[rows >= 0].set_axis([series[row] for row in rows[rows >= 0]])
    return named[~named.index.duplicated()]
