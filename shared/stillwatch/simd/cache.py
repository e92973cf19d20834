"""Compiled kernels on disk."""

import ast
import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, on other files.

    Numba's own files follow only a kernel's module, and so keep stale copies of the steps and constants it imports.
    One that a power cut left half written is an error for good, and two processes can mix up the index they share.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        edition = numba.__version__ + fingerprint(function.__module__)
        self._cache_file = _SealedFiles(Path(self.cache_path, self._impl.filename_base), edition)

    def load_overload(self, signature: object, context: object) -> object:
        # Numba would first import all that it knows how to compile, SciPy too. Loading needs only its runtime.
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def save_overload(self, signature: object, result: object) -> None:
        with suppress(OSError):  # A full disk costs a compilation at the next start, and no more.
            super().save_overload(signature, result)


class _SealedFiles:
    """A file for each compiled variant, which begins with a digest of its content and of its source."""

    def __init__(self, stem: Path, edition: str) -> None:
        self._stem, self._edition = stem, edition.encode()

    def load(self, key: object) -> object:
        with suppress(OSError):
            seal, _, content = self._path(key).read_bytes().partition(b"\n")
            if seal == self._seal(content):
                return pickle.loads(content)
        return None

    def save(self, key: object, compiled: object) -> None:
        content = serialize.dumps(compiled)
        self._path(key).write_bytes(self._seal(content) + b"\n" + content)

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _seal(self, content: bytes) -> bytes:
        return hashlib.sha256(self._edition + content).hexdigest().encode()


@cache
def fingerprint(module: str) -> str:
    """A digest of a module's source and of all that it imports, at any remove, from Stillwatch or its own package."""
    packages = {"stillwatch", module.partition(".")[0]}
    digests: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in digests and name.partition(".")[0] in packages and name in sys.modules:
            digests[name], imports = _read_module(name)
            waiting += imports
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest()


@cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """The digest of a module's source, and the names of whatever it imports at its top level."""
    module = sys.modules[name]
    source = Path(module.__file__).read_bytes() if module.__file__ else b""
    imports = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            imports += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            origin = resolve_name("." * statement.level + (statement.module or ""), module.__package__)
            imports += [origin, *(f"{origin}.{alias.name}" for alias in statement.names)]
    return hashlib.sha256(source).digest(), imports
