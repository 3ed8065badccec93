"""Turns Python functions into machine code through numba, with as little work as will do.

Left to itself, numba optimises and emits each subroutine, and then again inside each of its callers. Here a
subroutine is only translated to LLVM IR. A kernel links all the subroutines that it reaches, and is optimised
once.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba import types
from numba.core import cgutils, compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate

from gabarites.kernels.bounds import CHECKS_BOUNDS, print_frame

Function = TypeVar("Function", bound=Callable[..., Any])

# An unsigned index is not tested for counting from the end, which saves a third of a tight loop.
unsigned = cast(Callable[[Any], int], numba.uint64)
signed = cast(Callable[[Any], int], numba.int64)

# Our code has no closures, `with` or array expressions, so it needs under half of numba's passes.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _SubroutineLibrary(JITCodeLibrary):
    """The LLVM IR of one subroutine, which is neither optimised nor turned into machine code."""

    # Callers test a subroutine's status only if this is set, so that plain arithmetic has no branch.
    may_raise = CHECKS_BOUNDS

    def _optimize_functions(self, module: Any) -> None:
        """Leave the optimising to the kernel that links this library."""

    def finalize(self) -> None:
        self._finalized = True

    def add_dependencies(self, found: dict[Any, None]) -> None:
        """Add the libraries that this one needs, at any depth, to an ordered set."""
        for library in self._linking_libraries:
            if library not in found:
                found[library] = None
                if isinstance(library, _SubroutineLibrary):
                    library.add_dependencies(found)


class _KernelLibrary(_SubroutineLibrary):
    """A kernel and all its subroutines, linked and optimised as one LLVM module."""

    def finalize(self) -> None:
        dependencies: dict[Any, None] = {}
        self.add_dependencies(dependencies)
        self._linking_libraries = list(dependencies)
        self._exported = {each.name for each in self._final_module.functions if not each.is_declaration}
        JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        # LLVM then drops the arguments that a subroutine does not use, and the subroutines that it inlined.
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in self._exported:
                function.linkage = llvm.Linkage.internal
        super()._optimize_final_module()


class _Pipeline(compiler.CompilerBase):
    """numba's compiler, cut down to `_PASSES`."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("gabarites")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


def translate(function: Callable[..., Any], arguments: Any, result: Any, **options: bool) -> Any:
    """Compile a function for these types of argument and result, and return numba's compile result.

    `options` are numba's flags. With `no_compile`, the result holds LLVM IR but no machine code.
    """
    flags = compiler.Flags()
    flags.error_model = "numpy"  # dividing by zero gives infinity or NaN, with no test
    flags.no_cfunc_wrapper = True
    flags.boundscheck = CHECKS_BOUNDS
    for name, value in options.items():
        setattr(flags, name, value)
    context = cpu_target.target_context
    library_class = _SubroutineLibrary if flags.no_compile else _KernelLibrary
    library = library_class(context.codegen(), function.__name__)
    library.enable_object_caching()
    return compiler.compile_extra(
        cpu_target.typing_context, context, function, arguments, result, flags, {}, library, _Pipeline
    )


def callable_type(name: str, signature_for: Callable[[Any], Any], emit_call: Callable[..., Any]) -> Any:
    """Return the numba type of something that compiled code may call.

    `signature_for` is given the types of the arguments, and `emit_call` writes the LLVM IR of a call.
    """

    class Template(AbstractTemplate):
        key = name

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return signature_for(tuple(map(types.unliteral, arguments)))

    cpu_target.target_context.insert_func_defn([(emit_call, Template.key, (types.VarArg(types.Any),))])
    return types.Function(Template)


def propagate_error(context: Any, builder: Any, status: Any, raised_in: str | None = None) -> None:
    """Emit code that passes on the exception of a failed call, and make the callers do so in turn."""
    context.active_code_library.may_raise = True
    with cgutils.if_unlikely(builder, status.is_error):
        if CHECKS_BOUNDS and raised_in:
            print_frame(builder, raised_in)
        context.call_conv.return_status_propagate(builder, status)


class _Subroutine:
    """A function for compiled code alone. It is translated once for each set of argument types."""

    def __init__(self, function: Callable[..., Any], is_inlined: bool) -> None:
        self.__wrapped__ = function
        self._name = f"{function.__module__}.{function.__name__}"
        self._is_inlined = is_inlined
        self._overloads: dict[Any, Any] = {}

    @cached_property
    def _numba_type_(self) -> Any:
        return callable_type(self._name, lambda given: self._overload(given).signature, self._emit_call)

    def _overload(self, arguments: Any) -> Any:
        if arguments not in self._overloads:
            self._overloads[arguments] = translate(
                self.__wrapped__,
                arguments,
                None,
                nrt=False,
                no_compile=True,
                no_cpython_wrapper=True,
                forceinline=self._is_inlined,
            )
        return self._overloads[arguments]

    def _emit_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        overload = self._overload(signature.args)
        context.add_linking_libs([overload.library])
        status, result = context.call_internal_no_propagate(builder, overload.fndesc, signature, values)
        if overload.library.may_raise:
            propagate_error(context, builder, status, self._name)
        if context.enable_nrt:
            context.nrt.incref(builder, signature.return_type, result)
        return result


def subroutine(function: Function) -> Function:
    """Mark a function as one for compiled code alone, which takes any types.

    It may not allocate, since it counts no references, and may not have a `raise` of its own. It does pass on
    the exceptions of the kernels that it calls.
    """
    return cast(Function, _Subroutine(function, is_inlined=False))


def inlined(function: Function) -> Function:
    """Mark a function as a subroutine that is small enough to be copied into each caller."""
    return cast(Function, _Subroutine(function, is_inlined=True))
