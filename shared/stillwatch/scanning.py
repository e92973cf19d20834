"""Running the detector over a whole video."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from stillwatch.detection.detector import Detector, Observer
from stillwatch.errors import ImageError
from stillwatch.events.result import Result
from stillwatch.imaging.frame import Frame
from stillwatch.privacy import Blackout
from stillwatch.settings.detector import DetectorSettings

log = logging.getLogger(__name__)


def scan(
    source: str | Path | Iterable[Frame], settings: DetectorSettings | None = None, *, rate: float | None = None
) -> Iterator[Result]:
    """Give one Result for every frame of a video, a folder of pictures, a URL or any iterable of frames.

    The last result also carries the end of an event that is still open.
    A damaged video gives what can be read, and logs a warning.
    `rate` is the frames a second of a source that has no timestamps, such as pictures.
    """
    if not isinstance(source, str | Path):
        yield from (result for _, result in scan_frames(source, settings))
        return

    from stillwatch.video import open_video

    with open_video(source, rate=rate) as video:
        yield from scan(video, settings)
    if video.damage:
        log.warning("%s", video.damage)


def scan_frames(
    frames: Iterable[Frame], settings: DetectorSettings | None = None, observer: Observer | None = None
) -> Iterator[tuple[Frame, Result]]:
    """As `scan`, pairing each result with its frame, in which the privacy polygons are already black."""
    settings = settings or DetectorSettings()
    detector, blackout = Detector(settings, observer=observer), Blackout(settings.privacy)
    previous: tuple[Frame, Result] | None = None  # one frame of look-ahead, to recognise the last
    for frame in map(blackout.apply, map(_checked, frames)):
        if previous:
            yield previous
        previous = frame, detector.process(frame)
    if previous:
        previous[1].events += detector.finish()
        yield previous


def _checked(frame: object) -> Frame:
    if not isinstance(frame, Frame):
        cure = "wrap each array with its time, as in Frame.from_rgb(array, seconds)"
        raise ImageError(f"scan takes Frames, not {type(frame).__name__}; {cure}")
    return frame
