"""Which spellings mean the same: of a column's name, and of a category's level."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

# These hold only in a yes/no column: elsewhere N is north, and Y a chromosome.
TRUTHS = dict.fromkeys(("yes", "y", "true", "1"), "1") | dict.fromkeys(
    ("no", "n", "false", "0"), "0"
)

_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u200b")
_ALLELE_PAIRS = re.compile(r"(?:([a-z])\1)+", re.IGNORECASE)


def as_text(value: object) -> str:
    """Write one value as a person would type it.

    >>> as_text(7.0), as_text(datetime.datetime(2021, 3, 1))
    ('7', '2021-03-01')
    """
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def number_or_word(value: object) -> float | str:
    """Read a code for missing, as it was typed."""
    text = as_text(value).strip()
    try:
        return float(text) if np.isfinite(float(text)) else text
    except ValueError:
        return text


def fold(name: object) -> str:
    """Reduce a name to what a reader would call the same: no case, spacing or typography.

    >>> fold(" New  Cases") == fold("new cases")
    True
    """
    plain = unicodedata.normalize("NFKC", str(name)).translate(_PLAIN_PUNCTUATION)
    return " ".join(plain.casefold().split())


def name_key(name: object) -> str:
    """Return what the spellings of one column's name have in common."""
    return fold(name).replace("_", " ")


def level_key(level: object) -> str:
    """Return what the spellings of one level have in common.

    >>> level_key("Dept. "), level_key("2.0"), level_key(True)
    ('dept', '2', '1')
    """
    key = re.sub(r"(?<=[a-z]{2})\.$|^(-?\d+)[.,]0$", r"\1", fold(level))
    return {"true": "1", "false": "0"}.get(key, key)


def merge_levels(seen: Sequence[str], known: Sequence[str] = ()) -> dict[str, str]:
    """Give each text that was seen its known spelling, or else the first of its spellings.

    Case and spacing make no difference, except to genotypes. Nor do the words of a yes/no column.

    >>> merge_levels(["male", "Male"]), merge_levels(["Y", "FALSE"], known=["no", "yes"])
    ({'male': 'male', 'Male': 'male'}, {'Y': 'yes', 'FALSE': 'no'})
    >>> len(set(merge_levels(["AA", "Aa", "aa"]).values()))
    3
    """
    texts = [*known, *seen]
    key: Callable[[str], str] = level_key
    if _are_genotypes(texts):
        key = _genotype_key
    elif is_yes_or_no(known or seen):
        key = _truth_key
    usual = {key(text): text for text in reversed(texts)}
    exact = set(known)
    return {text: text if text in exact else usual[key(text)] for text in seen}


def is_yes_or_no(texts: Sequence[str]) -> bool:
    """Recognise yes and no, with at most one other word, such as "unsure"."""
    others = (key for key in map(level_key, texts) if key not in TRUTHS)
    first = next(others, "")
    return not first[:1].isdigit() and all(other == first for other in others)


def _truth_key(text: str) -> str:
    return TRUTHS.get(key := level_key(text), key)


def _genotype_key(text: str) -> str:
    return text if _ALLELE_PAIRS.fullmatch(text) else level_key(text)


def _are_genotypes(texts: Sequence[str]) -> bool:
    """Recognise a heterozygote such as Aa or AaBb, or else nothing but pairs of one letter."""
    pairs = [text for text in texts if _ALLELE_PAIRS.fullmatch(text)]
    return len(pairs) == len(texts) or any(text[::2] != text[1::2] for text in pairs)
