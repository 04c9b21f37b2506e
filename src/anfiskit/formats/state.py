"""An estimator's settings and fitted state as JSON, from a fixed list of types."""

import dataclasses
import datetime
import math
from collections.abc import Mapping
from importlib import import_module
from types import SimpleNamespace
from typing import Annotated, Any, Literal, Union

import numpy as np
from msgspec import Meta

from anfiskit.errors import InputError
from anfiskit.formats.system_schema import Node, StoredSystem, restore_system, store_system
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

Value = Union[
    bool, int, float, str, StoredSystem, "StoredEstimator", "_Record", "_Sequence", "_Dict",
    "_Array", "_Scalar", "_Notice", None,
]  # fmt: skip
_DTYPES = (
    r"^(bool|u?int(8|16|32|64)|float(16|32|64)|str|bytes|object|(datetime|timedelta)64\[\w+])$"
)


class StoredEstimator(Node, tag="estimator", rename={"name": "class"}):
    """An estimator's `get_params`, and its attributes that end in an underscore."""

    name: str
    settings: dict[str, Value]
    fitted: dict[Annotated[str, Meta(pattern=r"^[^\W_]\w*_$")], Value]


class _Record(Node, tag="record", rename={"name": "class"}):
    name: str
    fields: dict[str, Value]


class _Sequence(Node, tag="sequence"):
    kind: Literal["list", "tuple", "set"]
    items: list[Value]


class _Dict(Node, tag="dict"):
    items: list[tuple[Value, Value]]


class _Array(Node, tag="array"):
    dtype: Annotated[str, Meta(pattern=_DTYPES)]
    shape: list[int]
    items: list[Value]


class _Scalar(Node, tag="scalar"):
    kind: Literal["float", "date", "datetime", "bytes", "unsaved"]
    text: str


class _Notice(Node, tag="notice"):
    text: str
    kind: str
    changes_answer: bool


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


def fitted_state(estimator: object) -> dict[str, Any]:
    """Return what `fit` has added to an estimator."""
    return {k: v for k, v in vars(estimator).items() if k.endswith("_") and not k.startswith("_")}


def store(value: Any, unsaved: dict[str, str]) -> Value:
    """Put a value in the form that is written, and note in `unsaved` any setting left out."""
    if isinstance(value, np.generic) and value.dtype.kind not in "Mm":
        value = value.item()
    if isinstance(value, Notice):  # a file gets passed around, so it quotes no cells
        return _Notice(value.worded(quoting=False), value.kind, value.changes_answer)
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else _Scalar("float", str(value))
    if isinstance(value, FuzzySystem):
        return store_system(value)
    if _is_listed(type(value)):
        return _store_object(value, unsaved)
    if isinstance(value, Mapping):
        return _Dict([(store(k, unsaved), store(v, unsaved)) for k, v in value.items()])
    if isinstance(value, list | tuple | set | range) and not hasattr(value, "_fields"):
        kind: Any = next((k for k, cls in _SEQUENCES.items() if isinstance(value, cls)), "list")
        return _Sequence(kind, [store(item, unsaved) for item in value])
    # A frame or a series, unlike an index, would lose its labels as an array.
    if hasattr(value, "__array__") and hasattr(value, "dtype") and not hasattr(value, "keys"):
        return _store_array(np.asarray(value), unsaved)
    return _store_scalar(value)


def restore(stored: Value) -> Any:
    """Rebuild a value."""
    match stored:
        case StoredSystem():
            return restore_system(stored)
        case StoredEstimator():
            estimator = listed_class(stored.name)(**_restore_each(stored.settings))
            vars(estimator).update(_restore_each(stored.fitted))
            return estimator
        case _Record():
            return listed_class(stored.name)(**_restore_each(stored.fields))
        case _Sequence():
            return _SEQUENCES[stored.kind](map(restore, stored.items))
        case _Dict():
            return {restore(key): restore(item) for key, item in stored.items}
        case _Array():
            items = list(map(restore, stored.items))
            is_object = stored.dtype == "object"  # np.array would unpack labels that are tuples
            array = np.fromiter(items, object) if is_object else np.array(items, stored.dtype)
            return array.reshape(stored.shape)[()]
        case _Scalar():
            return _SCALARS[stored.kind](stored.text)
        case _Notice():
            return Notice(stored.text, kind=stored.kind, changes_answer=stored.changes_answer)
        case _:
            return stored


def restore_state(stored: Value) -> Any:
    """Rebuild a value, with a plain object for an estimator's settings and fitted attributes."""
    if not isinstance(stored, StoredEstimator):
        return restore(stored)
    state = stored.settings | stored.fitted
    return SimpleNamespace(**{name: restore_state(value) for name, value in state.items()})


def _store_object(value: Any, unsaved: dict[str, str]) -> StoredEstimator | _Record:
    name = type(value).__name__
    if not hasattr(value, "get_params"):
        fields = getattr(value, "_fields", None) or [f.name for f in dataclasses.fields(value)]
        return _Record(name, {key: store(getattr(value, key), unsaved) for key in fields})
    settings: dict[str, Value] = {}
    for key, setting in value.get_params(deep=False).items():
        try:
            settings[key] = store(setting, unsaved)
        except InputError:
            unsaved[key] = getattr(setting, "__name__", type(setting).__name__)
            settings[key] = _Scalar("unsaved", unsaved[key])
    fitted = {key: store(state, unsaved) for key, state in fitted_state(value).items()}
    return StoredEstimator(name, settings, fitted)


def _store_array(array: Any, unsaved: dict[str, str]) -> _Array:
    dtype = {"U": "str", "T": "str", "S": "bytes"}.get(array.dtype.kind, array.dtype.name)
    items = (array.astype(np.int64) if array.dtype.kind in "Mm" else array).ravel().tolist()
    return _Array(dtype, list(array.shape), [store(item, unsaved) for item in items])


def _store_scalar(value: object) -> _Scalar:
    match value:
        case datetime.datetime():
            return _Scalar("datetime", value.isoformat())
        case datetime.date():
            return _Scalar("date", value.isoformat())
        case bytes():
            return _Scalar("bytes", value.hex())
        case Unsaved():
            return _Scalar("unsaved", value.name)
    raise InputError(
        f"A model file cannot hold a {type(value).__name__}. Save anfiskit's own estimator or "
        "its system_, or use joblib for the whole."
    )


def _restore_each(stored: dict[str, Value]) -> dict[str, Any]:
    return {key: restore(value) for key, value in stored.items()}


def _is_listed(cls: type) -> bool:
    return cls.__name__ in CLASSES and cls is listed_class(cls.__name__)


def listed_class(name: str) -> Any:
    """Import one of `CLASSES`."""
    if name not in CLASSES:
        raise InputError(f"A model file cannot hold a {name}.")
    return getattr(import_module(CLASSES[name]), name)
