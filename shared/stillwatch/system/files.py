"""Atomic file replacement and folder locks."""

import fcntl
import os
import tempfile
from pathlib import Path
from typing import Self


def write_atomically(path: Path, content: bytes, *, mode: int = 0o600) -> None:
    """Replace the file in one step, so that a crash leaves the old content or the new. Its folder must exist."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    temporary = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fchmod(descriptor, mode)
            if os.geteuid() == 0:  # a change made under sudo must not lock the service out
                folder = path.parent.stat()
                os.fchown(descriptor, folder.st_uid, folder.st_gid)
            os.fsync(descriptor)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


class FolderLock:
    """An exclusive `flock` on a folder, held from construction until `close` or the end of the process.

    Raises BlockingIOError if the folder is already locked, unless told to `wait`.
    """

    def __init__(self, folder: Path, *, wait: bool = False) -> None:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BaseException:
            os.close(descriptor)
            raise
        self._descriptor: int | None = descriptor

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
