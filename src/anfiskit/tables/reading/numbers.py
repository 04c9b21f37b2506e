"""Read numbers as people write them: with either decimal mark, and with thousands set apart."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from anfiskit.arrays import Bools, Floats
from anfiskit.errors import InputError, count_of
from anfiskit.notices import Notice, Option, joined
from anfiskit.tables.reading.cells import (
    blank,
    byte_view,
    cells_of,
    flags,
    spread_sample,
    tidy,
    without_missing,
)
from anfiskit.tables.reading.line_numbers import name_cells, name_column, origin_of
from anfiskit.tables.spelling import fold, number_or_word

_THOUSANDS = {".": "[, '\u2019]", ",": "[. '\u2019]"}
# Groups of two come before the last group of three in India: 3,43,08,140.
_PATTERNS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}({apart}\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})"
    rf"([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    for mark, apart in _THOUSANDS.items()
}
_UNITS = "%$\u20ac\u00a3"
_EXACT_DIGITS = 15  # a float cannot hold every longer whole number


def numbers(column: pd.Series, *, missing: Iterable[object] = ()) -> pd.Series:
    """Read a column as floats, or say which of its cells are not numbers.

    Empty cells, words such as NA, None and n/a, and the `missing` words and numbers are NaN.

    Examples
    --------
    >>> numbers(pd.Series(["1.234,5", "n/a", "-0,5", "x", "-9"]), missing=["X", -9]).tolist()
    [1234.5, nan, -0.5, nan, nan]
    """
    codes = [number_or_word(code) for code in missing]
    if pd.api.types.is_numeric_dtype(column):
        values = rival = column.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        cells = without_words(cells_of(column), codes)
        values, rival = read_numbers(cells, origin_of(column).decimal)
    if n_misfits := int((misfits := np.isinf(values)).sum()):
        words = column[misfits].astype(str).str.strip().value_counts()
        raise InputError(
            "{where} has {count}: {cells}. Correct or empty each one.",
            kind="not_numbers",
            where=name_column(column),
            count=count_of(n_misfits, "cell that is not a number", "cells that are not numbers"),
            cells=name_cells(column, misfits),
            column=column.name,
            code=_likely_code(words),
            words=list(words.index[:10]),
        )
    if rival is not values and (ambiguous := np.isfinite(rival) & (values != rival)).any():
        raise InputError(
            "{where} has {cells}, where the mark may set off decimals or thousands. Give {point} "
            "or {comma}.",
            kind="ambiguous_decimal",
            where=name_column(column),
            cells=name_cells(column, ambiguous),
            column=column.name,
            point=Option("decimal", "point"),
            comma=Option("decimal", "comma"),
        )
    if numeric_codes := [code for code in codes if not isinstance(code, str)]:
        values = np.where(np.isin(values, numeric_codes), np.nan, values)
    return origin_of(column).attach(pd.Series(values, column.index, name=column.name, copy=False))


def offering_missing(notice: Notice) -> Notice:
    """Add the option that settles it, to a notice of cells that are not numbers, or to several."""
    if parts := [part for name, part in notice.facts.items() if name.startswith("part_")]:
        return joined(map(offering_missing, parts), "\n")
    if notice.kind != "not_numbers":
        return notice
    column, code = notice.facts["column"], notice.facts["code"]
    option = Option("missing", [f"{column}={code}"] if code else None)
    template = f"{notice.template} If a word means missing, give {{option}}."
    return Notice(template, kind=notice.kind, **notice.facts, option=option)


def without_words(cells: pa.Array, codes: Iterable[object]) -> pa.Array:
    """Make null the tidy cells that spell one of the codes that are words."""
    if not (words := {fold(code) for code in codes if isinstance(code, str)}):
        return cells
    found = [text for text in cells.drop_null().unique().to_pylist() if fold(text) in words]
    return blank(cells, pc.is_in(cells, pa.array(found, cells.type)))


def _likely_code(counts: pd.Series) -> str | None:
    """Pick a word that repeats or is short. Any other may be a note about a patient."""
    word = str(counts.index[0])
    return word if (counts.iloc[0] > 1 or len(word) <= 3) and not {*word} & {*",="} else None


def read_numbers(cells: pa.Array, decimal: str | None) -> tuple[Floats, Floats]:
    """Read tidy cells by the file's decimal mark, unless the other fits this column better.

    A cell that is not a number is infinite. The second reading is the first again, unless the file
    has no mark and both fit as well.
    """
    if decimal == "." and (plain := plain_numbers(cells)) is not None:
        return plain, plain
    cells = _bare(without_missing(cells))
    values = _read_by(cells, decimal or ".")
    if decimal and not np.isinf(values).any():
        return values, values
    others = _read_by(cells, "." if decimal == "," else ",")
    if (lead := np.isinf(others).sum() - np.isinf(values).sum()) < 0:
        return others, others
    return values, others if decimal is None and lead == 0 else values


def plain_numbers(cells: pa.Array) -> Floats | None:
    """Read at compiled speed, if every filled cell is a finite number as programs write them."""
    try:
        cells[:20].cast(pa.float64())  # a cast that fails is slow, so try a few first
        values: Floats = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    n_finite = np.count_nonzero(np.isfinite(values))
    return values if n_finite == len(cells) - cells.null_count else None


def mostly_numbers(sample: pa.Array) -> bool:
    """Tell whether most of some filled cells, or of their distinct values, are meant as numbers."""
    unsigned = pc.ascii_trim(_bare(sample), "()-")  # as accountants write losses
    numeric = _matches(unsigned, ".") | _matches(unsigned, ",")
    n_distinct = len(sample.filter(numeric).unique())
    return bool(numeric.mean() >= 0.5 or n_distinct > len(sample.unique()) / 2)


def altered_as_numbers(cells: pa.Array) -> Bools:
    """Mark the cells that would lose leading zeros or last digits if they became numbers."""
    bounds, characters = byte_view(cells)
    lengths = np.diff(bounds)
    # A look at each cell's first bytes is ten times quicker than the pattern, and spares most.
    first, second = (characters.take(bounds[:-1] + at, mode="clip") for at in (0, 1))
    marked: Bools = (first == ord("0")) & (second != ord(".")) & (lengths > 1)
    if lengths.max(initial=0) > _EXACT_DIGITS:
        marked |= (lengths > _EXACT_DIGITS) & flags(pc.ascii_is_decimal(cells))
    if marked.any():
        pattern = rf"^0\d|^\d{{{_EXACT_DIGITS + 1}}}"
        marked[marked] = flags(pc.match_substring_regex(cells.filter(marked), pattern))
    return marked


def are_codes(sample: pa.Array) -> bool:
    """Tell codes such as 01, 02, 13 from measurements of which a few were typed with a zero."""
    altered = altered_as_numbers(sample).mean()
    one_width = len(pc.binary_length(sample).unique()) == 1
    return bool(altered >= (0.05 if one_width else 0.25))


def find_decimal(columns: Sequence[pa.Array], separator: str) -> str | None:
    """Find a file's decimal mark from the cells that only one mark can explain.

    Without such cells it is the point, or None where 1,234 or 1.234 could well be either.
    """
    size = max(2_000 // len(columns), 20)
    cells = _bare(tidy(pa.concat_arrays([spread_sample(column, size) for column in columns])))
    by_point, by_comma = _matches(cells, "."), _matches(cells, ",")
    if (lead := int(by_point.sum()) - int(by_comma.sum())) != 0:
        return "." if lead > 0 else ","
    has_commas = (by_comma & flags(pc.match_substring(cells, ","))).any()
    return None if separator == ";" or (separator != "," and has_commas) else "."


def _bare(cells: pa.Array) -> pa.Array:
    """Use plain digits and signs, and drop a unit that every cell carries."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "[\u2212\u2013]", "-")
    first = cells.drop_null()[:1].to_pylist()
    for unit in _UNITS:
        if first and unit in first[0] and pc.all(pc.match_substring(cells, unit)).as_py():
            return pc.ascii_trim_whitespace(pc.replace_substring(cells, unit, ""))
    return cells


def _matches(cells: pa.Array, mark: str) -> Bools:
    return flags(pc.match_substring_regex(cells, _PATTERNS[mark]))


def _read_by(cells: pa.Array, mark: str) -> Floats:
    if mark == "." and (plain := plain_numbers(cells)) is not None:
        return plain
    fitting = blank(cells, pa.array(~_matches(cells, mark)))
    digits = pc.replace_substring_regex(fitting, _THOUSANDS[mark], "")
    values = (
        pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
    )
    return np.where(flags(cells.is_valid()) & np.isnan(values), np.inf, values)
