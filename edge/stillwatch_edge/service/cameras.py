"""The cameras that are installed on this machine, by the names in their settings."""

from contextlib import suppress

from stillwatch.errors import ServiceError, SettingsError
from stillwatch.settings.camera import source_kind
from stillwatch.settings.loading import load_settings
from stillwatch.settings.schema import Settings
from stillwatch.system import services
from stillwatch.system.services import Service


def find_camera(name: str) -> Service:
    """The camera with this name, or else the one that was added under it. It may be removed but not purged."""
    services.check_permission()
    name, cameras = name.strip().lower(), services.cameras(removed=True)
    names = {camera.instance: camera for camera in cameras if camera.instance}
    names |= {settings.name: camera for camera, settings in reversed(_readable(cameras))}
    if name not in names:
        raise ServiceError(f"there is no camera {name!r} here; the cameras are: {', '.join(sorted(names)) or 'none'}")
    return names[name]


def check_distinct(camera: Service, settings: Settings) -> None:
    """Raises SettingsError if another camera here has the same name, or the same Pi or USB camera."""
    for other, theirs in _readable([other for other in services.cameras() if other != camera]):
        if theirs.name == settings.name:
            raise SettingsError(f"{other.settings} already has a camera called {settings.name}; choose another name")
        if (
            source_kind(theirs.source) == source_kind(settings.source) == "picamera"
            and theirs.device == settings.device
        ):
            raise SettingsError(f"{theirs.name} already uses device {settings.device}; give --device or --source")


def _readable(cameras: list[Service]) -> list[tuple[Service, Settings]]:
    """A mistake in one camera's file must not keep another from being added or removed."""
    found = []
    for camera in cameras:
        with suppress(SettingsError):
            found.append((camera, load_settings(camera.settings)))
    return found
