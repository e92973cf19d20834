"""Every source of frames, behind one small interface."""

from collections.abc import Sequence

from stillwatch.settings.camera import CameraSettings, source_kind
from stillwatch.settings.fields import Polygon
from stillwatch_edge.cameras.camera import Camera, Health
from stillwatch_edge.cameras.retry import MIN_RETRY_DELAY
from stillwatch_edge.cameras.source import Capture, EncodedFrame, LazyPicture, Source
from stillwatch_edge.cameras.view import View

__all__ = ["Camera", "Capture", "EncodedFrame", "Health", "LazyPicture", "open_camera"]


def open_camera(
    settings: CameraSettings,
    *,
    privacy: Sequence[Polygon] = (),
    retry_forever: bool = False,
    retry_delay: float = MIN_RETRY_DELAY,
) -> Camera:
    """The camera that the settings name. It captures from the start of its `with` block to the end.

    If it gives no first frame, `read` raises the reason; with `retry_forever`, it keeps trying instead.
    """
    return Camera(
        _source(settings, View(settings, privacy)),
        speed=settings.speed,
        retry_forever=retry_forever,
        retry_delay=retry_delay,
    )


def _source(settings: CameraSettings, view: View) -> Source:
    kind = source_kind(settings.source)
    if kind == "picamera":
        from stillwatch_edge.cameras.picamera import PiCamera

        return PiCamera(settings, view)
    if kind == "simulated":
        from stillwatch_edge.cameras.simulated import SimulatedCamera

        return SimulatedCamera(settings, view, fault=settings.source.lower().partition(":")[2])
    from stillwatch_edge.cameras.video import VideoSource

    return VideoSource(settings, view)
