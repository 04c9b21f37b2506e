"""Mark functions for compiling. Numba is slow to import, so it waits until one of them runs."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from threading import Lock
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_lock = Lock()
_new_steps: list[tuple[Callable[..., Any], bool]] = []  # each with whether it sums
_announcements: list[Callable[[], None]] = []


class _Kernel:
    """A function that becomes Numba's dispatcher when it is first needed."""

    def __init__(self, function: Callable[..., Any], *, nogil: bool) -> None:
        update_wrapper(self, function)
        self.py_func, self._nogil = function, nogil

    @cached_property
    def dispatcher(self) -> Any:
        return _jit().dispatcher(self.py_func, nogil=self._nogil)

    @property
    def _numba_type_(self) -> Any:  # lets one kernel call another
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    return cast(Function, _Kernel(function, nogil=True))


def exclusive_kernel(function: Function) -> Function:
    """Compile a kernel that holds the GIL, so that its callers may share its scratch space."""
    return cast(Function, _Kernel(function, nogil=False))


def entry_point(compiled: Any, *example: object) -> Callable[..., Any]:
    """Return a kernel as compiled for arguments like these. It checks no types: the caller must."""
    return cast(Callable[..., Any], _jit().compiled_for(compiled.dispatcher, example))


def step(function: Function) -> Function:
    """Mark a function that kernels call. It is inlined, so that loops around it can vectorise."""
    _new_steps.append((function, False))
    return function


def summing(function: Function) -> Function:
    """Mark a step whose sums may be regrouped, which lets them vectorise."""
    _new_steps.append((function, True))
    return function


def row_function(function: Callable[..., None]) -> Any:
    """Compile ``function(count, pointer, pointer, pointer, pointer)`` for `call_row_function`.

    Kernels reach a membership shape through its address. A function argument would defeat the
    disk cache, and a switch over every shape would compile all of them to use one.
    """
    return _jit().callback(function)


def call_row_function(address: int, count: int, a: int, b: int, c: int, d: int) -> None:
    """Call a row function, given the addresses of it and of its arrays. Only a kernel can."""
    raise TypeError("call_row_function runs only inside a kernel.")


def on_first_compile(announce: Callable[[], None]) -> None:
    """Call `announce` once, if and when this process has to compile something."""
    _announcements.append(announce)


def _announce() -> None:
    while _announcements:
        _announcements.pop()()


def _jit() -> Any:
    """Import Numba, and tell it of the steps that were marked since the last time."""
    from anfiskit.fuzzy import jit

    with _lock:
        jit.start(call_row_function, _announce)
        while _new_steps:
            jit.register_step(*_new_steps.pop())
    return jit
