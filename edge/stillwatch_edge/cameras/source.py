"""What a source of frames has to provide."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import NamedTuple

from stillwatch.errors import SourceError
from stillwatch.imaging.frame import Frame
from stillwatch_edge.cameras.ring_buffer import RingBuffer

KEYFRAME_SECONDS = 1.0  # a clip can only start on a keyframe


class StalledError(SourceError):
    """The camera is there, but its frames have stopped."""


class EncodedFrame(NamedTuple):
    """One frame of H.264 in Annex B form. Frames are never reordered, and each keyframe carries the headers."""

    time: float
    data: bytes
    keyframe: bool


def bit_rate(width: int, height: int, rate: float) -> int:
    """Bits a second for a camera that does not move: about 2 million at 1280x960 and 15 frames a second."""
    return round(470 * math.sqrt(width * height * rate))


class LazyPicture(NamedTuple):
    """A capture's largest picture, which may not have been decoded yet. It stays valid for as long as it is kept."""

    time: float
    load: Callable[[], Frame]
    """May wait for a stream and decode it from a keyframe, so call it on a worker. It never fails."""


@dataclass(slots=True, eq=False)
class Capture:
    """One frame from the camera, the right way up and with the privacy zones blacked out."""

    frame: Frame
    """What to analyse. Its time never goes back, even when the source is reopened or played again."""
    picture: Callable[[], Frame]
    """Returns the largest frame that needs no decoding, which stays valid. Call it before the next `read`."""
    taken: float = 0.0
    """When it arrived, by `time.monotonic`."""
    missed: int = 0
    """How many frames the source itself lost just before this one."""
    encoded: bool = False
    """The source encodes its own H.264, and hands it to `Source.on_packet`."""
    copied: bool = False
    """The camera sent this moment compressed, and `Source.packets` has it."""
    release: Callable[[], None] | None = None
    """Gives a borrowed buffer back to the source."""
    larger: Callable[[Frame], LazyPicture] | None = None
    """Finds a frame's counterpart in a larger stream."""

    def largest_picture(self) -> LazyPicture:
        """Cheap enough for the main loop. Call it before the next `read`."""
        frame = self.picture()
        return self.larger(frame) if self.larger else LazyPicture(frame.time, lambda: frame)


class Source(ABC):
    live = False
    """Frames come at the source's own pace, and it cannot wait for a slow reader."""
    on_packet: Callable[[EncodedFrame], None] | None = None
    """Set this to have a source with an encoder of its own use it."""
    packets: RingBuffer | None = None
    """The last seconds as the camera sent them."""
    urgent = False
    """Set by the reader while it wants every frame. At other times, a source may give fewer."""
    max_silence = 5.0
    """Seconds without a frame, after which a live source is stalled."""

    @property
    def trouble(self) -> str | None:
        """What is wrong although frames come, in a sentence."""
        return None

    @abstractmethod
    def captures(self) -> Generator[Capture, None, None]:
        """Open, deliver until the end, and close. After a SourceError, this is called again."""

    def close(self) -> None:  # noqa: B027
        """End whatever goes on between openings."""
