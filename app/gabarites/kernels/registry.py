"""Every kernel: a compiled function with one declared signature, and the job that it belongs to.

Kernels call each other by address. So each is compiled once, in any order and in any process.
"""

import ctypes
import pkgutil
import threading
from collections.abc import Callable, Collection, Iterator
from enum import Enum, auto
from functools import cached_property
from importlib import import_module
from numbers import Number
from typing import Any, cast

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from gabarites.kernels.cache import CodeFile
from gabarites.kernels.compiling import Function, callable_type, translate
from gabarites.kernels.types import declared_types

_PACKAGES = ("geometry", "collision", "motion", "fitting", "formats", "loading", "scene")


class KernelGroup(Enum):
    """In the order in which the window needs them."""

    LOAD = auto()
    COLLIDE = auto()
    RESOLVE = auto()
    QUERY = auto()
    SOLIDS = auto()  # boxes and hulls
    MESHES = auto()  # triangles, for exact queries and scenery
    WALLS = auto()  # static subjects
    STEP = auto()
    FIT = auto()
    SCENERY = auto()  # moving among its triangles
    BATCHES = auto()  # of many poses or rays


# A kernel that calls one of these does not bring it in: the tables of a scene that needs them do.
_OPTIONAL = (KernelGroup.SOLIDS, KernelGroup.MESHES, KernelGroup.SCENERY)
_registered: list["Kernel"] = []
# Called with a kernel that is not in the cache, before it is compiled here. See `workers`.
on_miss: list[Callable[["Kernel"], None]] = []


# A kernel also takes plain tuples for all its named ones, and checks their types a microsecond sooner.
unnamed: Callable[[Any], Any] = tuple


class Kernel(CPUDispatcher):
    """It releases the GIL, so the window keeps drawing. Arguments of other types are a TypeError."""

    def __init__(self, function: Callable[..., Any], job: KernelGroup, allocates: bool) -> None:
        super().__init__(function)
        self.job, self.name = job, f"{function.__module__}:{function.__name__}"
        self.file, self.is_ready = CodeFile(function), False
        self._allocates, self._address, self._lock = allocates, ctypes.c_void_p(), threading.RLock()
        self._built: Any = None
        llvm.add_symbol(self.name, ctypes.addressof(self._address))
        _registered.append(self)

    @cached_property
    def declared(self) -> Any:
        *arguments, result = declared_types(self.py_func).values()
        return result(*arguments)

    def callees(self) -> list["Kernel"]:
        return [each for each in dict.fromkeys(_named_in(self.py_func, set())) if each.job not in _OPTIONAL]

    def prepare(self) -> None:
        """Loads or compiles it, and the kernels that it calls."""
        with self._lock:
            if self.is_ready:
                return
            for callee in self.callees():
                callee.prepare()
            if on_miss and self.file.read() is None:
                for listener in list(on_miss):
                    listener(self)
            with global_compiler_lock:
                compiled = self._built or self.file.load() or self.build()
                self._address.value = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
                self.add_overload(compiled)
                bare = tuple(map(_less_names, self.declared.args))
                if bare != self.declared.args:
                    self._insert([each._code for each in bare], compiled.entry_point, False)  # noqa: SLF001 (as numba does)
            self.is_ready = True

    def build(self) -> Any:
        arguments, result = self.declared.args, self.declared.return_type
        self._built = translate(self.py_func, arguments, result, nrt=self._allocates, release_gil=True)
        self.file.save(self._built)
        return self._built

    def _compile_for_args(self, *arguments: Any) -> Any:
        """numba comes here for the first call, and for any whose types are not exactly those declared."""
        self.prepare()
        for place, (value, wanted) in enumerate(zip(arguments, self.declared.args)):
            given = (
                numba.typeof(value)
                if isinstance(value, np.ndarray | tuple | Number)
                else numba.types.pyobject
            )
            if isinstance(given, numba.types.Array):
                given = given.copy(readonly=False)
            wanted = _less_names(wanted) if type(value) is tuple else wanted
            conversion = self.typingctx.can_convert(given, wanted)
            if conversion is None or conversion.name == "unsafe":
                raise TypeError(f"{self.name}: argument {place} must be {wanted}, not {given}")
        return self.overloads[self.declared.args].entry_point

    @cached_property
    def _numba_type_(self) -> Any:
        return callable_type(self.name, lambda _: self.declared, self._emit_call)

    def _emit_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.call_conv.get_function_type(signature.return_type, signature.args).as_pointer()
        slot = builder.module.globals.get(self.name) or ir.GlobalVariable(builder.module, kind, self.name)
        arguments = signature.return_type, signature.args, values
        status, result = context.call_conv.call_function(builder, builder.load(slot), *arguments)
        if self._allocates:  # then it may run out of memory
            with cgutils.if_unlikely(builder, status.is_error):
                context.call_conv.return_status_propagate(builder, status)
        return result


def _less_names(kind: Any) -> Any:
    return (
        numba.types.BaseTuple.from_types(kind.types) if isinstance(kind, numba.types.BaseNamedTuple) else kind
    )


def _named_in(function: Any, seen: set[Any]) -> Iterator[Kernel]:
    """The kernels that a function names, itself or through its helpers."""
    for value in map(function.__globals__.get, function.__code__.co_names):
        if isinstance(value, Kernel):
            yield value
        elif (helper := getattr(value, "__wrapped__", None)) and helper not in seen:
            seen.add(helper)
            yield from _named_in(helper, seen)


def kernel(job: KernelGroup, allocates: bool = False) -> Callable[[Function], Function]:
    """For a function that Python or another kernel may call. Its annotations are its signature."""
    return lambda function: cast(Any, Kernel(function, job, allocates))


def imported_kernels(jobs: Collection[KernelGroup]) -> list[Kernel]:
    return sorted((each for each in _registered if each.job in jobs), key=lambda each: each.job.value)


def all_kernels() -> list[Kernel]:
    for name in _PACKAGES:
        package = import_module(f"gabarites.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    return imported_kernels(list(KernelGroup))


def prepare(*jobs: KernelGroup) -> None:
    for each in imported_kernels(jobs):
        each.prepare()


def is_ready(*jobs: KernelGroup) -> bool:
    return all(each.is_ready for each in _registered if each.job in jobs)
