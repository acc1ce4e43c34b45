"""Teaches numba a number that is several floats at once, so that code written for one run moves several.

It has arithmetic and square roots, but no order: code that compares its numbers does not compile for it.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import NativeValue, intrinsic, lower_cast, models, overload, register_model, typeof_impl, unbox

from sgdlab.arrays import Floats, aligned_zeros
from sgdlab.engine.lanes import WIDTH

_REGISTER = ir.VectorType(ir.DoubleType(), 4)  # LLVM splits it where registers are narrower
_VECTOR = ir.ArrayType(_REGISTER, WIDTH // _REGISTER.count)
_DTYPE = np.dtype([("floats", np.float64, WIDTH)])
_INLINED = {"forceinline": True, "_nrt": False}
_SCALARS = (types.Float, types.Integer)


class Vectors(np.ndarray):
    """An array of vectors. Compiled code sees one number where `floats` has a last axis of WIDTH."""

    __numba_array_subtype_dispatch__ = True

    @classmethod
    def zeros(cls, *shape: int) -> Vectors:
        return aligned_zeros(WIDTH * math.prod(shape)).view(_DTYPE).reshape(shape).view(cls)

    @property
    def floats(self) -> Floats:
        return np.asarray(self)["floats"]


class Vector:
    """One vector, as an argument."""

    def __init__(self, floats: Any) -> None:
        self._held = Vectors.zeros(1)
        self._held.floats[0] = floats
        self.address = self._held.ctypes.data


class Multiples(NamedTuple):
    """Reads like the array of each factor times the vector, which would be too slow to fill."""

    factors: Floats
    vector: Vector


class _VectorType(types.Type):
    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, _SCALARS) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, _SCALARS) else None


_vector = _VectorType("vector")
typeof_impl.register(Vector)(lambda *_: _vector)
typeof_impl.register(Vectors)(lambda array, _: types.Array(_vector, array.ndim, "C"))


@register_model(_VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


@overload(operator.getitem, jit_options=_INLINED, strict=False)
def _multiple(multiples: Any, k: Any) -> Any:
    ours = getattr(multiples, "instance_class", None) is Multiples
    return (lambda multiples, k: multiples.factors[k] * multiples.vector) if ours else None


@unbox(_VectorType)
def _unbox(kind: Any, vector: Any, context: Any) -> Any:
    address = context.pyapi.object_getattr_string(vector, "address")
    pointer = context.builder.bitcast(context.pyapi.long_as_voidptr(address), _VECTOR.as_pointer())
    context.pyapi.decref(address)
    return NativeValue(context.builder.load(pointer))


@lower_cast(types.Float, _VectorType)
@lower_cast(types.Integer, _VectorType)
def _broadcast(context: Any, builder: Any, source: Any, _: Any, value: Any) -> Any:
    first = ir.IntType(32)(0)
    lone = builder.insert_element(_REGISTER(None), context.cast(builder, value, source, types.float64), first)
    everywhere = builder.shuffle_vector(lone, lone, ir.VectorType(first.type, _REGISTER.count)(None))
    return cgutils.pack_array(builder, [everywhere] * _VECTOR.count)


def _by_register(builder: Any, instruction: Callable[..., Any], vectors: Any) -> list[Any]:
    return list(map(instruction, *(cgutils.unpack_tuple(builder, vector) for vector in vectors), strict=True))


def _teach(function: Callable[..., Any], body: Callable[..., Any]) -> None:
    """`function` does what `body` does, wherever one of its arguments is a vector."""
    overload(function, jit_options=_INLINED, strict=False)(lambda *kinds: body if _vector in kinds else None)


def _teach_arithmetic(instruction: str, *functions: Callable[..., Any]) -> None:
    @intrinsic
    def apply(typing_context: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            fusing = functools.partial(getattr(builder, instruction), flags=("contract", "nsz"))
            return cgutils.pack_array(builder, _by_register(builder, fusing, arguments))

        return _vector(_vector, _vector), generate

    for function in functions:
        _teach(function, lambda a, b: apply(a, b))


@intrinsic
def _root(typing_context: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_REGISTER, [_REGISTER])
        root = cgutils.get_or_insert_function(builder.module, kind, "llvm.sqrt.v4f64")
        return cgutils.pack_array(builder, _by_register(builder, lambda x: builder.call(root, [x]), arguments))

    return _vector(_vector), generate


@intrinsic
def _any(typing_context: Any, x: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        nonzero = _by_register(builder, lambda x: builder.fcmp_unordered("!=", x, _REGISTER(None)), arguments)
        bits = builder.bitcast(functools.reduce(builder.or_, nonzero), ir.IntType(_REGISTER.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_vector), generate


def _power(x: Any, exponent: int) -> Any:
    product = x
    for _ in range(exponent - 1):
        product *= x
    return product


_teach_arithmetic("fadd", operator.add, operator.iadd)
_teach_arithmetic("fsub", operator.sub, operator.isub)
_teach_arithmetic("fmul", operator.mul, operator.imul)
_teach_arithmetic("fdiv", operator.truediv, operator.itruediv)
_teach(operator.neg, lambda x: 0.0 - x)
_teach(operator.pow, _power)
_teach(np.sqrt, lambda x: _root(x))
_teach(bool, lambda x: _any(x))  # so `if momentum:` skips only what every lane can do without
