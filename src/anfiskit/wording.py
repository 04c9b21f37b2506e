"""Numbers and dates as a person would write them, for sentences, tables and figures."""

import math
from collections.abc import Iterable
from datetime import date

from anfiskit.errors import first_few

_INITIALS = ("rmse", "mae", "mape", "rmsre", "wis", "auc", "f1", "tp", "fp", "fn", "tn")
_SPELLINGS = {word: word.upper() for word in _INITIALS} | {"r2": "R²"}


def number(value: float, digits: int = 3) -> str:
    """Write a number to `digits` significant digits, but never round away its units.

    >>> number(12345.6), number(0.012345), number(2.5), number(1.5e-7), number(float("nan"))
    ('12,346', '0.0123', '2.5', '1.5e-07', '')
    """
    if math.isnan(value):
        return ""
    if 10 ** (digits - 1) <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0.0:.{digits}g}"


def percent(share: float) -> str:
    """Write a share in whole percent, without rounding it to none or to all.

    >>> percent(0.123), percent(0.001), percent(0.999), percent(1)
    ('12%', '<1%', '>99%', '100%')
    """
    if math.isnan(share):
        return ""
    text = f"{share:.0%}"
    if text == "0%" and share > 0:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 - 1e-9 else text


def day(when: object) -> str:
    """Write a date in words, or else a step's number.

    >>> day(date(2024, 3, 4)), day(17)
    ('4 March 2024', 'step 17')
    """
    return f"{when.day} {when:%B %Y}" if isinstance(when, date) else f"step {when}"


def listed(items: Iterable[object], most: int = 5) -> str:
    """List things as a sentence would, and count any beyond the first few.

    >>> listed("abc"), listed("abc", most=2)
    ('a, b and c', 'a, b and 1 more')
    """
    words = [str(item) for item in items]
    if 1 < len(words) <= most:
        return f"{', '.join(words[:-1])} and {words[-1]}"
    return first_few(words, most)


def score_name(column: str) -> str:
    """Spell out the name of a column of scores.

    >>> score_name("relative_wis"), score_name("r2"), score_name("log_loss")
    ('relative WIS', 'R²', 'log loss')
    """
    return " ".join(_SPELLINGS.get(word, word) for word in column.split("_"))


def printable(text: str) -> str:
    r"""Blank out what a terminal would take for control codes.

    >>> printable("a\x1b[2Jb")
    'a [2Jb'
    """
    return "".join(" " if (c < " " and c != "\n") or "\x7f" <= c <= "\x9f" else c for c in text)
