"""The disk cache of compiled kernels.

Numba's own cache files have three faults. They are invalidated only by the kernel's module, not by the functions and
constants that it imports. A file truncated by a power cut fails every later load. Two processes can corrupt the
shared index.
"""

import ast
import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path


class CacheFiles:
    """One file for each compiled variant, starting with a checksum of its content and of the source `version`."""

    def __init__(self, stem: Path, version: str, serialise: Callable[[object], bytes]) -> None:
        self._stem, self._version, self._serialise = stem, version.encode(), serialise

    def load(self, key: object) -> object:
        with suppress(OSError):
            checksum, _, content = self._path(key).read_bytes().partition(b"\n")
            if checksum == self._checksum(content):
                return pickle.loads(content)
        return None

    def save(self, key: object, compiled: object) -> None:
        content = self._serialise(compiled)
        self._path(key).write_bytes(self._checksum(content) + b"\n" + content)

    def _path(self, key: object) -> Path:
        return Path(f"{self._stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, content: bytes) -> bytes:
        return hashlib.sha256(self._version + content).hexdigest().encode()


@cache
def fingerprint(module: str) -> str:
    """A digest of a module's source and of all its transitive imports from Stillwatch or its own package."""
    packages = {"stillwatch", module.partition(".")[0]}
    digests: dict[str, bytes] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in digests and name.partition(".")[0] in packages and name in sys.modules:
            digests[name], imports = _read_module(name)
            pending += imports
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
