"""The files that a command reads and writes, checked before any work starts."""

from collections.abc import Iterable
from pathlib import Path

from typer import Argument

from anfiskit.cli.command import option
from anfiskit.errors import InputError
from anfiskit.files import PathLike, refuse_overwrite

# Text and not a path, which would spoil a web address before the reader could name the mistake.
TABLE_FILE = Argument(
    metavar="FILE", help="CSV, TSV, Excel or Parquet, packed or not; - is standard input."
)
MODEL_FILE = Argument(metavar="MODEL", help="A .json, .rules or .fis file.")
CSV_OUT = option("FILE.csv", "Write the table here; - is standard output.", "--out", "-o")
REPORT_OUT = option("FILE.html", "Write a report with figures, as one page.")


def check_paths(
    inputs: Iterable[PathLike | None],
    *,
    table: Path | None = None,
    model: Path | None = None,
    report: Path | None = None,
    exports: tuple[str, ...] = (),
) -> None:
    """Refuse an output that would replace an input, has no place, or is misnamed for its kind."""
    from anfiskit.formats.models import MODEL_SUFFIXES
    from anfiskit.formats.writing import require_csv_name

    refuse_overwrite([table, model, report], inputs)
    if table is not None:
        require_csv_name(table)
    kinds = (model, "model", (*MODEL_SUFFIXES, *exports)), (report, "report", (".html",))
    for path, kind, suffixes in kinds:
        if path and (str(path) == "-" or path.suffix.lower() not in ("", *suffixes)):
            endings = "one of " * (len(suffixes) > 1) + ", ".join(suffixes)
            raise InputError(f"Cannot write {path}: end a {kind}'s name in {endings}.")
