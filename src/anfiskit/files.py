"""Read and write files without losing anything."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from anfiskit.errors import InputError

PathLike = str | os.PathLike[str]

# What spreadsheets and editors save. Rarer candidates would win on a table's few accented words.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "cp932", "cp949"),
)
ENCODING_BYTES = 2**24  # how much of a file its encoding is told from


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only once it is complete.

    If the block raises, a file that was already there stays whole. A replaced file keeps its
    permissions, and a symbolic link keeps pointing at it.
    """
    given = expanded(path)
    with explained(f"Cannot write {path}"):
        if given.exists() and not given.is_file():  # a device or a pipe must not be replaced
            with given.open("wb") as file:
                yield file
            return
        target = given.resolve()
        draft = target.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                if target.exists():
                    target.open("ab").close()  # renaming would get past a read-only file
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write text atomically, as UTF-8."""
    with atomic_write(path) as file:
        file.write(text.encode("utf-8"))


def refuse_overwrite(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Check, before any work, that each output has a place of its own.

    An output may not be an input or another output, under any name or link, and its folder must
    exist and be writable. An input may be a folder of files, or "-" for whatever standard input
    reads. None stands for no file.
    """
    taken = dict.fromkeys(_paths("/dev/stdin" if p == "-" else p for p in inputs), "an input")
    for output in _paths(outputs):
        with explained(f"Cannot write {output}"):
            for path, role in taken.items():
                if _would_replace(output, path):
                    raise InputError(f"{output} is also {role}. Choose another name to write to.")
            if output.is_dir():
                raise InputError(f"{output} is a folder. Name a file to write to.")
            if not output.parent.is_dir():
                raise InputError(f"Cannot write {output}: there is no folder {output.parent}.")
            if not all(os.access(path, os.W_OK) for path in _touched(output)):
                raise InputError(f"Cannot write {output}: permission denied.")
        taken[output] = "another output"


def read_bytes(path: PathLike, *, limit: int) -> bytes:
    """Read a whole file of at most `limit` bytes."""
    with explained(f"Cannot read {path}"), expanded(path).open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit / 2**20:,.0f} MB.")
    return data


def decode(data: bytes, name: PathLike) -> str:
    r"""Turn the bytes of a text file into text whose lines end in a line feed.

    >>> decode("fièvre élevée\r\n".encode("utf-16"), "flu.rules")
    'fièvre élevée\n'
    """
    with explained(f"Cannot read {name}"):
        text = data.decode(encoding_of(data, name))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes, name: PathLike) -> str:
    """Name the encoding of some bytes. Decoding with it drops a byte-order mark."""
    import chardet

    found = chardet.detect(data, max_bytes=ENCODING_BYTES, include_encodings=ENCODINGS)
    if (encoding := found["encoding"]) is None:
        raise InputError(f"{name} is not a text file.")
    return "utf-8" if encoding == "ascii" else encoding  # accents may follow what was examined


def expanded(path: PathLike) -> Path:
    """Put the home folder for a leading ~, unless that is just how a file's name begins."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for "~draft.csv")


@contextmanager
def explained(action: str) -> Iterator[None]:
    """Report a failure of the file system, or of decoding, as bad input."""
    try:
        yield
    except BrokenPipeError:  # a reader such as `head` has seen enough, which is no fault
        raise
    except OSError as error:
        raise InputError(f"{action}: {str(error.strerror or error).lower()}.") from error
    except UnicodeError as error:
        raise InputError(f"{action}: its encoding is mixed or wrong. Save it as UTF-8.") from error


def _paths(paths: Iterable[PathLike | None]) -> list[Path]:
    return [expanded(path) for path in paths if path is not None and str(path) != "-"]


def _touched(output: Path) -> list[Path]:
    """Name what `atomic_write` must be allowed to change."""
    if not output.exists():
        return [output.parent]
    return [output, output.resolve().parent] if output.is_file() else [output]


def _would_replace(one: Path, other: Path) -> bool:
    if one.is_file() and other.is_dir():
        return other.resolve() in one.resolve().parents
    if one.exists() and other.exists():
        return one.is_file() and one.samefile(other)
    return one.resolve() == other.resolve()
