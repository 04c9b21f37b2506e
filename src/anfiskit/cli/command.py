"""What makes a function a command: shared groups of options, and one way to fail."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from inspect import Parameter, Signature, signature
from typing import Any

import typer

from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError

BAD_INPUT = 2
# What a shell reports for a program that these signals end.
INTERRUPTED, PIPE_CLOSED = 130, 141

_EXTRAS = {"distributed": "dask", "starlette": "studio", "uvicorn": "studio"}
_COMPILING = "Compiling for this machine. That takes some seconds, and the result is kept."


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Prepare a function for Typer.

    Its first parameter gets the `Terminal`. A parameter whose type is a dataclass stands for an
    option for each field, so that commands share options without repeating them.
    """
    _, *parameters = signature(function).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in parameters if is_dataclass(p.annotation)
    }
    options = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for p in parameters
        for option in (signature(p.annotation).parameters.values() if p.name in groups else [p])
    ]

    def run(**values: object) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        with Terminal() as terminal, _exiting_plainly(terminal):
            from anfiskit.fuzzy.compiling import on_first_compile
            from anfiskit.optimize import passing_interrupts

            on_first_compile(lambda: terminal.say(_COMPILING))
            with passing_interrupts():  # or Ctrl-C would end one fit of many
                function(terminal, **values)
            sys.stdout.flush()

    run.__name__, run.__doc__ = function.__name__, function.__doc__
    run.__annotations__ = {option.name: option.annotation for option in options}
    vars(run)["__signature__"] = Signature(options)
    return run


@contextmanager
def _exiting_plainly(terminal: Terminal) -> Iterator[None]:
    """End with a sentence and an exit code, unless the fault is anfiskit's own."""
    try:
        yield
    except KeyboardInterrupt:
        terminal.say("Interrupted.")
        raise typer.Exit(INTERRUPTED) from None
    except BrokenPipeError:  # a reader such as `head` has seen enough
        _discard_output()
        raise typer.Exit(PIPE_CLOSED) from None
    except ModuleNotFoundError as error:
        if (extra := _EXTRAS.get(str(error.name))) is None:
            raise
        terminal.fail(
            f'This needs the {extra} extra. In anfiskit\'s folder: pip install ".[{extra}]"'
        )
    except MemoryError:
        terminal.fail("The job does not fit in memory. Try fewer rows, inputs or rules.")
    except BrokenExecutor:
        terminal.fail("A process was stopped, perhaps for lack of memory. Try fewer --jobs.")
    except OSError as error:
        _discard_output()
        where = f": {error.filename}" if error.filename else ""
        terminal.fail(f"{error.strerror or error}{where}.")
    except InputError as error:
        terminal.fail(error.notice)
    else:
        return
    raise typer.Exit(BAD_INPUT)


def _discard_output() -> None:
    """Keep Python from failing again when, on its way out, it flushes standard output."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
