"""Options that commands of every kind share."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import anfiskit
from anfiskit.cli.command import Group, option
from anfiskit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Number = TypeVar("Number", int, float)
Names = list[str] | None

DATA, MODEL = "Choosing the data", "The model"
WHERE = option("TEST", 'Keep rows such as "age>=60" or sex=F. May be repeated.')
INPUTS_IN_ORDER = option("COLS", "The columns for the model's inputs, in order, if names differ.")
SOLVER = option("NAME", "What tunes the terms: hybrid, lm, lbfgs, or rsa, pso, ga, bbo...")
MAX_ITER = option("N", "The most epochs or generations.", "--max-iter", "--epochs")
N_RULES = option("N", "How many rules; 1 is a linear model.", "--n-rules", "--rules")
POPULATION = option("N", "An optimiser's population.")
SEED = option("N", "The random seed.", "--seed", default=0, min=0, max=2**32 - 1)


class Reading(Group):
    """How to read a table, where the file leaves doubt."""

    heading = "Reading the file (seldom needed)"
    date_format: str | None = option("FORMAT", "dmy, mdy, ymd, or one like %d.%m.%Y.")
    decimal: str | None = option("MARK", "The decimal mark: point or comma.")
    separator: str | None = option("CHAR", "What stands between the cells.")
    header: int | None = option("LINE", "The line that names the columns; 0 if none does.")
    sheet: str | None = option("NAME", "A workbook's sheet, by name or number.")
    encoding: str | None = option("NAME", "The text's encoding, such as cp1252.")

    def table(self, file: str, *, text: list[str] | None = None) -> "pd.DataFrame":
        """Read a whole table, with the `text` columns as they were typed."""
        return anfiskit.read_table(file, text=text or (), **given(self))

    def chunks(self, file: str) -> Iterator["pd.DataFrame"]:
        """Read a table in pieces, all of it as it was typed."""
        from anfiskit.formats.tables import read_chunks

        return read_chunks(file, **given(self, but=("date_format",)))


class Workers(Group):
    """Who does the fits. The results are the same whoever does."""

    heading = "Sharing the work"
    jobs: int | None = option("N", "Processes to use; -1 for every core.", "--jobs", "-j")
    scheduler: str | None = option("ADDRESS", "Use the Dask cluster that has this scheduler.")

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Hand them whatever goes through joblib within the block."""
        from joblib import parallel_config

        if self.jobs == 0:
            raise InputError("--jobs must be a number of processes, or -1 for every core.")
        with ExitStack() as stack:
            if self.scheduler:
                refuse_with("--scheduler", "uses all of a cluster's workers", jobs=self.jobs)
                logging.disable()  # Dask logs a traceback for each failure that it also raises
                stack.callback(logging.disable, logging.NOTSET)
                stack.enter_context(anfiskit.on_cluster(self.scheduler))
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
