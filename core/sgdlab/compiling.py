"""How plain Python parts reach compiled code, and how compiled code is cached.

Parts are NamedTuples, because jitclasses and functions passed as arguments miss numba's disk cache in every process.
"""

import collections
import contextlib
import functools
import hashlib
import inspect
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.extending import intrinsic, overload, overload_method, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Part = TypeVar("Part", bound=type)

# Full fastmath would delete the checks for NaN and infinity.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy"}
# Counting references to array views costs more than a step of SGD, so our own code neither counts nor allocates.
# `_nrt` is private to numba; tests/solvers/test_compiling.py guards it.
_LEAN = _OPTIONS | {"_nrt": False}
_INLINED = _LEAN | {"forceinline": True}
_bridged: set[str] = set()


@functools.cache
def source_digest() -> str:
    """numba's cache only notices edits to a kernel's own file, so kernels are named after all compiled sources."""
    files = sorted(file for file in Path(__file__).parent.rglob("*.py") if b"sgdlab.compiling" in file.read_bytes())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def kernel[Function: Callable[..., Any]](function: Function, variant: str = "", cache: bool = True) -> Function:
    """Compile an entry point: cached on disk, and free of the GIL.

    Give each signature its own `variant`: processes that add signatures to one cache index at once can corrupt it.
    """
    copy = types.FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__name__}_{variant}_{source_digest()}"
    compiled = numba.njit(nogil=True, **_LEAN)(copy)
    if cache:
        with contextlib.suppress(RuntimeError):  # no writable cache folder: each process compiles for itself
            compiled.enable_caching()
    return compiled


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A plain function that compiled code may call too."""
    return register_jitable(**_INLINED)(function)


def compiled_as(scalar: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """Compiled code calls `scalar`, with its arithmetic in the order written, in place of this NumPy function."""

    def register(function: Function) -> Function:
        overload(function, jit_options=_INLINED | {"fastmath": {"contract"}}, strict=False)(lambda x: scalar)
        return function

    return register


def allocating[Function: Callable[..., Any]](function: Function) -> Any:
    """Compile a user's function, which may create arrays."""
    return numba.njit(_nrt=True, **_OPTIONS)(function)


def part[Part: type](cls: Part) -> Part:
    """Let compiled code call the methods of this NamedTuple. Methods that share a name share their parameters."""
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_") and name not in _bridged:
            _bridged.add(name)
            _bridge(name, method)
    if getattr(cls, "_fields", ()):
        return cls
    # numba cannot call a method on an empty tuple, so a part with no fields gets a spare one.
    base = collections.namedtuple(cls.__name__, ["spare"], defaults=[0])  # type: ignore[misc]
    own = {name: value for name, value in vars(cls).items() if name in ("__doc__", "__module__") or name[0] != "_"}
    return type(cls.__name__, (base,), own)  # type: ignore[return-value]


def _bridge(name: str, example: Callable[..., Any]) -> None:
    @functools.wraps(example)
    def find(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)

    overload_method(numba.types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(find)


@intrinsic
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Ask the processor to start loading the entry `offset` places into a contiguous array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        byte_pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte_pointer, flag, flag, flag])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte_pointer)
        for_reading, keep_close, is_data = flag(0), flag(3), flag(1)
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], kind)
        builder.call(instruction, [address, for_reading, keep_close, is_data])
        return context.get_dummy_value()

    return numba.types.void(array, numba.types.intp), generate
