"""The registry of kernels. A kernel is a compiled function with one declared signature, in one group.

Kernels call each other through function pointers. So each is compiled once, in any order and in any process.
"""

import ctypes
import threading
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from importlib import import_module
from numbers import Number
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from gabarites.kernels.cache import CodeFile
from gabarites.kernels.compiling import Function, callable_type, propagate_error, translate
from gabarites.kernels.groups import OPTIONAL_GROUPS, KernelGroup
from gabarites.kernels.types import declared_types

_PACKAGE = Path(__file__).resolve().parents[1]

_registered: list["Kernel"] = []
# Each of these is called with a kernel that is not in the cache, before it is compiled here. See `workers`.
on_miss: list[Callable[["Kernel"], None]] = []

# A kernel also takes plain tuples for all its named ones, and checks their types a microsecond sooner.
unnamed: Callable[[Any], Any] = tuple


class Kernel(CPUDispatcher):
    """A compiled function that Python or another kernel may call.

    It releases the GIL, so the window keeps drawing. Arguments of other types than those declared raise
    TypeError.
    """

    def __init__(self, function: Callable[..., Any], group: KernelGroup, allocates: bool) -> None:
        super().__init__(function)
        self.name = f"{function.__module__}:{function.__name__}"
        self.group = group
        self.file = CodeFile(function)
        self.is_ready = False
        self._allocates = allocates
        self._lock = threading.RLock()
        self._built: Any = None
        # Other kernels find this pointer by our name, and call through it. It is null until we are prepared.
        self._pointer = ctypes.c_void_p()
        llvm.add_symbol(self.name, ctypes.addressof(self._pointer))
        _registered.append(self)

    @cached_property
    def declared(self) -> Any:
        """Return the numba signature that the function's annotations declare."""
        *arguments, result = declared_types(self.py_func).values()
        return result(*arguments)

    def callees(self) -> list["Kernel"]:
        """Return the kernels that this one calls, except those of the optional groups."""
        called = dict.fromkeys(_kernels_called_by(self.py_func, set()))
        return [each for each in called if each.group not in OPTIONAL_GROUPS]

    def prepare(self) -> None:
        """Load or compile this kernel and its callees, unless that has been done."""
        with self._lock:
            if self.is_ready:
                return
            for callee in self.callees():
                callee.prepare()
            if on_miss and self.file.read() is None:
                for listener in list(on_miss):
                    listener(self)
            with global_compiler_lock:
                self._install(self._built or self.file.load() or self.build())
            self.is_ready = True

    def build(self) -> Any:
        """Compile the kernel, save it in the cache, and return numba's compile result."""
        self._built = translate(
            self.py_func, self.declared.args, self.declared.return_type, nrt=self._allocates, release_gil=True
        )
        self.file.save(self._built)
        return self._built

    def _install(self, compiled: Any) -> None:
        """Make machine code callable from other kernels and from Python."""
        self._pointer.value = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
        self.add_overload(compiled)
        # numba forgets a type that nothing refers to, and would give it another code when it next met it.
        self._plain_arguments = tuple(map(_without_names, self.declared.args))
        if self._plain_arguments != self.declared.args:
            codes = [each._code for each in self._plain_arguments]  # noqa: SLF001 (as numba does)
            self._insert(codes, compiled.entry_point, False)

    def _compile_for_args(self, *arguments: Any) -> Any:
        """Prepare the kernel, check the types of these arguments, and return its entry point.

        numba comes here for the first call, and for any whose types are not exactly those declared.
        """
        self.prepare()
        for place, (value, wanted) in enumerate(zip(arguments, self.declared.args)):
            given = _type_of(value)
            if type(value) is tuple:
                wanted = _without_names(wanted)
            conversion = self.typingctx.can_convert(given, wanted)
            if conversion is None or conversion.name == "unsafe":
                raise TypeError(f"{self.name}: argument {place} must be {wanted}, not {given}")
        return self.overloads[self.declared.args].entry_point

    @cached_property
    def _numba_type_(self) -> Any:
        return callable_type(self.name, lambda _: self.declared, self._emit_call)

    def _emit_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        """Emit a call to this kernel from compiled code, which raises if the kernel is not prepared."""
        convention = context.call_conv
        pointer = builder.module.globals.get(self.name)
        if pointer is None:
            function_type = convention.get_function_type(signature.return_type, signature.args)
            pointer = ir.GlobalVariable(builder.module, function_type.as_pointer(), self.name)
        function = builder.load(pointer)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, function)):
            message = f"the kernel {self.name} was called before prepare(KernelGroup.{self.group.name})"
            convention.return_user_exc(builder, RuntimeError, (message,))
        status, result = convention.call_function(
            builder, function, signature.return_type, signature.args, values
        )
        propagate_error(context, builder, status)
        return result


def _type_of(value: Any) -> Any:
    """Return the numba type of an argument. A read-only array counts as an ordinary one."""
    if isinstance(value, np.ndarray):
        return numba.typeof(value).copy(readonly=False)
    if isinstance(value, tuple | Number):
        return numba.typeof(value)
    return numba.types.pyobject


def _without_names(kind: Any) -> Any:
    """Return the plain tuple type for a named tuple type, and any other type as it is."""
    if isinstance(kind, numba.types.BaseNamedTuple):
        return numba.types.BaseTuple.from_types(kind.types)
    return kind


def _kernels_called_by(function: Any, seen: set[Any]) -> Iterator[Kernel]:
    """Yield the kernels that a function names, itself or through its subroutines."""
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        subroutine = getattr(value, "__wrapped__", None)
        if isinstance(value, Kernel):
            yield value
        elif subroutine and subroutine not in seen:
            seen.add(subroutine)
            yield from _kernels_called_by(subroutine, seen)


def kernel(group: KernelGroup, allocates: bool = False) -> Callable[[Function], Function]:
    """Mark a function as a kernel, which Python or another kernel may call.

    Its annotations are its signature. It must say that it `allocates` if it makes arrays.
    """
    return lambda function: cast(Any, Kernel(function, group, allocates))


def imported_kernels(groups: Collection[KernelGroup]) -> list[Kernel]:
    """Return the kernels of these groups whose modules have been imported, in the order of the groups."""
    found = [each for each in _registered if each.group in groups]
    return sorted(found, key=lambda each: each.group.value)


@cache
def _modules_with_kernels() -> list[str]:
    """Return the names of the modules that define a kernel. Importing every module would load OpenGL."""
    paths = [path for path in sorted(_PACKAGE.rglob("*.py")) if b"\n@kernel(" in path.read_bytes()]
    return [".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts) for path in paths]


def all_kernels() -> list[Kernel]:
    """Import every module that defines a kernel, and return all the kernels in the order of their groups."""
    for name in _modules_with_kernels():
        import_module(name)
    return imported_kernels(list(KernelGroup))


def prepare(*groups: KernelGroup) -> None:
    """Load or compile the imported kernels of these groups."""
    for each in imported_kernels(groups):
        each.prepare()


def is_ready(*groups: KernelGroup) -> bool:
    """Return whether the imported kernels of these groups can all be called with no wait."""
    return all(each.is_ready for each in _registered if each.group in groups)
