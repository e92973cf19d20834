"""The state folder: one daemon at a time, and a journal in a format that this version knows."""

from contextlib import suppress
from pathlib import Path

from stillwatch.errors import StorageError
from stillwatch.system.files import FolderLock

FORMAT = 1


def lock(state: Path) -> FolderLock | None:
    """Create and lock the folder. None if that fails, which the first write will report."""
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FolderLock(state)
    except BlockingIOError:
        raise StorageError(
            f"another camera is running with the state folder {state}; stop it, or give this one its own "
            "--name and --state"
        ) from None
    except OSError:
        return None


def check_format(journal: Path) -> None:
    found = FORMAT
    with suppress(OSError, ValueError):  # every entry has a checksum, so damage here need not cost the records
        found = int((journal / "format").read_bytes())
    if found > FORMAT:
        raise StorageError(f"{journal} was written by a newer Stillwatch; upgrade, or move that folder away")


def write_format(journal: Path) -> None:
    path = journal / "format"
    if not (path.exists() and path.stat().st_size):
        journal.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(f"{FORMAT}\n")
