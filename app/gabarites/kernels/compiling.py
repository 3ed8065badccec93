"""Turns Python functions into machine code through numba, with as little work as will do.

Left to itself, numba optimises and emits each helper, and then again inside each of its callers. Here a
helper is only translated to LLVM's language. A kernel gathers all that it reaches, and is optimised once.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba import types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate

Function = TypeVar("Function", bound=Callable[..., Any])

# An index of this type is not tested for counting from the end, which saves a third of a tight loop.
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


class _HelperLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Left to the kernel."""

    def finalize(self) -> None:
        self._finalized = True

    def reached(self, found: dict[Any, None]) -> dict[Any, None]:
        for library in self._linking_libraries:
            if library not in found:
                found[library] = None
                if isinstance(library, _HelperLibrary):
                    library.reached(found)
        return found


class _KernelLibrary(_HelperLibrary):
    def finalize(self) -> None:
        self._linking_libraries = list(self.reached({}))
        self._exported = {each.name for each in self._final_module.functions if not each.is_declaration}
        JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        # LLVM then drops the arguments that a helper does not use, and the helpers that it has inlined.
        for function in self._final_module.functions:
            if not function.is_declaration and function.name not in self._exported:
                function.linkage = llvm.Linkage.internal
        super()._optimize_final_module()


class _Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("gabarites")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


def translate(function: Callable[..., Any], arguments: Any, result: Any, **options: bool) -> Any:
    """numba's result of compiling. `options` are its flags; with `no_compile`, there is no machine code."""
    flags, context = compiler.Flags(), cpu_target.target_context
    for name, value in {"error_model": "numpy", "no_cfunc_wrapper": True, **options}.items():
        setattr(flags, name, value)
    library = (_HelperLibrary if flags.no_compile else _KernelLibrary)(context.codegen(), function.__name__)
    library.enable_object_caching()
    return compiler.compile_extra(
        cpu_target.typing_context, context, function, arguments, result, flags, {}, library, _Pipeline
    )


def callable_type(name: str, signature_for: Callable[[Any], Any], emit_call: Callable[..., Any]) -> Any:
    """Lets compiled code call something. `signature_for` is given the types of the arguments."""

    class Template(AbstractTemplate):
        key = name

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return signature_for(tuple(map(types.unliteral, arguments)))

    cpu_target.target_context.insert_func_defn([(emit_call, Template.key, (types.VarArg(types.Any),))])
    return types.Function(Template)


class _Helper:
    def __init__(self, function: Callable[..., Any], is_inlined: bool) -> None:
        self._function, self._is_inlined = function, is_inlined
        self.__wrapped__ = function
        self._versions: dict[Any, Any] = {}

    @cached_property
    def _numba_type_(self) -> Any:
        name = f"{self._function.__module__}.{self._function.__name__}"
        return callable_type(name, lambda arguments: self._version(arguments).signature, self._emit_call)

    def _version(self, arguments: Any) -> Any:
        if arguments not in self._versions:
            options = {"no_compile": True, "no_cpython_wrapper": True, "forceinline": self._is_inlined}
            self._versions[arguments] = translate(self._function, arguments, None, nrt=False, **options)
        return self._versions[arguments]

    def _emit_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        version = self._version(signature.args)
        context.add_linking_libs([version.library])
        # A helper cannot raise, so its status is not looked at.
        result = context.call_internal_no_propagate(builder, version.fndesc, signature, values)[1]
        if context.enable_nrt:
            context.nrt.incref(builder, signature.return_type, result)
        return result


def subroutine(function: Function) -> Function:
    """A function for compiled code alone, on any types. It may not allocate: it counts no references."""
    return cast(Function, _Helper(function, is_inlined=False))


def inlined(function: Function) -> Function:
    """A subroutine that is small enough to be copied into each caller."""
    return cast(Function, _Helper(function, is_inlined=True))
