"""How kernels are compiled and cached, and how a program can announce the wait."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import event
from numba.core.ccallback import CFunc
from numba.extending import intrinsic, register_jitable

from anfiskit.fuzzy.kernel_cache import attach_cache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    # Division by zero gives infinity. Python's check for it would stop loops from vectorising.
    "error_model": "numpy",
    # Fused multiply-adds only: the other fast-math flags assume away NaN, which marks missing.
    "fastmath": {"contract"},
    # Kernels allocate nothing, so reference counts would only cost compile time and run time.
    "_nrt": False,
}


def _cached(function: Function, **options: Any) -> Function:
    compiled = numba.njit(no_cfunc_wrapper=True, **_OPTIONS, **options)(function)
    attach_cache(compiled, function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    return _cached(function, nogil=True)


def exclusive_kernel(function: Function) -> Function:
    """Compile a kernel that holds the GIL, so that its callers may share its scratch space."""
    return _cached(function)


def entry_point(compiled: Any, *example: object) -> Callable[..., Any]:
    """Return a kernel as compiled for arguments like these. It checks no types: the caller must."""
    return cast(Callable[..., Any], compiled.compile(tuple(map(numba.typeof, example))))


def step(function: Function) -> Function:
    """Mark a function that kernels call. It is inlined, so that loops around it can vectorise."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def summing(function: Function) -> Function:
    """Mark a step whose sums may be regrouped, which lets them vectorise."""
    options = _OPTIONS | {"fastmath": {"contract", "reassoc", "nsz"}}
    return cast(Function, register_jitable(**options)(function))


def row_function(function: Callable[..., None]) -> Any:
    """Compile ``function(count, pointer, pointer, pointer, pointer)`` for `call_row_function`.

    Kernels reach a membership shape through its address. A function argument would defeat the
    disk cache, and a switch over every shape would compile all of them to use one.
    """
    arguments = (numba.int64, *[numba.types.CPointer(numba.float64)] * 4)
    compiled = CFunc(function, (arguments, numba.void), locals={}, options=dict(_OPTIONS))
    attach_cache(compiled, function)
    compiled.compile()
    return compiled


def _call_row_function(_: Any, address: Any, count: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.DoubleType().as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [ir.IntType(64), *[pointer] * 4])
        pointers = [builder.inttoptr(argument, pointer) for argument in arguments[2:]]
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), [arguments[1], *pointers])
        return context.get_dummy_value()

    return numba.void(*[numba.int64] * 6), generate


call_row_function: Callable[[int, int, int, int, int, int], None] = intrinsic(_call_row_function)


def on_first_compile(announce: Callable[[], None]) -> None:
    """Call `announce` once, if and when this process has to compile something."""
    pending = [announce]

    def on_start(self: object, _: object) -> None:
        if pending:
            pending.pop()()

    methods = {"on_start": on_start, "on_end": lambda self, _: None}
    event.register("numba:run_pass", type("FirstCompile", (event.Listener,), methods)())
