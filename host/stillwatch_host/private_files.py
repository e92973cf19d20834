"""Small private files that are replaced whole."""

import os
import tempfile
from pathlib import Path


def write_privately(path: Path, text: str) -> None:
    """Leave either the old file or the new one, readable by the owner of its folder alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        if os.geteuid() == 0:  # a change made under sudo must not lock the service out
            folder = path.parent.stat()
            os.chown(draft, folder.st_uid, folder.st_gid)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
