"""Every use of Numba's private API. Check this file when raising the ceiling on Numba's version."""

import gc
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import cgutils, serialize
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.cpython.unsafe.numbers import trailing_zeros

from stillwatch.simd.cache import CacheFiles, fingerprint

__all__ = ["cgutils", "enable_cache", "make_dispatcher", "target_features", "trailing_zeros"]

log = logging.getLogger(__name__)


def make_dispatcher(function: Callable[..., Any], *, allocates: bool, **options: object) -> Any:
    """`numba.njit` with our compiler, and with reference counting only if the function `allocates`."""
    return numba.njit(_nrt=allocates, pipeline_class=_KernelCompiler, **options)(function)


def target_features() -> list[str]:
    """Of the processor that kernels are compiled for, such as +avx2."""
    features = numba.config.CPU_FEATURES
    return str(get_host_cpu_features() if features is None else features).split(",")


def enable_cache(dispatcher: Any) -> None:
    """Cache the dispatcher's compiled code on disk. Raises RuntimeError if no folder is writable."""
    dispatcher._cache = _KernelCache(dispatcher.py_func)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, with `CacheFiles` in place of its index and data files."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        version = numba.__version__ + fingerprint(function.__module__)
        self._cache_file = CacheFiles(Path(self.cache_path, self._impl.filename_base), version, serialize.dumps)

    def load_overload(self, signature: object, context: object) -> object:
        # The base class first imports everything that Numba can compile, SciPy too. Loading needs only the runtime.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(OSError):  # A full disk only means compiling again at the next start.
            super().save_overload(signature, result)


class _KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> object:
        _log_compiling_once()
        collecting = gc.isenabled()
        gc.disable()  # The compiler makes millions of objects, and the collector would visit them over and over.
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


@cache
def _log_compiling_once() -> None:
    log.info("Compiling the detector for this processor. This happens once; later runs start quickly.")
