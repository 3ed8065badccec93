"""Machine code on disk, a file for each kernel. Whatever goes wrong here is only a miss."""

import contextlib
import hashlib
import pickle
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import CompileResultCacheImpl
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from gabarites.errors import GabaritesError
from gabarites.files import write_atomically

_ROOT = Path(__file__).resolve().parents[2]
_CHECKSUM_BYTES = 32


@cache
def _source_and_imports(module: str) -> tuple[bytes, list[str]]:
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    return source, [name.decode() for name in re.findall(rb"(?m)^from (gabarites\.[\w.]+) import", source)]


@cache
def _digest_of_sources(module: str) -> bytes:
    """numba's own key covers only the kernel's file. This covers all that the file imports, at any depth."""
    reached, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += _source_and_imports(name)[1]
    return hashlib.sha256(b"".join(_source_and_imports(name)[0] for name in sorted(reached))).digest()


class CodeFile:
    """It starts with a checksum, since damaged machine code would load and then crash."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _keeper(self) -> Any:
        """numba chooses the folder. None if it finds none to write to."""
        with contextlib.suppress(RuntimeError):
            return CompileResultCacheImpl(self._function)
        return None

    @cached_property
    def path(self) -> Path | None:
        if self._keeper is None:
            return None
        tools = numba.__version__, llvmlite.__version__, cpu_target.target_context.codegen().magic_tuple()
        machine = hashlib.sha256(repr(tools).encode()).hexdigest()[:8]
        name = re.sub(r"-\d+\.py", ".py", self._keeper.filename_base)  # less its line number
        return Path(self._keeper.locator.get_cache_path(), f"{name}.{machine}.nbc")

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(_digest_of_sources(self._function.__module__) + code).digest()

    def read(self) -> bytes | None:
        with contextlib.suppress(OSError):
            content = self.path.read_bytes() if self.path else b""
            if content[:_CHECKSUM_BYTES] == self._checksum(content[_CHECKSUM_BYTES:]):
                return content[_CHECKSUM_BYTES:]
        return None

    def load(self) -> Any:
        code = self.read()
        if code is None:
            return None
        cpu_target.target_context.refresh()
        return self._keeper.rebuild(cpu_target.target_context, pickle.loads(code))

    def save(self, compiled: Any) -> None:
        if self.path:
            code = dumps(self._keeper.reduce(compiled))
            with contextlib.suppress(GabaritesError):
                write_atomically(self.path, self._checksum(code) + code)
