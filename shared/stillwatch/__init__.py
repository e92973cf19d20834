"""Motion detection for Raspberry Pi cameras that you can trust.

Names are imported on first use, so that a program which detects nothing never loads Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stillwatch.errors import StillwatchError as StillwatchError

if TYPE_CHECKING:
    from stillwatch.detection.detector import Detector as Detector
    from stillwatch.events.result import Result as Result
    from stillwatch.events.types import Event as Event
    from stillwatch.events.types import Notice as Notice
    from stillwatch.imaging.frame import Frame as Frame
    from stillwatch.models import Mixture as Mixture
    from stillwatch.models import fit_gaussians as fit_gaussians
    from stillwatch.scanning import scan as scan
    from stillwatch.settings.detector import DetectorSettings as DetectorSettings
    from stillwatch.settings.rules import Zone as Zone

_MODULES = {
    "Detector": "detection.detector",
    "DetectorSettings": "settings.detector",
    "Event": "events.types",
    "Frame": "imaging.frame",
    "Mixture": "models",
    "Notice": "events.types",
    "Result": "events.result",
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
