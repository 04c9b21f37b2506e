"""Options that commands of every kind share. One left at None gets the library's default."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Option

from anfiskit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Number = TypeVar("Number", int, float)

data_option = partial(Option, rich_help_panel="Choosing the data")
model_option = partial(Option, rich_help_panel="The model")
_file_option = partial(Option, rich_help_panel="Reading the file (seldom needed)")
_work_option = partial(Option, rich_help_panel="Sharing the work")

Where = Annotated[
    list[str] | None,
    data_option(metavar="TEST", help='Keep rows such as "age>=60" or sex=F. May be repeated.'),
]
InputsInOrder = Annotated[
    list[str] | None,
    Option(metavar="COLS", help="The columns for the model's inputs, in order, if names differ."),
]
Solver = Annotated[
    str | None,
    model_option(
        metavar="NAME", help="What tunes the terms: hybrid, lm, lbfgs, or rsa, pso, ga, bbo..."
    ),
]
MaxIter = Annotated[
    int | None,
    model_option("--max-iter", "--epochs", metavar="N", help="The most epochs or generations."),
]
NRules = Annotated[
    int | None,
    model_option("--n-rules", "--rules", metavar="N", help="How many rules; 1 is a linear model."),
]
Population = Annotated[int | None, model_option(metavar="N", help="An optimiser's population.")]
Seed = Annotated[
    int, model_option("--seed", metavar="N", min=0, max=2**32 - 1, help="The random seed.")
]


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a table, where the file leaves doubt."""

    date_format: Annotated[
        str | None, _file_option(metavar="FORMAT", help="dmy, mdy, ymd, or one like %d.%m.%Y.")
    ] = None
    decimal: Annotated[
        str | None, _file_option(metavar="MARK", help="The decimal mark: point or comma.")
    ] = None
    separator: Annotated[
        str | None, _file_option(metavar="CHAR", help="What stands between the cells.")
    ] = None
    header: Annotated[
        int | None,
        _file_option(metavar="LINE", help="The line that names the columns; 0 if none does."),
    ] = None
    sheet: Annotated[
        str | None, _file_option(metavar="NAME", help="A workbook's sheet, by name or number.")
    ] = None
    encoding: Annotated[
        str | None, _file_option(metavar="NAME", help="The text's encoding, such as cp1252.")
    ] = None

    def table(self, file: str, *, text: list[str] | None = None) -> "pd.DataFrame":
        """Read a whole table, with the `text` columns as they were typed."""
        from anfiskit.formats.tables import read_table

        return read_table(file, text=text or (), **given(self))

    def chunks(self, file: str) -> Iterator["pd.DataFrame"]:
        """Read a table in pieces, all of it as it was typed."""
        from anfiskit.formats.tables import read_chunks

        return read_chunks(file, **given(self, but=("date_format",)))


@dataclass(frozen=True, kw_only=True)
class Workers:
    """Who does the fits. The results are the same whoever does."""

    jobs: Annotated[
        int | None,
        _work_option("--jobs", "-j", metavar="N", help="Processes to use; -1 for every core."),
    ] = None
    scheduler: Annotated[
        str | None,
        _work_option(metavar="ADDRESS", help="Use the Dask cluster that has this scheduler."),
    ] = None

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Hand them whatever goes through joblib within the block."""
        from joblib import parallel_config

        from anfiskit.workflows.clusters import on_cluster

        if self.jobs == 0:
            raise InputError("--jobs must be a number of processes, or -1 for every core.")
        with ExitStack() as stack:
            if self.scheduler:
                refuse_with("--scheduler", "uses all of a cluster's workers", jobs=self.jobs)
                logging.disable()  # Dask logs a traceback for each failure that it also raises
                stack.callback(logging.disable, logging.NOTSET)
                stack.enter_context(on_cluster(self.scheduler))
            else:
                stack.enter_context(parallel_config(n_jobs=self.jobs))
            yield


def given(group: object, *, but: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return the options of a group that have a value, as keywords."""
    return {k: v for k, v in vars(group).items() if v is not None and k not in but}


def number_list(text: str, kind: type[Number], option: str) -> list[Number]:
    """Read numbers with commas between them.

    >>> number_list("0, 6,12", int, "--lags")
    [0, 6, 12]
    """
    try:
        return [kind(word) for word in text.split(",")]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise InputError(f"{option} takes {wanted} with commas between, not {text}.") from None


def refuse_with(option: str, why: str, **others: object) -> None:
    """Refuse any of the `others` that was given, since `option` would leave it without effect."""
    for name, value in others.items():
        if value is not None and value is not False:
            raise InputError(f"{option} {why}, so leave out --{name.replace('_', '-')}.")
