"""Settings and the armed state as changed by commands, saved across restarts.

The latest change wins: a command overrides the settings file, until that setting is edited in the file.
"""

import logging
from collections.abc import Mapping

from pydantic import BaseModel, JsonValue, ValidationError

from stillwatch.errors import SettingsError, StorageError
from stillwatch.protocol.commands import CHANGEABLE
from stillwatch.settings.detector import DetectorSettings
from stillwatch.settings.fields import NEW_INPUT
from stillwatch.settings.problems import describe
from stillwatch.settings.schema import Settings
from stillwatch.system.files import write_atomically
from stillwatch.system.text import printable

FORMAT = 1

log = logging.getLogger(__name__)


class _Versioned(BaseModel):
    version: int = FORMAT


class _Saved(_Versioned):
    armed: bool = True
    settings: dict[str, JsonValue] = {}
    file: dict[str, JsonValue] = {}
    """The file's value of each overridden setting, when the override was saved."""


class Overrides:
    def __init__(self, from_file: Settings) -> None:
        self.armed = True
        self.settings = from_file
        """The file's settings with the overrides applied."""
        self.trouble: str | None = None
        self.unsaved = False
        """The last `save` failed."""
        self._file_values = _changeable(from_file)
        self._path = from_file.state_folder / "overrides.json"
        self._saved = _Saved()
        self._load()

    @property
    def overridden(self) -> dict[str, JsonValue]:
        """The file's value of each setting that a command has changed."""
        values = _changeable(self.settings)
        return {name: value for name, value in self._file_values.items() if values[name] != value}

    def change(self, changes: Mapping[str, JsonValue], *, saved: bool = False) -> None:
        """All or nothing; None restores the file's value. `saved` values are not tidied. Raises SettingsError."""
        if forbidden := [name for name in changes if name not in CHANGEABLE]:
            name = printable(forbidden[0], 40)
            raise SettingsError(f"{name!r} cannot be set over MQTT; only these can: {', '.join(CHANGEABLE)}")
        wanted = {name: self._file_values[name] if value is None else value for name, value in changes.items()}
        try:
            checked = DetectorSettings.model_validate(wanted, context=None if saved else NEW_INPUT)
        except ValidationError as error:
            raise SettingsError(describe(error, DetectorSettings)[1]) from None
        self.settings = self.settings.model_copy(update={name: getattr(checked, name) for name in wanted})

    def save(self) -> None:
        """Writes only if there is something new. A failure is left in `trouble`."""
        overridden, values = self.overridden, _changeable(self.settings)
        saved = _Saved(armed=self.armed, settings={name: values[name] for name in overridden}, file=overridden)
        if saved == self._saved and not self.trouble:
            return
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._path, f"{saved.model_dump_json(indent=2)}\n".encode())
        except OSError as error:
            self.unsaved = True
            self._report(f"cannot save {self._path}: {error.strerror}; a restart now would undo changes made over MQTT")
        else:
            self._saved, self.trouble, self.unsaved = saved, None, False

    def _load(self) -> None:
        try:
            content = self._path.read_bytes()
            if _Versioned.model_validate_json(content).version > FORMAT:
                raise StorageError(f"{self._path} was written by a newer Stillwatch; upgrade, or delete that file")
            self._saved = saved = _Saved.model_validate_json(content)
            unedited = [name for name in saved.settings if self._is_unedited(name, saved.file.get(name))]
            self.change({name: saved.settings[name] for name in unedited}, saved=True)
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError):
            self._report(f"cannot read {self._path}, so the camera is armed and follows its settings file")
            return
        self.armed = saved.armed
        if not self.armed:
            log.warning("Disarmed over MQTT: there will be no events until it is armed.")
        for name, value in saved.settings.items():
            if name in unedited:
                log.info("%s is %.60s, set over MQTT; the file says %.60s.", name, value, saved.file[name])
            else:
                log.info("%s was edited in the file, which ends what was set over MQTT.", name)
        self.save()

    def _is_unedited(self, name: str, earlier: JsonValue) -> bool:
        """Whether the file still gives this value. An older version may have saved it in another form."""
        if name not in CHANGEABLE:
            raise ValueError(name)
        try:
            checked = DetectorSettings.model_validate({name: earlier}, context=NEW_INPUT)
        except ValidationError:
            return False
        return _changeable(checked)[name] == self._file_values[name]

    def _report(self, trouble: str) -> None:
        if trouble != self.trouble:
            log.warning(trouble)
        self.trouble = trouble


def _changeable(settings: DetectorSettings) -> dict[str, JsonValue]:
    return settings.model_dump(mode="json", include=set(CHANGEABLE))
