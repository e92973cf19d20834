"""The whole settings file. docs/settings.md lists it for users."""

import os
import re
import socket
from pathlib import Path

from pydantic import ByteSize, Field, ValidationInfo, field_validator

from stillwatch.settings.broker import DISCOVERY_PREFIX, PREFIX, BrokerSettings, Prefix
from stillwatch.settings.camera import CameraSettings, source_kind
from stillwatch.settings.detector import DetectorSettings
from stillwatch.settings.fields import Name, Section
from stillwatch.settings.paths import SettingsPath, resolve_path
from stillwatch.system.units import MIB

FORMAT_VERSION = 1


def _host_name() -> str:
    return re.sub(r"[^a-z0-9_-]", "", socket.gethostname().partition(".")[0].lower()).lstrip("_-")[:40] or "camera"


class JournalSettings(Section):
    """The disk space for each lane. When a lane is full, its own oldest records go."""

    events: ByteSize = Field(ByteSize(128 * MIB), description="For events, their tracks and their masks")
    snapshots: ByteSize = Field(ByteSize(256 * MIB), description="For snapshots")
    clips: ByteSize = Field(ByteSize(1024 * MIB), description="For clips")

    @field_validator("*")
    @classmethod
    def _check_minimum(cls, size: ByteSize) -> ByteSize:
        if size < 64_000:
            raise ValueError("that is less than 64 kB; write a size with its unit, such as 200 MB")
        return size


class Settings(CameraSettings, DetectorSettings):
    version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION, description="The format of this file")
    name: Name = Field(default_factory=_host_name, description="The camera's name in topics; each needs its own")
    broker: BrokerSettings = BrokerSettings()
    prefix: Prefix = Field(PREFIX, description="What every topic begins with")
    state: SettingsPath | None = Field(None, description="The folder for the journal and for changes made over MQTT")
    journal: JournalSettings = JournalSettings()
    pictures: bool = Field(True, description="With `off`, only masks are sent: no image leaves the camera or is stored")
    clips: bool = Field(True, description="Records a clip of each event, if pictures are on")
    home_assistant: bool = Field(True, description="Announces the camera to Home Assistant")
    discovery_prefix: Prefix = Field(DISCOVERY_PREFIX, description="Home Assistant's discovery prefix")

    @property
    def detector(self) -> DetectorSettings:
        return DetectorSettings(**{name: getattr(self, name) for name in DetectorSettings.model_fields})

    @property
    def state_folder(self) -> Path:
        home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
        return self.state or Path(home, "stillwatch-edge", self.name)

    @field_validator("source")
    @classmethod
    def _locate_source(cls, source: str, info: ValidationInfo) -> str:
        return source if source_kind(source) != "file" else str(resolve_path(Path(source), info))
