"""Models to and from the text of their files: JSON, rule text and MATLAB's format."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

from anfiskit.errors import InputError
from anfiskit.files import PathLike, decode, read_bytes
from anfiskit.formats.fis_reading import read_fis
from anfiskit.formats.fis_writing import write_fis
from anfiskit.formats.json_model import read_json, write_json
from anfiskit.formats.state import CLASSES, fitted_state, restore_state
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.parser import read_rules
from anfiskit.notices import Option

MODEL_SUFFIXES = (".json", ".rules", ".fis")
MAX_MODEL_BYTES = 256 * 2**20

Readers = dict[str, Callable[[str], Any]]
_READERS: Readers = {".json": read_json, ".rules": read_rules, ".fis": read_fis}
_MARKS = {".json": r"\A\s*{", ".fis": r"^\[System]", ".rules": r"^[ \t]*input\s"}


class Export(NamedTuple):
    """A model file's text, and what it leaves out."""

    text: str
    notices: list[str]


def load(path: PathLike) -> Any:
    """Load a ``.json``, ``.rules`` or ``.fis`` model. Nothing in a file is ever run.

    Returns
    -------
    FuzzySystem, or the estimator or forecaster that was saved as JSON

    Raises
    ------
    InputError
        If the file is absent, damaged, too large, or from a newer version of the format.

    Examples
    --------
    >>> from anfiskit import datasets
    >>> load(PurePath(datasets.__file__).with_name("covid_risk.rules")).n_rules
    13
    """
    return parse(read_bytes(path, limit=MAX_MODEL_BYTES), path)


def load_state(path: PathLike) -> Any:
    """Load a model to score tables with, without importing scikit-learn, which is slow to load.

    An estimator comes as a plain object with its attributes, which `Predictor` takes in its place.
    """
    readers = _READERS | {".json": partial(read_json, rebuild=restore_state)}
    return parse(read_bytes(path, limit=MAX_MODEL_BYTES), path, readers)


def export(model: Any, suffix: str) -> Export:
    """Make the text that `save` would write to a file with this suffix."""
    if not isinstance(model, FuzzySystem):
        _require_fitted(model)
    match suffix.lower():
        case ".rules":
            text, notices = f"{system_of(model)}\n", list[str]()
        case ".fis":
            text, notices = write_fis(system_of(model))
        case _:
            return Export(*write_json(model))
    if (threshold := getattr(model, "threshold", None)) is not None:
        notices.append(f"The file does not hold the threshold of {threshold:g}. A .json file does.")
    if getattr(getattr(model, "schema_", None), "lags", None):
        notices.append("The file does not say how to build the lagged inputs. A .json file does.")
    return Export(text, notices)


def parse(data: bytes, name: PathLike, readers: Readers = _READERS) -> Any:
    """Read a model from a file's bytes. Its content decides the format if its name does not."""
    require_size(data, name)
    if not data.strip():
        raise InputError(f"{name} is empty.")
    text = decode(data, name)
    reader = readers.get(PurePath(name).suffix.lower()) or readers[_likely_suffix(text, name)]
    try:
        return reader(text)
    except InputError as error:
        raise InputError("Cannot load {name}: {why}", name=name, why=error.notice) from error


def system_of(model: Any) -> FuzzySystem:
    """Return the rules of a system, a fitted estimator or a structure search."""
    if isinstance(model, FuzzySystem):
        return model
    if hasattr(model, "systems_"):
        raise InputError(
            "A forecaster has one system for each horizon, and needs more than its rules. Keep it "
            "as .json, or take one system with {option}.",
            option=Option("systems_[0]"),
        )
    _require_fitted(model)
    estimator = getattr(model, "best_estimator_", model)
    system = getattr(estimator, "system_", None)
    if not isinstance(system, FuzzySystem):
        raise InputError(f"A {type(estimator).__name__} holds no fuzzy system.")
    return system


def _likely_suffix(text: str, name: PathLike) -> str:
    for suffix, mark in _MARKS.items():
        if re.search(mark, text, re.IGNORECASE | re.MULTILINE):
            return suffix
    raise InputError(f"{name} is not a model. A model is a .json, .rules or .fis file.")


def _require_fitted(model: Any) -> None:
    kind = type(model).__name__
    if isinstance(model, type) or not hasattr(model, "get_params"):
        raise InputError(f"A {kind} is no model. The call is save(model, path).")
    if kind in CLASSES and not fitted_state(model):
        raise InputError(f"This {kind} is not fitted yet: call fit first.")


def require_size(data: bytes, name: PathLike) -> None:
    """Refuse a model file that is too large to be loaded."""
    if len(data) > MAX_MODEL_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_MODEL_BYTES // 2**20} MB.")
