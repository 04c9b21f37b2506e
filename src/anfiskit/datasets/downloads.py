"""Public data files, from a local folder or from pinned addresses."""

import io
import os
import tomllib
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pandas as pd

from anfiskit.errors import InputError, suggest
from anfiskit.files import atomic_write

# To connect, and then between bytes. With no network, a caller should soon be able to go on.
TIMEOUT_SECONDS = (3, 5)


class UnavailableError(InputError):
    """A public file is not on this machine, and could not be downloaded."""


@dataclass(frozen=True)
class Source:
    """Where a public file comes from. `sources.toml` describes the fields."""

    credit: str
    licence: str
    url: str = ""
    sha256: str = ""
    member: str = ""
    cut: str = ""
    made_from: str = ""


SOURCES = {
    name: Source(**fields)
    for name, fields in tomllib.loads(
        files("anfiskit.datasets").joinpath("sources.toml").read_text(encoding="utf-8")
    ).items()
}


def fetch(name: str) -> Path:
    """Return the path of a public data file, downloading it if need be.

    The folder named by the environment variable `ANFISKIT_DATA` is tried first. Otherwise the file
    is downloaded once into the user's cache (or `ANFISKIT_CACHE`), from an address that is pinned
    to a commit, and checked against its SHA-256.

    Parameters
    ----------
    name : str
        A key of `SOURCES`, such as "cases/india_who_daily.csv". A file whose name ends in ".gz"
        may be uncompressed, and then the returned path lacks that ending.

    Raises
    ------
    UnavailableError
        If the file cannot be had. The message says how to supply it.
    """
    plain = name.removesuffix(".gz")
    if folder := os.environ.get("ANFISKIT_DATA"):
        for path in (Path(folder, name).expanduser(), Path(folder, plain).expanduser()):
            if path.is_file():
                return path
    if name not in SOURCES:
        raise InputError(f"There is no data set called {name}: {suggest(name, SOURCES)}")

    source = SOURCES[name]
    remedy = f"Save it as {plain} in a folder, and set ANFISKIT_DATA to that folder."
    if not source.url:
        raise UnavailableError(
            f"{name} has no download: it is cut from {source.made_from}. {remedy}"
        )
    try:
        return _download(source, plain)
    except OSError as error:  # network errors are of this kind too
        raise UnavailableError(f"Could not download {name} from {source.url}. {remedy}") from error
    except (ValueError, KeyError, zipfile.BadZipFile) as error:
        raise UnavailableError(
            f"What {source.url} sent does not match the checksum of {name}. {remedy}"
        ) from error


def _download(source: Source, name: str) -> Path:
    import pooch

    cache = Path(os.environ.get("ANFISKIT_CACHE") or pooch.os_cache("anfiskit")).expanduser()
    target = cache / name
    target.parent.mkdir(parents=True, exist_ok=True)

    def download(url: str, draft: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, draft, None)
        if source.member:  # unpacked here, so that pooch checks the member and not the archive
            with zipfile.ZipFile(draft) as archive:
                member = archive.read(source.member)
            Path(draft).write_bytes(member)

    pinned = pooch.retrieve(
        source.url,
        f"sha256:{source.sha256}",
        fname=source.url.rpartition("/")[2] if source.cut else target.name,
        path=target.parent,
        downloader=download,
    )
    if source.cut:
        with atomic_write(target) as file:
            file.write(_CUTS[source.cut](pinned))
    return target


def _india(archive_path: str) -> bytes:
    """Keep the header and India's lines of WHO's daily file, byte for byte."""
    with zipfile.ZipFile(archive_path) as archive:
        # The shortest name passes over the "__MACOSX/._*.csv" that some archivers add.
        table = min((name for name in archive.namelist() if name.endswith(".csv")), key=len)
        header, *lines = archive.read(table).splitlines(keepends=True)
    return header + b"".join(line for line in lines if b",IN,India," in line)


def _india_omicron(archive_path: str) -> bytes:
    """Keep the 80 days that Jithendra and Sharief Basha (2023) studied."""
    names = {
        "Date_reported": "date",
        "New_cases": "new_cases",
        "Cumulative_cases": "cumulative_cases",
    }
    india = pd.read_csv(io.BytesIO(_india(archive_path)), usecols=list(names)).rename(columns=names)
    window = india[india["date"].between("2021-11-03", "2022-01-21")]
    return str(window.to_csv(index=False, lineterminator="\n")).encode("utf-8")


_CUTS: dict[str, Callable[[str], bytes]] = {"india": _india, "india_omicron": _india_omicron}
