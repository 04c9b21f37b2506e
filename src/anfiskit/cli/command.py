"""What makes a function a command: its options, groups of them, and one way to fail."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from copy import copy
from inspect import Parameter, Signature, get_annotations, signature
from typing import Any, ClassVar

import typer

from anfiskit.cli.terminal import Terminal
from anfiskit.errors import InputError

BAD_INPUT = 2
# What a shell reports for a program that these signals end.
INTERRUPTED, PIPE_CLOSED = 130, 141

_EXTRAS = {"distributed": "dask", "starlette": "studio", "uvicorn": "studio"}
_COMPILING = "Compiling for this machine. That takes some seconds, and the result is kept."


def option(metavar: str, help: str, *flags: str, default: Any = None, **settings: Any) -> Any:
    """Declare an option, as a parameter's default. One left at None gets the library's default."""
    return typer.Option(default, *flags, metavar=metavar, help=help, **settings)


def switch(flag: str, help: str, default: bool | None = False) -> Any:
    """Declare an option that takes no value, or a pair such as "--scale/--no-scale"."""
    return option("", help, flag, default=default)


class Group:
    """Options that commands share: one for each attribute, under a heading of the help page."""

    heading: ClassVar[str | None] = None

    def __init__(self, **values: Any) -> None:
        vars(self).update({p.name: p.default.default for p in self.parameters()} | values)

    @classmethod
    def parameters(cls) -> Iterator[Parameter]:
        """List the options as Typer takes them."""
        for name, kind in get_annotations(cls).items():
            declared = copy(getattr(cls, name))
            declared.rich_help_panel = declared.rich_help_panel or cls.heading
            yield Parameter(name, Parameter.KEYWORD_ONLY, default=declared, annotation=kind)


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Prepare a function for Typer.

    Its first parameter gets the `Terminal`. A parameter with no default gets a `Group`.
    """
    _, *parameters = signature(function).parameters.values()
    groups = {p.name: p.annotation for p in parameters if p.default is Parameter.empty}
    options = [
        *(each for group in groups.values() for each in group.parameters()),
        *(p.replace(kind=Parameter.KEYWORD_ONLY) for p in parameters if p.name not in groups),
    ]

    def run(**values: object) -> None:
        for name, group in groups.items():
            values[name] = group(**{p.name: values.pop(p.name) for p in group.parameters()})
        with Terminal() as terminal, _exiting_plainly(terminal):
            from anfiskit.fuzzy.compiling import on_first_compile
            from anfiskit.optimize import passing_interrupts

            on_first_compile(lambda: terminal.say(_COMPILING))
            with passing_interrupts():  # or Ctrl-C would end one fit of many
                function(terminal, **values)
            sys.stdout.flush()

    run.__name__, run.__doc__ = function.__name__, function.__doc__
    run.__annotations__ = {each.name: each.annotation for each in options}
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
