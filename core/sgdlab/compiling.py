"""Marks the plain Python that compiled code may use. numba itself loads only when a kernel is first called.

Parts are named tuples, because jitclasses and functions passed as arguments miss numba's disk cache in every process.
"""

import annotationlib
import collections
import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np

from sgdlab.arrays import Floats, aligned_zeros
from sgdlab.lazy import lazy
from sgdlab.schema.kinds import Setting, Values
lazy from sgdlab import jit


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A plain function that compiled code may call too."""
    return compiled_as(function)(function)


def compiled_as[F: Callable[..., Any]](body: Callable[..., Any], exact: bool = False) -> Callable[[F], F]:
    """Compiled code runs `body` in place of this function; if `exact`, with its arithmetic in the order written."""

    def mark(function: F) -> F:
        _waiting.append(lambda: jit.bridge_function(function, body, exact))
        return function

    return mark


def state(size: int | None = None) -> Any:
    """A part's own memory, 0 at first: `size` numbers, or else one for each weight."""
    return dataclasses.field(metadata={"state": size})


@dataclass_transform(kw_only_default=False, field_specifiers=(state,))
class _PartType(type):
    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        annotate = annotationlib.get_annotate_from_class_namespace(namespace)
        kinds = annotationlib.call_annotate_function(annotate, annotationlib.Format.STRING) if annotate else {}
        fields = {field: how for base in bases for field, how in getattr(base, "fields", {}).items()}
        for field in (field for field, kind in kinds.items() if not kind.startswith("ClassVar")):
            fields[field] = getattr(namespace.pop(field, None), "metadata", {})
        for method, function in namespace.items():
            if inspect.isfunction(function) and not method.startswith("_"):
                _waiting.append(functools.partial(lambda *named: jit.bridge_method(*named), method, function))
        # numba cannot call a method on an empty tuple, so a part with no fields gets a spare one.
        plain = collections.namedtuple(name, list(fields) or ["spare"], defaults=None if fields else [0])  # type: ignore[misc]
        part = super().__new__(cls, name, (plain, *bases), namespace | {"fields": fields, "__slots__": ()})
        unwritten = {name for name in dir(part) if getattr(getattr(part, name), "__isabstractmethod__", False)}
        if unwritten and not unwritten & namespace.keys():
            raise TypeError(f"{name} lacks {', '.join(sorted(unwritten))}")
        return part


_waiting: collections.deque[Callable[[], None]] = collections.deque()  # what numba has not been told of yet


class Part(metaclass=_PartType):
    """A named tuple whose methods compiled code can call. Methods that share a name share their parameters.

    A field is a `setting(...)`, a `state()`, or plain. The docstring of a part that pages show is its LaTeX.
    """

    fields: ClassVar[dict[str, Values]]

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {name: how["setting"] for name, how in cls.fields.items() if "setting" in how}

    @classmethod
    def filled(cls, values: Values, size: int = 0) -> Self:
        """With its fields taken from `values` by name, and fresh state for `size` weights."""
        fields = cls.fields.items()
        return cls(*(aligned_zeros(how["state"] or size) if "state" in how else values[name] for name, how in fields))

    @classmethod
    def latex(cls) -> str:
        return " ".join((cls.__doc__ or "").split())


class Kernel:
    """An entry point to compiled code: free of the GIL, cached on disk, and compiled for one kind of each part."""

    def __init__(self, function: Callable[..., Any], parts: Iterable[type] = ()) -> None:
        self._function, self._parts = function, tuple(parts)

    @lazy
    def compiled(self) -> Any:
        with jit.LOCK:
            while _waiting:
                _waiting.popleft()()
        ours = all(part.__module__.startswith("sgdlab.") for part in self._parts)  # the cache cannot watch others
        return jit.compile_kernel(self._function, "_".join(part.__name__ for part in self._parts), cache=ours)

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)


def kernel_for(function: Callable[..., Any], *parts: Part) -> Any:
    """`function`, compiled for these kinds of part."""
    return _kernel(function, tuple(kinds_of(parts))).compiled


_kernel = functools.cache(Kernel)


def kinds_of(values: Any) -> Iterator[type]:
    """The classes of the parts among these values, and of the parts within them."""
    for value in values:
        if isinstance(value, Part):
            yield type(value)
            yield from kinds_of(value)


@compiled_as(lambda w: range(len(w)))
def each(w: Floats) -> Any:
    """The places in `w`: one at a time in compiled code, and all at once in NumPy."""
    return (slice(None),)


def multiply(a: Floats, b: Floats, product: Floats) -> None:
    """Writes the matrix product, by BLAS."""
    np.dot(a, b, product)


def prefetch(array: Any, offset: int) -> None:
    """In compiled code, asks the processor to start loading the entry `offset` places into a contiguous array."""


_waiting.append(lambda: jit.bridge_counted(multiply))
_waiting.append(lambda: jit.bridge_prefetch(prefetch))
