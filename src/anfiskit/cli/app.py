"""The ``anfiskit`` program and its list of commands."""

import atexit
import gc
import signal
import sys

import typer

from anfiskit import __version__
from anfiskit.cli import forecasts, models, reproduce, studio, tables
from anfiskit.cli.command import as_command

# In the order of the help page. `as_command` says how to write another.
COMMANDS = (
    forecasts.demo,
    forecasts.forecast,
    forecasts.backtest,
    tables.fit,
    tables.predict,
    tables.validate,
    tables.compare,
    models.show,
    models.check,
    models.convert,
    reproduce.reproduce,
    studio.studio,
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
    _: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
) -> None:
    """Fuzzy if-then rules that learn from data and that a person can read.

    New here? Try: anfiskit demo
    """


def main() -> None:
    """Run the command that the program's arguments name."""
    # Imports make many objects that are never garbage. Searching them again and again, and
    # once more at exit, took a quarter of a small forecast's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # By default these signals end Python on the spot, and would leave a half-written file behind.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    app(prog_name="anfiskit")
