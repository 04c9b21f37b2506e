"""A sentence for each of a million rows: each distinct phrase is written once, then looked up."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from anfiskit.arrays import Floats, Ints

_POWERS = 10.0 ** np.arange(23)  # those that a float holds exactly


class Phrases(NamedTuple):
    """One part of each row's sentence: its index among some texts, or -1 for nothing."""

    texts: Sequence[str]
    codes: Ints

    @classmethod
    def of(cls, values: Floats, write: Callable[[float], str], digits: int = 3) -> "Phrases":
        """Write numbers, rounded to some significant digits but never beyond whole ones."""
        import pandas as pd

        with np.errstate(all="ignore"):
            decimals = np.fmin(digits - 1 - np.floor(np.log10(abs(values))), len(_POWERS) - 1)
            scales = _POWERS[decimals.clip(0).astype(int)]
            codes, distinct = pd.factorize(np.rint(values * scales) / scales)  # NaN gets -1
        return cls(list(map(write, distinct.tolist())), codes)

    def where(self, shown: Any) -> "Phrases":
        """Keep the phrase in some rows only."""
        return Phrases(self.texts, np.where(shown, self.codes, -1))


def sentences(parts: Iterable[Phrases]) -> Any:
    """Join each row's phrases, as an Arrow array."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text = pa.large_string()
    columns = [pa.array(["", *part.texts], text).take(part.codes + 1) for part in parts]
    return pc.binary_join_element_wise(*columns, pa.scalar("", text))


def leading(sizes: Floats, top: int) -> Iterator[Ints]:
    """Yield the column of each row's largest size, then of its next. The sizes are used up."""
    for _ in range(min(top, sizes.shape[1])):
        yield (chosen := sizes.argmax(axis=1))
        sizes[np.arange(len(sizes)), chosen] = -1
