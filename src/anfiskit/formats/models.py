"""Models to and from the text of their files: JSON, rule text and MATLAB's format."""

import re
from pathlib import PurePath
from typing import Any, NamedTuple

from anfiskit.errors import InputError
from anfiskit.files import PathLike, decode, read_bytes
from anfiskit.formats.fis_reading import read_fis
from anfiskit.formats.fis_writing import write_fis
from anfiskit.formats.json_model import read_json, write_json
from anfiskit.formats.state import CLASSES, fitted_state
from anfiskit.fuzzy import FuzzySystem
from anfiskit.fuzzy.parser import read_rules
from anfiskit.notices import Option

MODEL_SUFFIXES = (".json", ".rules", ".fis")
MAX_MODEL_BYTES = 256 * 2**20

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
    return parse(read_bytes(path, limit=MAX_MODEL_BYTES), path, plain=True)


def export(model: Any, suffix: str) -> Export:
    """Make the text that `save` would write to a file with this suffix."""
    if not isinstance(model, FuzzySystem):
        _require_fitted(model)
    match suffix.lower():
        case ".rules":
            text, notices = f"{system_of(model)}\n", _left_out(model)
        case ".fis":
            text, notices = write_fis(system_of(model))
            notices += _left_out(model)
        case _:
            text, notices = write_json(model)
    _require_size(text.encode("utf-8"), "The model's file")
    return Export(text, notices)


def parse(data: bytes, name: PathLike, *, plain: bool = False) -> Any:
    """Read a model from a file's bytes. Its content decides the format if its name does not."""
    _require_size(data, name)
    if not data.strip():
        raise InputError(f"{name} is empty.")
    text, suffix = decode(data, name), PurePath(name).suffix.lower()
    if suffix not in MODEL_SUFFIXES:
        suffix = _likely_suffix(text, name)
    try:
        if suffix == ".json":
            return read_json(text, plain=plain)
        return read_fis(text) if suffix == ".fis" else read_rules(text)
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


def _left_out(model: Any) -> list[str]:
    notices = []
    if (threshold := getattr(model, "threshold", None)) is not None:
        notices.append(f"The file does not hold the threshold of {threshold:g}. A .json file does.")
    if getattr(getattr(model, "schema_", None), "lags", None):
        notices.append("The file does not say how to build the lagged inputs. A .json file does.")
    return notices


def _likely_suffix(text: str, name: PathLike) -> str:
    for suffix, mark in _MARKS.items():
        if re.search(mark, text, re.IGNORECASE | re.MULTILINE):
            return suffix
    raise InputError(f"{name} is not a model. A model is a .json, .rules or .fis file.")


def _require_fitted(model: Any) -> None:
    kind = type(model).__name__
    if isinstance(model, type) or not hasattr(model, "get_params"):
        raise InputError(f"A {kind} is no model. The call is save(model, path).")
    if kind in CLASSES and not fitted_state(vars(model)):
        raise InputError(f"This {kind} is not fitted yet: call fit first.")


def _require_size(data: bytes, name: PathLike) -> None:
    if len(data) > MAX_MODEL_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_MODEL_BYTES // 2**20} MB.")
