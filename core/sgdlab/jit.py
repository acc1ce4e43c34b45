"""All that touches numba: its options, its disk cache, and how it finds our functions and methods."""

import contextlib
import functools
import hashlib
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, overload, overload_method

LOCK = threading.Lock()
# Full fastmath would delete the checks for NaN and infinity.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy"}
# Counting references to array views costs more than a step of SGD, so our own code neither counts nor allocates.
_LEAN = _OPTIONS | {"_nrt": False}
_INLINED = _LEAN | {"forceinline": True}
_bridged: set[str] = set()


@functools.cache
def source_digest() -> str:
    """numba's cache only notices edits to a kernel's own file, so kernels are named after all that they may call."""
    here = Path(__file__).parent
    files = [file for name in ("engine", "methods", "problems") for file in sorted((here / name).rglob("*.py"))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, [here / "compiling.py", here / "jit.py", *files]))).hexdigest()


class _ForgivingCache(FunctionCache):
    """The cache only saves time, so a damaged or unwritable one must cost nothing else."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


def compile_kernel(function: Callable[..., Any], variant: str = "", cache: bool = True) -> Any:
    """Each variant has its own cache index: processes that add signatures to one index at once can corrupt it."""
    copy = types.FunctionType(function.__code__, function.__globals__)
    copy.__qualname__ = f"{function.__name__}_{hashlib.sha256((variant + source_digest()).encode()).hexdigest()[:16]}"
    compiled = numba.njit(nogil=True, **_LEAN)(copy)
    if cache:
        with contextlib.suppress(RuntimeError):  # no folder can be written
            compiled._cache = _ForgivingCache(copy)
    return compiled


def compile_users(function: Callable[..., Any]) -> Any:
    """A user's function may create arrays, and an index that is out of range must not crash Python."""
    return numba.njit(_nrt=True, boundscheck=True, **_OPTIONS)(function)


def bridge_function(function: Callable[..., Any], body: Callable[..., Any], exact: bool = False) -> None:
    options = _INLINED | ({"fastmath": {"contract"}} if exact else {})
    overload(function, jit_options=options, strict=False)(functools.wraps(body)(lambda *_: body))


def bridge_counted(function: Callable[..., Any]) -> None:
    """For a function that calls a part of numba's NumPy which needs references counted."""
    overload(function, jit_options=_OPTIONS | {"_nrt": True}, strict=False)(
        functools.wraps(function)(lambda *_: function)
    )


def bridge_method(name: str, example: Callable[..., Any]) -> None:
    @functools.wraps(example, updated=())
    def find(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)

    if name not in _bridged:
        _bridged.add(name)
        overload_method(numba.types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(find)


def bridge_prefetch(function: Callable[..., Any]) -> None:
    bridge_function(function, lambda array, offset: _prefetch(array, offset))


@intrinsic
def _prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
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
