"""The JSON model file: a format version, a model, and a checksum."""

import hashlib
import json
from typing import Annotated, Any, Literal

import msgspec

from anfiskit import __version__
from anfiskit.errors import InputError
from anfiskit.formats.migrations import upgrade
from anfiskit.formats.state import restore, store
from anfiskit.formats.system_schema import Node
from anfiskit.fuzzy import FuzzySystem

FORMAT_VERSION = 2
_WRITER = f"anfiskit {__version__}"
_MALFORMED = (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError)


class _Header(msgspec.Struct):
    """The part that every version of the format will share."""

    format: Literal["anfiskit"]
    version: int


class _File(Node, kw_only=True):
    format: Literal["anfiskit"]
    version: Annotated[int, msgspec.Meta(ge=1)]
    written_by: str = ""
    sha256: str = ""
    model: dict[str, Any]


def write_json(model: object) -> tuple[str, list[str]]:
    """Return a model's file, and a notice for each setting that it cannot hold."""
    unsaved: dict[str, str] = {}
    stored = store(model, unsaved)
    file = _File(format="anfiskit", version=FORMAT_VERSION, written_by=_WRITER, model=stored)
    # A system is checked in full as it is built, and so may be edited. Fitted state cannot be.
    if not isinstance(model, FuzzySystem):
        file.sha256 = _checksum(_encode(file))
    notices = [
        f"The setting {setting}={name} is code, which a model file never holds. The loaded model "
        "predicts the same, but needs that setting back before it is fitted again."
        for setting, name in unsaved.items()
    ]
    return msgspec.json.format(_encode(file), indent=1) + "\n", notices


def read_json(text: str, *, plain: bool = False) -> Any:
    """Check a model's file, and rebuild the model as `restore` does."""
    version = _decode(text, _Header, "It is not an anfiskit model file").version
    if version > FORMAT_VERSION:
        raise InputError(
            f"It is in format version {version}, from a newer anfiskit. This one ({__version__}) "
            f"reads up to version {FORMAT_VERSION}: upgrade it to read the file."
        )
    file = _decode(text, _File, "It is not a valid model")
    if file.model.get("type") != "FuzzySystem" and file.sha256 != _checksum(text):
        raise InputError(
            "It was changed or damaged after it was saved. To edit a model's rules, save them as "
            "a .rules file."
        )
    try:
        upgrade(file.model, version)
        return restore(file.model, plain=plain)
    except InputError:
        raise
    except (msgspec.ValidationError, *_MALFORMED) as error:
        writer = file.written_by[:40]
        advice = f" It is from {writer}: upgrade to that." if writer not in ("", _WRITER) else ""
        raise InputError(f"It is not a valid model: {error}.{advice}") from error


def _encode(file: _File) -> str:
    return msgspec.json.encode(file, enc_hook=lambda scalar: scalar.item()).decode("utf-8")


def _decode(text: str, schema: type, complaint: str) -> Any:
    try:
        return msgspec.json.decode(text, type=schema)
    except (msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{complaint}: {error}.") from error
    except msgspec.DecodeError as error:
        raise InputError(f"It is damaged or incomplete: {error}.") from error


def _checksum(text: str) -> str:
    """Hash the model's content, so that spacing, key order and line ends make no difference."""
    canonical = json.dumps(json.loads(text)["model"], sort_keys=True)
    return hashlib.sha256(canonical.encode("ascii")).hexdigest()
