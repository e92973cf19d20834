"""Files and streams, decoded by FFmpeg."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

from stillwatch.errors import SourceError
from stillwatch.frame import Frame
from stillwatch.urls import redact
from stillwatch.video import containers
from stillwatch.video.clock import FrameClock
from stillwatch.video.planes import to_frame
from stillwatch.video.rotation import Rotation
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
        self.repeatable = source.is_file() if isinstance(source, Path) else not self.live
        stated_rate = containers.rate(self._container, self._stream)
        self.rate = (stated_rate if self._stamped else rate or stated_rate) or USUAL_RATE
        # A thread for each frame is the fastest way to decode, but holds frames back.
        self._stream.thread_type = "SLICE" if self.live else "AUTO"
        self._reformatter = VideoReformatter()
        self._rotation = Rotation(source if isinstance(source, Path) and "mp4" in self._container.format.name else None)
        self._faults = 0
        self._read_to = 0.0
        self._broken_off: str | None = None

    def __iter__(self) -> Iterator[Frame]:
        clock = FrameClock(self.rate)
        for picture in self._pictures():
            seconds = clock.time_of(self._stamp(picture))
            frame = to_frame(self._as_planar(picture), seconds)
            yield self._rotation.upright(frame, picture)
        if clock.latest is None:
            cause = f" ({self._broken_off})" if self._broken_off else ""
            raise SourceError(f"no frame could be read from {self.name}{cause}; check that it plays in a video player")
        self.damage = self._describe_damage(clock.latest)

    def close(self) -> None:
        self._container.close()

    def _pictures(self) -> Iterator[VideoFrame]:
        try:
            # Sound counts towards a file's stated length, so it too shows whether the whole file is there.
            for packet in self._container.demux(self._stream, *self._container.streams.audio):
                self._read_to = max(self._read_to, containers.end_of(packet))
                if packet.stream.index == self._stream.index:
                    self._faults += packet.is_corrupt
                    yield from self._decode(packet)
        except av.FFmpegError as error:
            self._broken_off = containers.reason(error)
            yield from self._decode(None)  # what the decoder still holds

    def _decode(self, packet: "av.Packet[Any] | None") -> list[VideoFrame]:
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
        # AVI stores no presentation times, and FFmpeg's guesses at them come out shuffled.
        ticks = picture.dts if self._container.format.name == "avi" else picture.pts
        return None if ticks is None else float(ticks * (self._stream.time_base or 0))

    def _as_planar(self, picture: VideoFrame) -> VideoFrame:
        name = picture.format.name
        if name in _USABLE_FORMATS and picture.planes[0].line_size > 0:
            return picture
        wanted = "gray" if name.startswith("gray") else "yuvj420p" if name.startswith("yuvj") else "yuv420p"
        return self._reformatter.reformat(picture, format=wanted)

    def _describe_damage(self, reached: float) -> str | None:
        if self._broken_off:
            return f"{self.name} broke off after {reached:.1f} s: {self._broken_off}"
        if self.duration and self.duration - self._read_to > max(0.5, 2 / self.rate):
            return f"{self.name} is cut short: only {reached:.1f} s of {self.duration:.1f} s could be read"
        if self._faults and not self.live:  # a stream is nearly always joined between keyframes
            return f"{self.name} is damaged: some frames were skipped or patched up"
        return None
