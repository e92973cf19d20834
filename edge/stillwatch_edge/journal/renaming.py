"""Follows a camera through a change of name. The default state folder has the name in it, so its contents must move."""

import logging
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from stillwatch.protocol.wire import Name
from stillwatch.settings.fields import NAME_PATTERN
from stillwatch.settings.schema import Settings
from stillwatch.system.files import FolderLock, write_atomically

_NOTE = "camera.json"

log = logging.getLogger(__name__)


class _Note(BaseModel):
    """Which camera last ran with a state folder."""

    name: Name
    source: str
    """A digest, since a URL may hold a password."""
    earlier_names: dict[str, Name] = {}
    """Of each epoch that was in the journal when the name last changed."""


class NameHistory(NamedTuple):
    former_name: str | None
    """Set only in the first run after a change of name."""
    inherited: frozenset[str]
    """The epochs that ran under another name."""


def take_over_state(settings: Settings) -> str | None:
    """Move this camera's state from the default folder of its previous name, if it has one, and return that name."""
    state = settings.state_folder
    if settings.state or _read_note(state) or (state / "journal").exists():
        return None
    with suppress(OSError):  # also if a camera is running there, which is then another
        if earlier := _earlier_folder(settings):
            with FolderLock(earlier):
                state.mkdir(mode=0o700, exist_ok=True)
                # Copied, so that no camera loses its privacy zones should the two be different cameras after all.
                with suppress(FileNotFoundError):
                    shutil.copy(earlier / "overrides.json", state)
                with suppress(FileNotFoundError):
                    (earlier / "journal").rename(state / "journal")
                with suppress(FileNotFoundError):
                    (earlier / _NOTE).rename(state / _NOTE)
            log.info("This camera was called %s. Its journal and changed settings now live in %s.", earlier.name, state)
            return earlier.name
    return None


def note_name(settings: Settings, moved_from: str | None, epochs: Iterable[str]) -> NameHistory:
    """Note the camera's name in its state folder. `epochs` are those in its journal."""
    before = _read_note(settings.state_folder)
    last_name, names = (before.name, before.earlier_names) if before else (moved_from or settings.name, {})
    former_name = last_name if last_name != settings.name else None
    if former_name:
        names = {epoch: names.get(epoch, former_name) for epoch in epochs}
    note = _Note(name=settings.name, source=_source_digest(settings), earlier_names=names)
    if note != before:
        with suppress(OSError):  # the journal reports a disk that cannot be written
            write_atomically(settings.state_folder / _NOTE, note.model_dump_json().encode())
    return NameHistory(former_name, frozenset(epoch for epoch, name in names.items() if name != settings.name))


def _earlier_folder(settings: Settings) -> Path | None:
    """The last folder used with this source, or else the only one, if it is from a release that kept no note."""
    state, source = settings.state_folder, _source_digest(settings)
    folders = [folder for folder in state.parent.iterdir() if re.fullmatch(NAME_PATTERN, folder.name)]
    if same := [folder for folder in folders if (note := _read_note(folder)) and note.source == source]:
        return max(same, key=lambda folder: (folder / _NOTE).stat().st_mtime)
    return folders[0] if len(folders) == 1 and folders != [state] and not _read_note(folders[0]) else None


def _source_digest(settings: Settings) -> str:
    return sha256(settings.source.encode(errors="replace")).hexdigest()


def _read_note(state: Path) -> _Note | None:
    try:
        return _Note.model_validate_json((state / _NOTE).read_bytes())
    except (OSError, ValueError):
        return None
