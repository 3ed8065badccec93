"""Keeps machine code on disk, in a file for each kernel. Whatever goes wrong here is only a cache miss."""

import contextlib
import hashlib
import pickle
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numba
from numba.core.caching import CompileResultCacheImpl
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from gabarites.errors import GabaritesError
from gabarites.files import write_atomically
from gabarites.kernels.bounds import CHECKS_BOUNDS

_ROOT = Path(__file__).resolve().parents[2]
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_IMPORT = re.compile(rb"^from (gabarites\.[\w.]+) import", re.MULTILINE)
# Every kernel imports these, but they have no part in its machine code, so editing them recompiles nothing.
_NEVER_COMPILED = {"gabarites.files", "gabarites.kernels.groups"}


class _Module(NamedTuple):
    """A module's text, and the names of the package's modules that it imports."""

    source: bytes
    imports: list[str]


@cache
def _read_module(name: str) -> _Module:
    path = _ROOT.joinpath(*name.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    return _Module(source, [imported.decode() for imported in _IMPORT.findall(source)])


@cache
def _digest_of_sources(module: str) -> bytes:
    """Return a hash of a module and of all that it imports, at any depth.

    numba's own key covers only the kernel's file, and so misses a change to a subroutine in another.
    """
    reached = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in reached and name not in _NEVER_COMPILED:
            reached.add(name)
            waiting += _read_module(name).imports
    return hashlib.sha256(b"".join(_read_module(name).source for name in sorted(reached))).digest()


class CodeFile:
    """The cache file of one kernel.

    It starts with a checksum of the sources and the code, since damaged machine code would load and then
    crash.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _numba_cache(self) -> Any:
        """Return numba's serialiser, which also chooses the folder; or None if it finds none to write to."""
        with contextlib.suppress(RuntimeError):
            return CompileResultCacheImpl(self._function)
        return None

    @cached_property
    def path(self) -> Path | None:
        """Return where the code for this processor, compiler and mode is kept; or None if nowhere."""
        if self._numba_cache is None:
            return None
        processor = cpu_target.target_context.codegen().magic_tuple()
        target = (numba.__version__, llvmlite.__version__, processor, CHECKS_BOUNDS)
        target_key = hashlib.sha256(repr(target).encode()).hexdigest()[:8]
        # numba's name holds the function's line number, which would leave a stale file after each edit.
        name = re.sub(r"-\d+\.py", ".py", self._numba_cache.filename_base)
        return Path(self._numba_cache.locator.get_cache_path(), f"{name}.{target_key}.nbc")

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(_digest_of_sources(self._function.__module__) + code).digest()

    def read(self) -> bytes | None:
        """Return the serialised code, or None if the file is missing, damaged or out of date."""
        with contextlib.suppress(OSError):
            content = self.path.read_bytes() if self.path else b""
            code = content[_CHECKSUM_BYTES:]
            if content[:_CHECKSUM_BYTES] == self._checksum(code):
                return code
        return None

    def load(self) -> Any:
        """Return numba's compile result from the file, or None on a miss."""
        code = self.read()
        if code is None:
            return None
        # Machine code needs only numba's runtime. Its compiler's tables would take 0.2 s more to import.
        rtsys.initialize(cpu_target.target_context)
        return self._numba_cache.rebuild(cpu_target.target_context, pickle.loads(code))

    def save(self, compiled: Any) -> None:
        """Write numba's compile result to the file, if that can be done."""
        if self.path:
            code = dumps(self._numba_cache.reduce(compiled))
            with contextlib.suppress(GabaritesError):
                write_atomically(self.path, self._checksum(code) + code)
