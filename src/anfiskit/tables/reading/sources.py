"""Open whatever holds a table: a path, standard input, bytes or a file, packed or not."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Literal, cast
from zipfile import BadZipFile, ZipFile

from anfiskit.errors import InputError, first_few
from anfiskit.files import PathLike, expanded, explained
from anfiskit.notices import Notice

Source = PathLike | bytes | IO[bytes] | IO[str]
Kind = Literal["text", "workbook", "parquet"]
SizeCheck = Callable[[int], None]

MAX_UNPACKED_BYTES = 2 * 2**30
# No real table packs this well. A small one may, and is harmless.
MAX_PACKING_RATIO, _HARMLESS_BYTES = 200, 2**24
_BEST_GZIP_RATIO = 1032
_TABLE_SUFFIXES = {".csv", ".tsv", ".dat", ".xlsx", ".xls", ".ods", ".parquet"}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_GZIP, _ZIP, _PARQUET, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class OpenFile:
    """The unpacked bytes of a table, in a file that can be read more than once."""

    file: IO[bytes]
    kind: Kind
    name: str
    suffix: str  # of the file inside, if it was packed
    stack: ExitStack
    notices: list[Notice] = field(default_factory=list)  # of all that reading it assumes


@contextmanager
def open_source(source: Source, name: str | None = None) -> Iterator[OpenFile]:
    """Open and unpack a source. Its first bytes say what it is, whatever it is called."""
    name = name or _name_of(source)
    with explained(f"Cannot read {name}"), ExitStack() as stack:
        file = _open(source, stack)
        try:
            opened = _unpack(file, name, stack)
        except (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise InputError(f"{name} is damaged or cut short. Fetch or save it again.") from error
        except RuntimeError as error:  # a password, or a method that zipfile lacks
            raise InputError(f"{name} is locked or unusually packed. Unpack it first.") from error
        yield opened


def _name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "the table"


def _open(source: Source, stack: ExitStack) -> IO[bytes]:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if source == "-":
        return _copy(getattr(sys.stdin, "buffer", sys.stdin), stack)
    if not isinstance(source, str | os.PathLike):
        return _copy(source, stack)
    if "://" in os.fspath(source):
        raise InputError(f"{source} is a web address. Download the file, then name it.")
    file = stack.enter_context(expanded(source).open("rb"))
    return file if file.seekable() else _copy(file, stack)


def _copy(
    stream: IO[bytes] | IO[str], stack: ExitStack, check: SizeCheck | None = None
) -> IO[bytes]:
    """Copy a stream to a nameless file, which stays in memory while it is small."""
    copy = stack.enter_context(SpooledTemporaryFile(max_size=2**26))  # noqa: SIM115
    while piece := stream.read(2**22):
        copy.write(piece.encode("utf-8") if isinstance(piece, str) else piece)
        if check:
            check(copy.tell())
    copy.seek(0)
    return copy


def _unpack(file: IO[bytes], name: str, stack: ExitStack) -> OpenFile:
    inner, packed = name.lower().removesuffix(".gz"), file.seek(0, os.SEEK_END)
    check = partial(_check_size, packed=packed, name=name)
    head, tail = _ends(file)
    if head.startswith(_GZIP):
        declared = int.from_bytes(tail, "little")
        check(declared if declared <= packed * _BEST_GZIP_RATIO else 0)  # a cut file ends in noise
        file = _copy(cast("IO[bytes]", gzip.GzipFile(fileobj=file, mode="rb")), stack, check)
    if _ends(file)[0] == _ZIP and not _is_zipped_workbook(file, check):
        with ZipFile(file) as archive, archive.open(_only_table(archive, name)) as member:
            file, inner = _copy(member, stack, check), member.name.lower()
    head, tail = _ends(file)
    is_workbook = head == _OLD_EXCEL or (head == _ZIP and _is_zipped_workbook(file, check))
    kind: Kind = "workbook" if is_workbook else "parquet" if head == tail == _PARQUET else "text"
    return OpenFile(file, kind, name, PurePosixPath(inner).suffix, stack)


def _ends(file: IO[bytes]) -> tuple[bytes, bytes]:
    """Read a file's first and last four bytes, and rewind it."""
    file.seek(max(file.seek(0, os.SEEK_END) - 4, 0))
    tail = file.read()
    file.seek(0)
    head = file.read(4)
    file.seek(0)
    return head, tail


def _is_zipped_workbook(file: IO[bytes], check: SizeCheck) -> bool:
    with ZipFile(file) as archive:
        check(sum(member.file_size for member in archive.infolist()))
        return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def _only_table(archive: ZipFile, name: str) -> str:
    files = [
        member
        for member in archive.namelist()
        if not member.endswith("/") and not PurePosixPath(member).name.startswith(".")
    ]
    tables = [file for file in files if PurePosixPath(file.lower()).suffix in _TABLE_SUFFIXES]
    if len(tables or files) != 1:
        held = first_few(tables or files) or "no file"
        raise InputError(f"{name} holds {held}. Unpack it and name one table.")
    return (tables or files)[0]


def _check_size(size: int, packed: int, name: str) -> None:
    if size > min(MAX_UNPACKED_BYTES, max(MAX_PACKING_RATIO * packed, _HARMLESS_BYTES)):
        raise InputError(
            f"{name} unpacks to more than the limit: {MAX_UNPACKED_BYTES / 2**30:g} GB, or "
            f"{MAX_PACKING_RATIO} times its size. Unpack it yourself, or save it as CSV."
        )
