"""The error and the warnings that anfiskit raises, and the phrases that they share."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import Any

from anfiskit.notices import Notice, Option


class InputError(ValueError):
    """Data, a file or a setting cannot be used. The message says what, where and what to do.

    It takes the arguments of a `Notice`, or a notice, and keeps that as `notice`.
    """

    def __init__(self, message: str, /, *, kind: str = "bad_input", **facts: Any) -> None:
        if not isinstance(message, Notice):
            message = Notice(message, kind=kind, **facts)
        super().__init__(message)
        self.notice = message


class AnfisWarning(UserWarning):
    """The base of every warning from anfiskit."""


class DataWarning(AnfisWarning):
    """Data was repaired, reinterpreted or set aside, by a documented rule."""


class ClippedInputWarning(AnfisWarning):
    """An input lay beyond its limits, and the nearest limit was used."""


class UnseenLevelWarning(AnfisWarning):
    """A category held a level that the model does not know, and it was treated as missing."""


class NoRuleWarning(AnfisWarning):
    """Some rows have no answer: no rule fired, or a needed input was missing."""


class ExportWarning(AnfisWarning):
    """A file holds less than the model that was saved to it."""


class InterruptWarning(AnfisWarning):
    """Ctrl-C ended a search early, and its best result so far was kept."""


def first_few(items: Iterable[object], most: int = 5) -> str:
    """List the first few items and count the rest.

    >>> first_few(range(8))
    '0, 1, 2, 3, 4 and 3 more'
    """
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def count_of(count: int, noun: str, plural: str = "") -> str:
    """Count things in words.

    >>> count_of(1, "row"), count_of(1200, "row"), count_of(2, "series", "series")
    ('1 row', '1,200 rows', '2 series')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggest(word: object, choices: Iterable[object]) -> str:
    """Offer the choice nearest to a mistyped word, or else the choices themselves.

    >>> suggest("hgih", ["low", "high"])
    'did you mean high?'
    >>> suggest("warm", ["low", "high"])
    'choose from low, high.'
    """
    by_folded = {str(choice).casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(word).casefold(), by_folded, n=1):
        return f"did you mean {by_folded[nearest[0]]}?"
    return f"choose from {first_few(by_folded.values(), most=20)}."


def require_whole(name: str, number: Any, least: int, most: int | None = None) -> None:
    """Refuse a setting that is not a whole number within its limits."""
    if not isinstance(number, Integral) or not least <= int(number) <= (most or int(number)):
        raise InputError(
            "{option} must be a whole number from {least} {limit}, not {number!r}.",
            option=Option(name),
            least=least,
            limit=f"to {most:,}" if most else "up",
            number=number,
        )
