"""The interface of every video reader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from fractions import Fraction
from types import MappingProxyType
from typing import Self

from stillwatch.imaging.frame import Frame

DEFAULT_RATE = 30.0
"""Frames a second for a source that does not say. It is what rpicam-vid records at."""


class Video(ABC):
    """Upright frames whose times start at 0 and always rise. Iterate once, and close from the same thread."""

    name: str
    """The path or address, without its secrets."""
    rate: float
    """Nominal frames a second. Trust each frame's own time over this."""
    live: bool = False
    """A stream that goes on at its own pace, whether or not it is read."""
    repeatable: bool = True
    """Opening it again gives the same frames, which a live stream or a pipe does not."""
    frame_count: int | None = None
    duration: float | None = None
    """Seconds."""
    sample_aspect_ratio: Fraction = Fraction(1)
    """The sample aspect ratio: a pixel's width over its height. Known once a frame has been read."""
    metadata: Mapping[str, str] = MappingProxyType({})
    """The container's tags, such as `creation_time`."""
    other_streams: int = 0
    """How many more videos the file holds, as a dashcam's does. They are not read."""
    damage: str | None = None
    """Once the frames have run out: a sentence on what could not be read, or None if all was well."""

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]:
        """Give every frame that can be read. Raises SourceError only if there is none."""

    def close(self) -> None:  # noqa: B027
        """Release the file or connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
