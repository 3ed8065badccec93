"""Compiles numba kernels, with a disk cache that notices changes to their callees."""

import contextlib
import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_announce: Callable[[], None] | None = None
# The tests set this, so that a steady kernel given other types raises TypeError instead of misreading them.
check_steady_types = False


def announce_compiles(callback: Callable[[], None] | None) -> None:
    """Has `callback` called whenever a kernel is not in the cache, so that the wait can be explained."""
    global _announce
    _announce = callback


@cache
def _source_digest(module: str) -> str:
    """Of a module and of every module whose kernels or array layouts it can reach."""
    reached, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in reached and name.startswith("gabarites."):
            reached.add(name)
            values = list(vars(sys.modules[name]).values())
            waiting += [
                value.__module__ for value in values if isinstance(value, Dispatcher | _Intrinsic | type)
            ]
    sources = (Path(inspect.getfile(sys.modules[name])).read_bytes() for name in sorted(reached))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _SourceKeyedCache(FunctionCache):
    """numba's own key covers only the file of the kernel itself."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), _source_digest(self._py_func.__module__))

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = None
        with contextlib.suppress(Exception):  # a damaged cache is only a miss
            found = super().load_overload(signature, context)
        if found is None and _announce:
            _announce()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()


# An index of this type is not tested for counting from the end, which saves a third of a tight loop.
unsigned = cast(Callable[[Any], int], numba.uint64)
signed = cast(Callable[[Any], int], numba.int64)


def kernel(function: Function) -> Function:
    """A compiled function that Python may call. It releases the GIL, so the window keeps drawing."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable cache folder: compile on every run
        compiled._cache = _SourceKeyedCache(function)
    return cast(Function, compiled)


def steady_kernel(function: Function) -> Function:
    """A kernel for Python alone, whose arguments must have the same types in every call.

    Later calls skip numba's look at the types, which takes a microsecond for each named tuple.
    """
    compiled: Any = kernel(function)
    entry_point = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry_point
        if entry_point is None:
            entry_point = compiled.compile(tuple(map(numba.typeof, arguments)))
        if not check_steady_types:
            return entry_point(*arguments)
        result = compiled(*arguments)
        if len(compiled.signatures) > 1:
            raise TypeError(f"{function.__name__} was given other types: {compiled.signatures}")
        return result

    return cast(Function, call)


def subroutine(function: Function) -> Function:
    """A compiled function for kernels alone. It may not allocate: it counts no references."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """A subroutine that is small enough to be copied into each caller."""
    compiled = numba.njit(no_cpython_wrapper=True, _nrt=False, forceinline=True, **_OPTIONS)(function)
    return cast(Function, compiled)
