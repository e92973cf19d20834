"""Files and streams, decoded by FFmpeg."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.video.frame import VideoFrame

from stillwatch.errors import SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.system.urls import redact
from stillwatch.video import containers
from stillwatch.video.clock import FrameClock
from stillwatch.video.conversion import Converter
from stillwatch.video.damage import DamageReport
from stillwatch.video.planes import to_frame
from stillwatch.video.rotation import quarter_turns
from stillwatch.video.source import DEFAULT_RATE, Video

_MAX_THREADS = 16


class DecodedVideo(Video):
    def __init__(self, source: str | Path, rate: float | None, timeout: float | None) -> None:
        self.name = redact(source) if isinstance(source, str) else str(source)
        self._container, self._stream = containers.open_container(source, self.name, timeout)
        self._has_timestamps = containers.has_timestamps(self._container)
        self.duration = containers.duration(self._container, self._stream) if self._has_timestamps else None
        self.frame_count = self._stream.frames or None
        self.live = isinstance(source, str) and containers.is_endless(self._container)
        self.repeatable = source.is_file() if isinstance(source, Path) else not self.live
        stated_rate = containers.rate(self._container, self._stream)
        self.rate = (stated_rate if self._has_timestamps else rate or stated_rate) or DEFAULT_RATE
        self._ticks_a_second = float(1 / (self._stream.time_base or 1))
        # AVI stores no presentation times, and FFmpeg's guesses at them come out shuffled.
        self._uses_dts = self._container.format.name == "avi"
        self._decoder = self._stream.codec_context
        # A thread for each frame is the fastest way to decode, but adds latency.
        self._decoder.thread_type = "SLICE" if self.live else "AUTO"
        self._decoder.thread_count = min(
            os.cpu_count() or 1, _MAX_THREADS
        )  # FFmpeg's default adds one, but this thread needs a core too
        self._converter = Converter()
        self._mp4 = source if isinstance(source, Path) and "mp4" in self._container.format.name else None
        self.sample_aspect_ratio = containers.sample_aspect_ratio(self._stream)
        self._clock = FrameClock(self.rate)
        self._report = DamageReport(self._container, self.duration, self.rate)

    def __iter__(self) -> Iterator[Frame]:
        turns = None
        for picture in self._pictures():
            if turns is None:
                turns = quarter_turns(picture, self._mp4)
                if turns % 2:
                    self.sample_aspect_ratio = 1 / self.sample_aspect_ratio
            seconds = self._clock.time_of(self._timestamp(picture))
            yield to_frame(self._converter.convert(picture, turns), seconds)
        if self._clock.latest is None:
            cause = f" ({self._report.read_error})" if self._report.read_error else ""
            raise SourceError(f"no frame could be read from {self.name}{cause}; check that it plays in a video player")
        self.damage = self._report.describe(self.name, self._clock.latest, self.live)

    def close(self) -> None:
        self._container.close()

    def _pictures(self) -> Iterator[VideoFrame]:
        try:
            for packet in self._container.demux(self._stream, *self._container.streams.audio):
                self._report.note_progress(packet)
                if packet.stream is self._stream:
                    if self._report.shows_loss(packet):
                        self._note_fault()
                    yield from self._decode(packet)
        except av.FFmpegError as error:
            self._report.read_error = containers.reason(error)
            yield from self._decode(None)  # what the decoder still holds

    def _decode(self, packet: "av.Packet[Any] | None") -> list[VideoFrame]:
        try:
            pictures = self._decoder.decode(packet)
        except av.FFmpegError:
            self._note_fault()
            return []
        if any(picture.is_corrupt for picture in pictures):
            self._note_fault()
        return pictures

    def _note_fault(self) -> None:
        self._report.note_fault(self._clock.latest or 0.0)

    def _timestamp(self, picture: VideoFrame) -> float | None:
        if not self._has_timestamps:
            return time.monotonic() if self.live else None
        ticks = picture.dts if self._uses_dts else picture.pts
        return None if ticks is None else ticks / self._ticks_a_second
