"""Read a column as the levels of a category."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from anfiskit.arrays import Ints
from anfiskit.errors import first_few
from anfiskit.notices import Notice
from anfiskit.tables.reading.cells import ALWAYS_MISSING, cells_of
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.spelling import as_text, level_key, merge_levels


def factorize(
    column: pd.Series, known: Sequence[str] = (), missing_codes: Iterable[object] = ()
) -> tuple[Ints, list[str], list[Notice]]:
    """Return each row's position among the levels, or -1; the levels; and a notice of respellings.

    The `known` levels come first, and are never missing. The others follow in a pandas category's
    order if it has one, and else alphabetically, in their commonest spelling.

    Words such as n/a and null are missing. So is NA, unless it stands among two-letter codes.
    None is a level, as in "none, mild, severe", unless the file also writes it for missing numbers.

    >>> factorize(pd.Series(["mild", "None", "NA"]))
    (array([ 1,  0, -1]), ['None', 'mild'], [])
    """
    codes, distinct = pd.factorize(column, sort=is_ordered(column))
    texts = cells_of(pd.Series(np.asarray(distinct))).to_pylist()
    counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:].tolist()
    commonest = sorted((-count, text) for count, text in zip(counts, texts, strict=True) if text)
    seen = list(dict.fromkeys(text for _, text in commonest))
    missing = _missing(seen, known, origin_of(column).missing_words, missing_codes)
    spelling = merge_levels([text for text in seen if text not in missing], known)

    new = [spelling[text] for text in texts if text in spelling]
    levels = list(dict.fromkeys([*known, *(new if is_ordered(column) else _sorted(new))]))
    places = {level: place for place, level in enumerate(levels)}
    recode = [places[spelling[text]] if text in spelling else -1 for text in texts]
    notices = [] if known else _respellings(column.name, spelling)
    return np.array([*recode, -1])[codes], levels, notices


def is_ordered(column: pd.Series) -> bool:
    """Tell whether a column is a category whose levels have an order."""
    return bool(getattr(column.dtype, "ordered", False))


def respelled(names: pd.Series) -> tuple[pd.Series, list[Notice]]:
    """Give each name its commonest spelling, with a notice of any change. No word is missing."""
    spelling = merge_levels(list(names.value_counts().index))
    notices = _respellings(names.name, spelling)
    return names.map(spelling).astype(names.dtype) if notices else names, notices


def _missing(
    seen: list[str], known: Sequence[str], words: Iterable[str], codes: Iterable[object]
) -> set[str]:
    absent = ALWAYS_MISSING | {"?", "na", *words}
    missing = {text for text in seen if text.lower() in absent}
    others = {*seen, *known} - missing
    if others and all(re.fullmatch("[A-Z]{2}", text) for text in others):
        missing.discard("NA")
    keys = {level_key(as_text(code)) for code in codes}
    return missing - set(known) | {text for text in seen if keys and level_key(text) in keys}


def _sorted(levels: Iterable[str]) -> list[str]:
    """Sort alphabetically, but 9 before 10."""
    return sorted(levels, key=lambda text: (len(text) if text.isdigit() else 99, text))


def _respellings(name: object, spelling: dict[str, str]) -> list[Notice]:
    changes = [f"{old} as {new}" for old, new in sorted(spelling.items()) if old != new]
    template = "In {column}, read {changes}."
    notice = Notice(template, kind="levels_merged", column=name, changes=first_few(changes))
    return [notice] if changes else []
