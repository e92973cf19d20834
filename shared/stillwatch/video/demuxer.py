"""Reads the packets of a file or stream, without decoding them."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

from stillwatch.system.urls import redact
from stillwatch.video import containers
from stillwatch.video.source import DEFAULT_RATE

SEGMENTS_TIMEOUT = 30.0  # seconds; HLS is silent for a whole segment, which may be 10 s long


class Demuxer:
    """Opens a URL (str) or a file (Path). `timeout` is how many seconds a stream may stay silent."""

    def __init__(
        self,
        source: str | Path,
        timeout: float | None,
        *,
        rate: float | None = None,
        sound: bool = False,
        certificate: Path | None = None,
    ) -> None:
        self.source = source
        self.name = redact(source) if isinstance(source, str) else str(source)
        self.timeout = max(timeout, SEGMENTS_TIMEOUT) if timeout and ".m3u8" in str(source) else timeout
        opened = containers.open_container(source, self.name, self.timeout, sound, certificate)
        self.container, self.video, self.lossless = opened
        audible = (stream for stream in self.container.streams.audio if stream.codec_context is not None)
        self.sound = next(audible, None) if sound else None
        self.live = isinstance(source, str) and containers.is_endless(self.container)
        self.segmented = "hls" in self.container.format.name
        self.has_timestamps = containers.has_timestamps(self.container)
        stated_rate = containers.rate(self.container, self.video)
        self.rate = (stated_rate if self.has_timestamps else rate or stated_rate) or DEFAULT_RATE
        self.read_error: str | None = None
        """Why reading stopped before the end."""
        self.stalled = False
        """The connection held, but the video stopped."""

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """The packets of the video, and of all sound, until the end or an error."""
        video_at = time.monotonic()
        try:
            for packet in self.container.demux(self.video, *self.container.streams.audio):
                if not packet.size:  # PyAV adds an empty packet at the end of each stream
                    continue
                yield packet
                if packet.stream is self.video:
                    video_at = time.monotonic()
                elif self.give_up(video_at, "it sends sound but no video"):
                    return
        except av.FFmpegError as error:
            self.read_error = containers.reason(error)
            self.stalled = self.read_error == containers.TIMED_OUT

    def give_up(self, since: float, reason: str) -> bool:
        """Whether a live stream has now been useless for too long, `since` a reading of `time.monotonic`."""
        if self.live and self.timeout and time.monotonic() - since > self.timeout:
            self.read_error, self.stalled = reason, True
        return self.stalled

    def close(self) -> None:
        self.container.close()
