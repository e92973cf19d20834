"""The two ways in which Stillwatch compiles: a `kernel` is called from Python, and is made of `inlined` steps."""

import gc
import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from stillwatch.simd.cache import KernelCache, fingerprint

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy's error model drops the test for division by zero, which would stop a loop from vectorising.
_OPTIONS = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, signature: object = None, allocates: bool = True) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, signature: object = None, allocates: bool = True) -> Any:
    """Compile a function, keep the result on disk, and let other threads run meanwhile.

    Plain `@kernel` compiles on the first call with each set of argument types. With a `signature` it compiles at
    once, and raises TypeError for arguments that do not fit. One that neither makes nor returns an array can say
    `allocates=False`: it then counts no references, and is quicker to compile and to call.
    """
    if function is None:
        return partial(kernel, signature=signature, allocates=allocates)
    dispatcher = numba.njit(nogil=True, _nrt=allocates, pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    try:
        dispatcher._cache = KernelCache(function)
    except RuntimeError:
        _warn_of_no_cache()
    if signature is not None:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher


def inlined(function: Function) -> Function:
    """Mark a small step that costs nothing to call from a kernel. Called from Python, it runs as plain Python."""
    fingerprint(function.__module__)  # Now, while the files on disk are still the ones that were imported.
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


class _KernelCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> object:
        _announce_compiling()
        collecting = gc.isenabled()
        gc.disable()  # The compiler makes millions of objects, and the collector would visit them over and over.
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


@cache
def _announce_compiling() -> None:
    log.info("Compiling the detector for this processor. This happens once; later runs start quickly.")


@cache
def _warn_of_no_cache() -> None:
    log.warning("Compiling at every start, for want of a folder to write to: name one in NUMBA_CACHE_DIR.")
