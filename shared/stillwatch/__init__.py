"""Motion detection for Raspberry Pi cameras that you can trust.

Names are imported on first use, so that a program which detects nothing never loads Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stillwatch.errors import StillwatchError as StillwatchError

if TYPE_CHECKING:
    from stillwatch.detection.detector import Detector as Detector
    from stillwatch.events.result import Result as Result
    from stillwatch.events.types import Change as Change
    from stillwatch.events.types import Crossing as Crossing
    from stillwatch.events.types import Event as Event
    from stillwatch.events.types import Loitering as Loitering
    from stillwatch.events.types import Notice as Notice
    from stillwatch.events.types import Sighting as Sighting
    from stillwatch.events.types import TrackedObject as TrackedObject
    from stillwatch.imaging.frame import Frame as Frame
    from stillwatch.models import Mixture as Mixture
    from stillwatch.models import fit_gaussians as fit_gaussians
    from stillwatch.scanning import scan as scan
    from stillwatch.settings.detector import DetectorSettings as DetectorSettings
    from stillwatch.settings.rules import Line as Line
    from stillwatch.settings.rules import Zone as Zone

_MODULES = {
    "Change": "events.types",
    "Crossing": "events.types",
    "Detector": "detection.detector",
    "DetectorSettings": "settings.detector",
    "Event": "events.types",
    "Frame": "imaging.frame",
    "Line": "settings.rules",
    "Loitering": "events.types",
    "Mixture": "models",
    "Notice": "events.types",
    "Result": "events.result",
    "Sighting": "events.types",
    "TrackedObject": "events.types",
    "Zone": "settings.rules",
    "fit_gaussians": "models",
    "scan": "scanning",
}
__all__ = ["StillwatchError"]
__all__ += _MODULES

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'stillwatch' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"stillwatch.{_MODULES[name]}"), name)
        return globals()[name]
