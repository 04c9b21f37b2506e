"""A disk cache for compiled code that never runs a stale or a damaged entry.

Numba's own cache is keyed by a kernel's file alone, so it misses a change to a function that the
kernel calls, and it loads machine code unchecked. Here one checksum covers both the entry and all
the source behind it: on any mismatch the kernel is compiled again.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from anfiskit.errors import InputError
from anfiskit.files import atomic_write

_DIGEST_SIZE = hashlib.sha256().digest_size
# Sets the compiler's options, and so has a part in every kernel.
_OPTIONS_FILE = Path(__file__).with_name("jit.py")


def attach_cache(compiled: Any, function: Callable[..., Any]) -> None:
    """Cache a dispatcher's or a C callback's code, if there is a folder that may be written to."""
    with suppress(RuntimeError):
        store = FunctionCache(function)
        stem = Path(store.cache_path, store._impl.filename_base)
        store._cache_file = _CheckedFiles(stem, function)
        compiled._cache = store


class _CheckedFiles:
    """A file for each signature, which starts with its checksum."""

    def __init__(self, stem: Path, function: Callable[..., Any]) -> None:
        self._stem, self._function = stem, function

    def load(self, key: object) -> Any:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        checksum, entry = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
        return pickle.loads(entry) if checksum == self._checksum(entry) else None

    def save(self, key: object, compiled: object) -> None:
        entry = dumps(compiled)
        with suppress(InputError), atomic_write(self._path(key)) as file:  # a full disk costs time
            file.write(self._checksum(entry) + entry)

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, entry: bytes) -> bytes:
        return hashlib.sha256(self._source + entry).digest()

    @cached_property
    def _source(self) -> bytes:
        parts = _ingredients(self._function, set())
        return b"".join([numba.__version__.encode(), _file_digest(_OPTIONS_FILE), *parts])


def _ingredients(function: Any, seen: set[object]) -> Iterator[bytes]:
    """List what is compiled into a function: its file and constants, and its callees' too."""
    seen.add(function)
    yield _file_digest(Path(function.__code__.co_filename))
    names, scopes = list(_names(function.__code__)), [function.__globals__]
    # Some are read as attributes of a module of the same package, as in ``layout.TILE``.
    package = function.__module__.partition(".")[0] + "."
    modules = (m for m in map(function.__globals__.get, names) if isinstance(m, ModuleType))
    scopes += [vars(module) for module in modules if module.__name__.startswith(package)]
    named = [scope.get(name) for scope in scopes for name in names]
    for value in (*named, *(cell.cell_contents for cell in function.__closure__ or ())):
        callee = getattr(value, "py_func", value)
        if isinstance(callee, FunctionType) and callee not in seen:
            yield from _ingredients(callee, seen)
        elif isinstance(value, int | float | tuple):
            yield repr(value).encode()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)


@cache
def _file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()
