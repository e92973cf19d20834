"""JIT decorators: `kernel` for functions called from Python, and `inlined` for the helpers that kernels call."""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast, overload

from numba.extending import register_jitable

from stillwatch.simd.cache import fingerprint
from stillwatch.simd.numba_internals import enable_cache, make_dispatcher

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy's error model drops the test for division by zero, which would stop a loop from vectorising.
_OPTIONS = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(*, signature: object = None, allocates: bool = True) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, signature: object = None, allocates: bool = True) -> Any:
    """Compile a function, cache the result on disk, and release the GIL while it runs.

    Plain `@kernel` compiles on the first call with each set of argument types. With a `signature` it compiles at
    once, and raises TypeError for arguments that do not fit. `allocates=False` turns off reference counting, which
    is quicker to compile and to call, for a kernel that neither creates nor returns an array.
    """
    if function is None:
        return partial(kernel, signature=signature, allocates=allocates)
    dispatcher = make_dispatcher(function, allocates=allocates, nogil=True, **_OPTIONS)
    try:
        enable_cache(dispatcher)
    except RuntimeError:
        _warn_of_no_cache()
    if signature is not None:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    return dispatcher


def inlined(function: Function) -> Function:
    """Mark a helper that is always inlined into kernels. Called from Python, it runs as plain Python."""
    fingerprint(function.__module__)  # Hash the source now, before an upgrade can replace the imported files.
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@cache
def _warn_of_no_cache() -> None:
    log.warning("Compiling at every start, for want of a folder to write to: name one in NUMBA_CACHE_DIR.")
