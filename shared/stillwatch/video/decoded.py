"""Files and streams, decoded by FFmpeg."""

import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

from stillwatch.errors import SourceError
from stillwatch.frame import Frame
from stillwatch.urls import redact
from stillwatch.video import containers
from stillwatch.video.clock import FrameClock
from stillwatch.video.planes import to_frame
from stillwatch.video.source import USUAL_RATE, Video

_USABLE_FORMATS = {"yuv420p", "yuvj420p", "gray"}


class DecodedVideo(Video):
    def __init__(self, source: str | Path, rate: float | None, timeout: float | None) -> None:
        self.name = redact(source) if isinstance(source, str) else str(source)
        self._container, self._stream = containers.open_container(source, self.name, timeout)
        self._stamped = containers.has_timestamps(self._container)
        self.duration = containers.duration(self._container, self._stream) if self._stamped else None
        self.frame_count = self._stream.frames or None
        self.live = isinstance(source, str) and containers.is_endless(self._container)
        stated_rate = containers.rate(self._container, self._stream)
        self.rate = (stated_rate if self._stamped else rate or stated_rate) or USUAL_RATE
        # A thread for each frame is the fastest way to decode, but holds frames back.
        self._stream.thread_type = "SLICE" if self.live else "AUTO"
        self._reformatter = VideoReformatter()
        self._faults = 0
        self._broken_off: str | None = None

    def __iter__(self) -> Iterator[Frame]:
        clock = FrameClock(self.rate)
        for picture in self._pictures():
            seconds = clock.time_of(self._stamp(picture))
            frame = to_frame(self._as_planar(picture), seconds)
            yield _turned(frame, containers.quarter_turns(self._stream, picture))
        if clock.latest is None:
            cause = f" ({self._broken_off})" if self._broken_off else ""
            raise SourceError(f"no frame could be read from {self.name}{cause}; check that it plays in a video player")
        self.damage = self._describe_damage(clock.latest)

    def close(self) -> None:
        self._container.close()

    def _pictures(self) -> Iterator[VideoFrame]:
        try:
            for packet in self._container.demux(self._stream):
                self._faults += packet.is_corrupt
                yield from self._decode(packet)
        except av.FFmpegError as error:
            self._broken_off = containers.reason(error)
            yield from self._decode(None)  # what the decoder still holds

    def _decode(self, packet: "av.Packet[av.VideoStream] | None") -> list[VideoFrame]:
        try:
            pictures = self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            self._faults += 1
            return []
        self._faults += sum(picture.is_corrupt for picture in pictures)
        return pictures

    def _stamp(self, picture: VideoFrame) -> float | None:
        if not self._stamped:
            return time.monotonic() if self.live else None
        return None if picture.pts is None else float(picture.pts * (self._stream.time_base or 0))

    def _as_planar(self, picture: VideoFrame) -> VideoFrame:
        name = picture.format.name
        if name in _USABLE_FORMATS and picture.planes[0].line_size > 0:
            return picture
        wanted = "gray" if name.startswith("gray") else "yuvj420p" if name.startswith("yuvj") else "yuv420p"
        return self._reformatter.reformat(picture, format=wanted)

    def _describe_damage(self, reached: float) -> str | None:
        if self._broken_off:
            return f"{self.name} broke off after {reached:.1f} s: {self._broken_off}"
        if self.duration and self.duration - reached > max(1.0, 3 / self.rate):
            return f"{self.name} is cut short: only {reached:.1f} s of {self.duration:.1f} s could be read"
        if self._faults:
            return f"{self.name} is damaged: some frames were skipped or patched up"
        return None


def _turned(frame: Frame, quarter_turns: int) -> Frame:
    if not quarter_turns:
        return frame
    luma, *chroma = (np.rot90(plane, quarter_turns).copy() for plane in (frame.luma, *(frame.chroma or ())))
    return Frame(frame.time, luma, (chroma[0], chroma[1]) if chroma else None, frame.full_range)
