"""The ``anfiskit`` program and its list of commands."""

from typing import Annotated

import typer

from anfiskit import __version__
from anfiskit.cli import forecasts, models, tables
from anfiskit.cli.command import as_command

# In the order of the help page. `as_command` says how to write another.
COMMANDS = (
    forecasts.demo,
    forecasts.forecast,
    forecasts.backtest,
    tables.fit,
    tables.predict,
    tables.compare,
    models.show,
    models.check,
    models.convert,
)

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["--help", "-h"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for function in COMMANDS:
    app.command()(as_command(function))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"anfiskit {__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Fuzzy if-then rules that learn from data and that a person can read.

    New here? Try: anfiskit demo
    """


def main() -> None:
    """Run the command that the program's arguments name."""
    app(prog_name="anfiskit")
