"""The state folder: one daemon at a time, and a journal in a format that this version knows."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from stillwatch.errors import StorageError

FORMAT = 1


def claim(state: Path) -> int | None:
    """Lock the folder until the returned handle is closed. None if it cannot be made, which writing will report."""
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle = os.open(state, os.O_RDONLY)
    except OSError:
        return None
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(handle)
        raise StorageError(
            f"another camera is running with the state folder {state}; stop it, or give this one its own "
            "--name and --state"
        ) from None
    return handle


def check_format(journal: Path) -> None:
    found = FORMAT
    with suppress(OSError, ValueError):  # every entry has a checksum, so damage here need not cost the records
        found = int((journal / "format").read_bytes())
    if found > FORMAT:
        raise StorageError(f"{journal} was written by a newer Stillwatch; upgrade, or move that folder away")


def note_format(journal: Path) -> None:
    path = journal / "format"
    if not (path.exists() and path.stat().st_size):
        journal.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(f"{FORMAT}\n")
