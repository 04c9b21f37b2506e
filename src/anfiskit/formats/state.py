"""An estimator's settings and fitted state as JSON, from a fixed list of types."""

import dataclasses
import datetime
import math
import re
from collections.abc import Mapping
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import msgspec
import numpy as np

from anfiskit.errors import InputError
from anfiskit.formats.system_schema import StoredSystem, restore_system, store_system
from anfiskit.fuzzy import FuzzySystem
from anfiskit.notices import Notice

# The only classes that a file can name, and where each is. They are imported only when named.
CLASSES = {
    "ANFISClassifier": "anfiskit.estimators",
    "ANFISForecaster": "anfiskit.forecasting",
    "ANFISRegressor": "anfiskit.estimators",
    "StructureSearch": "anfiskit.estimators",
    "ColumnSchema": "anfiskit.tables.schema",
    "Lags": "anfiskit.tables.series.lags",
    "Schema": "anfiskit.tables.schema",
    "Summary": "anfiskit.tables.schema",
    "History": "anfiskit.forecasting.repairs",
    "Panel": "anfiskit.tables.series.panel",
    "Period": "anfiskit.tables.series.periods",
    "SeriesSchema": "anfiskit.tables.series.schema",
    "Scales": "anfiskit.forecasting.scales",
    "ErrorCorrelation": "anfiskit.forecasting.paths",
    "Nowcast": "anfiskit.forecasting.revisions",
    "ResidualDistribution": "anfiskit.forecasting.spread",
}

Stored = dict[str, Any]  # a JSON object, whose "type" says what it stands for
_FITTED = re.compile(r"[^\W_]\w*_")
_DTYPES = re.compile(
    r"bool|u?int(8|16|32|64)|float(16|32|64)|str|bytes|(datetime|timedelta)64\[\w+]"
)


@dataclasses.dataclass(frozen=True)
class Unsaved:
    """Stands for a setting that was code, such as a splitter. Fitting again needs it back."""

    name: str

    def __repr__(self) -> str:
        return f"<{self.name}, which a file cannot hold: set it again before fitting>"


_SEQUENCES = {"list": list, "tuple": tuple, "set": set}
_SCALARS: dict[str, Any] = {
    "float": float,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "bytes": bytes.fromhex,
    "unsaved": Unsaved,
}


def fitted_state(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Pick out what `fit` has added to an estimator."""
    return {name: value for name, value in attributes.items() if _FITTED.fullmatch(name)}


def store(value: Any, unsaved: dict[str, str]) -> Any:
    """Put a value in the form that is written, and note in `unsaved` any setting left out."""
    match value:
        case np.generic() if value.dtype.kind not in "Mm":
            return store(value.item(), unsaved)
        case Notice(kind=kind, changes_answer=changes_answer):
            text = value.worded(quoting=False)  # a file gets passed around, so it quotes no cells
            return {"type": "notice", "text": text, "kind": kind, "changes_answer": changes_answer}
        case float() if not math.isfinite(value):
            return _scalar("float", str(value))
        case None | int() | float() | str():
            return value
        case datetime.datetime():
            return _scalar("datetime", value.isoformat())
        case datetime.date():
            return _scalar("date", value.isoformat())
        case bytes():
            return _scalar("bytes", value.hex())
        case Unsaved():
            return _scalar("unsaved", value.name)
        case FuzzySystem():
            return store_system(value)
        case _ if (name := type(value).__name__) in CLASSES and type(value) is listed_class(name):
            return _store_object(value, unsaved)
        case Mapping():
            pairs = [[store(key, unsaved), store(item, unsaved)] for key, item in value.items()]
            return {"type": "dict", "items": pairs}
        case list() | tuple() | set() | range() if not hasattr(value, "_fields"):
            kind = next((k for k, cls in _SEQUENCES.items() if isinstance(value, cls)), "list")
            return {"type": "sequence", "kind": kind, "items": [store(v, unsaved) for v in value]}
        # A frame or a series, unlike an index, would lose its labels as an array.
        case object(__array__=_, dtype=_) if not hasattr(value, "keys"):
            return _store_array(np.asarray(value), unsaved)
    raise InputError(
        f"A model file cannot hold a {type(value).__name__}. Save anfiskit's own estimator or "
        "its system_, or use joblib for the whole."
    )


def restore(stored: Any, *, plain: bool = False) -> Any:
    """Rebuild a value. If `plain`, an estimator is a bare object with its attributes."""

    def each(fields: Stored) -> dict[str, Any]:
        return {key: restore(value, plain=plain) for key, value in fields.items()}

    match stored:
        case None | int() | float() | str():
            return stored
        case {"type": "FuzzySystem"}:
            return restore_system(msgspec.convert(stored, StoredSystem))
        case {"type": "estimator", "class": name, "settings": settings, "fitted": fitted}:
            estimator = (SimpleNamespace if plain else listed_class(name))(**each(settings))
            vars(estimator).update(each(fitted_state(fitted)))
            return estimator
        case {"type": "record", "class": name, "fields": fields}:
            return listed_class(name)(**each(fields))
        case {"type": "sequence", "kind": kind, "items": items}:
            return _SEQUENCES[kind](map(restore, items))
        case {"type": "dict", "items": pairs}:
            return {restore(key): restore(item) for key, item in pairs}
        case {"type": "array", "dtype": "object", "shape": shape, "items": items}:
            # np.array would unpack labels that are tuples.
            return np.fromiter(map(restore, items), object).reshape(shape)
        case {"type": "array", "dtype": dtype, "shape": shape} if _DTYPES.fullmatch(dtype):
            return np.array(list(map(restore, stored["items"])), dtype).reshape(shape)[()]
        case {"type": "scalar", "kind": kind, "text": text}:
            return _SCALARS[kind](text)
        case {"type": "notice", "text": text, "kind": kind, "changes_answer": changes_answer}:
            return Notice(text, kind=kind, changes_answer=changes_answer)
    raise ValueError(f"{stored!s:.60} is no value that the format has")


def _store_object(value: Any, unsaved: dict[str, str]) -> Stored:
    name = type(value).__name__
    if not hasattr(value, "get_params"):
        keys = getattr(value, "_fields", None) or [f.name for f in dataclasses.fields(value)]
        fields = {key: store(getattr(value, key), unsaved) for key in keys}
        return {"type": "record", "class": name, "fields": fields}
    settings = {}
    for key, setting in value.get_params(deep=False).items():
        try:
            settings[key] = store(setting, unsaved)
        except InputError:
            unsaved[key] = getattr(setting, "__name__", type(setting).__name__)
            settings[key] = _scalar("unsaved", unsaved[key])
    fitted = {key: store(state, unsaved) for key, state in fitted_state(vars(value)).items()}
    return {"type": "estimator", "class": name, "settings": settings, "fitted": fitted}


def _store_array(array: Any, unsaved: dict[str, str]) -> Stored:
    dtype = {"U": "str", "T": "str", "S": "bytes"}.get(array.dtype.kind, array.dtype.name)
    cells = (array.astype(np.int64) if array.dtype.kind in "Mm" else array).ravel().tolist()
    items = [store(cell, unsaved) for cell in cells]
    return {"type": "array", "dtype": dtype, "shape": list(array.shape), "items": items}


def _scalar(kind: str, text: str) -> Stored:
    return {"type": "scalar", "kind": kind, "text": text}


def listed_class(name: str) -> Any:
    """Import one of `CLASSES`."""
    if name not in CLASSES:
        raise InputError(f"A model file cannot hold a {name}.")
    return getattr(import_module(CLASSES[name]), name)
