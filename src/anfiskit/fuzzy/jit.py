"""How Numba compiles what `compiling` has marked."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numba
from llvmlite import ir
from numba.core import event
from numba.core.ccallback import CFunc
from numba.extending import lower_builtin, register_jitable, type_callable

from anfiskit.fuzzy.kernel_cache import attach_cache

_OPTIONS: dict[str, Any] = {
    # Division by zero gives infinity. Python's check for it would stop loops from vectorising.
    "error_model": "numpy",
    # Fused multiply-adds only: the other fast-math flags assume away NaN, which marks missing.
    "fastmath": {"contract"},
    # Kernels allocate nothing, so reference counts would only cost compile time and run time.
    "_nrt": False,
}
_REGROUPING = {"fastmath": {"contract", "reassoc", "nsz"}}


@cache
def start(call_by_address: Callable[..., None], announce: Callable[[], None]) -> None:
    """Teach Numba to call a function by its address, and to announce that it compiles."""
    signature = numba.void(*[numba.int64] * 6)
    type_callable(call_by_address)(lambda _: lambda address, count, a, b, c, d: signature)
    lower_builtin(call_by_address, *signature.args)(_generate_call)
    methods = {"on_start": lambda self, _: announce(), "on_end": lambda self, _: None}
    event.register("numba:run_pass", type("Announcer", (event.Listener,), methods)())


def register_step(function: Callable[..., Any], sums: bool) -> None:
    """Let kernels call a function."""
    register_jitable(**_OPTIONS | (_REGROUPING if sums else {"forceinline": True}))(function)


def dispatcher(function: Callable[..., Any], *, nogil: bool) -> Any:
    """Wrap a function to be compiled for each signature that it meets, and cached."""
    compiled = numba.njit(no_cfunc_wrapper=True, nogil=nogil, **_OPTIONS)(function)
    attach_cache(compiled, function)
    return compiled


def compiled_for(compiled: Any, example: Iterable[object]) -> Any:
    """Return a dispatcher's machine code for arguments like these."""
    return compiled.compile(tuple(map(numba.typeof, example)))


def callback(function: Callable[..., None]) -> Any:
    """Compile a C function of a count and four pointers."""
    arguments = (numba.int64, *[numba.types.CPointer(numba.float64)] * 4)
    compiled = CFunc(function, (arguments, numba.void), locals={}, options=dict(_OPTIONS))
    attach_cache(compiled, function)
    compiled.compile()
    return compiled


def _generate_call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
    pointer = ir.DoubleType().as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [ir.IntType(64), *[pointer] * 4])
    pointers = [builder.inttoptr(argument, pointer) for argument in arguments[2:]]
    builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), [arguments[1], *pointers])
    return context.get_dummy_value()
