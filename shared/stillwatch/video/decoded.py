"""Files and streams, decoded by FFmpeg."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import av
from av.video.frame import VideoFrame

from stillwatch.errors import SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.throttle import Throttle
from stillwatch.video import containers
from stillwatch.video.clock import FrameClock
from stillwatch.video.conversion import Converter
from stillwatch.video.damage import DamageReport
from stillwatch.video.demuxer import Demuxer
from stillwatch.video.packets import Track
from stillwatch.video.planes import to_frame
from stillwatch.video.rotation import quarter_turns
from stillwatch.video.source import Video

_MAX_THREADS, _MAX_LIVE_THREADS = 16, 4  # each thread delays the picture by a frame
_MAX_B_FRAMES = 2  # in a row that no other frame refers to, with usual encoders


class DecodedVideo(Video):
    def __init__(self, demuxer: Demuxer, *, threads: int | None = None, max_rate: float | None = None) -> None:
        self._demuxer, container, stream = demuxer, demuxer.container, demuxer.video
        source = demuxer.source
        self.name, self.live, self.rate, self.metadata = demuxer.name, demuxer.live, demuxer.rate, container.metadata
        self.duration = containers.duration(container, stream) if demuxer.has_timestamps else None
        self.other_streams = sum(map(containers.is_footage, container.streams.video)) - 1
        self.frame_count = stream.frames or None
        self.repeatable = source.is_file() if isinstance(source, Path) else not self.live
        self.sample_aspect_ratio = containers.sample_aspect_ratio(stream)
        self.turns: int | None = None
        """The quarter turns by which the file asks to be shown. Known once a frame has been read."""
        self.clock = FrameClock(self.rate)
        self.throttle = Throttle(max_rate) if max_rate else None
        """Frames that it does not admit are decoded, since later ones refer to them, but not given."""
        self._ticks_a_second = float(1 / (stream.time_base or 1))
        # AVI stores no presentation times, and FFmpeg's guesses at them come out shuffled.
        self._uses_dts = container.format.name == "avi"
        self._decoder: Any = stream.codec_context
        self.threads = threads
        """None is one for each core. A change waits for a keyframe, as FFmpeg cannot change an open decoder's."""
        self._thread_decoder()
        if max_rate and self.rate > max_rate * (_MAX_B_FRAMES + 0.9) and containers.has_presentation_times(container):
            self._decoder.skip_frame = "NONREF"
        self._converter = Converter()
        self._mp4 = source if isinstance(source, Path) and "mp4" in container.format.name else None
        self._report = DamageReport(container, self.duration, self.rate)

    def __iter__(self) -> Iterator[Frame]:
        return self.decode(self.packets())

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """For a caller that copies or drops packets on their way to `decode`."""
        for packet in self._demuxer.packets():
            if not self.live:
                self._report.note_progress(packet)
                if packet.stream is self._demuxer.video and self._report.shows_loss(packet):
                    self._note_fault()
            yield packet

    def decode(self, packets: Iterable["av.Packet[Any]"]) -> Iterator[Frame]:
        for picture in self._pictures(packets):
            if self.turns is None:
                self.turns = quarter_turns(picture, self._mp4)
                if self.turns % 2:
                    self.sample_aspect_ratio = 1 / self.sample_aspect_ratio
            seconds = self.clock.time_of(self._timestamp(picture))
            if not self.throttle or self.throttle.admits(seconds):
                yield to_frame(self._converter.convert(picture, self.turns), seconds)
        self._report.read_error = self._demuxer.read_error
        if self.clock.latest is None:
            cause = f" ({self._report.read_error})" if self._report.read_error else ""
            raise SourceError(f"no frame could be read from {self.name}{cause}; check that it plays in a video player")
        self.damage = self._report.describe(self.name, self.clock.latest, self.live)

    def close(self) -> None:
        self._demuxer.close()

    def _thread_decoder(self) -> None:
        """A thread for each frame, since cameras seldom cut a frame into slices."""
        cores = min(os.cpu_count() or 1, _MAX_LIVE_THREADS if self.live else _MAX_THREADS)
        self._decoder.thread_type = "AUTO"
        self._decoder.thread_count = self.threads or cores  # FFmpeg's default adds one, but this thread needs a core
        self._decoder_threads = self.threads

    def _pictures(self, packets: Iterable["av.Packet[Any]"]) -> Iterator[VideoFrame]:
        demuxer = self._demuxer
        decoded_at = time.monotonic() + (demuxer.timeout or 0)  # the first keyframe may be long in coming
        for packet in packets:
            if packet.stream is not demuxer.video:
                continue
            if self.threads != self._decoder_threads and packet.is_keyframe:
                yield from self._decode(None)
                self._decoder = Track(demuxer.video).decoder()
                self._thread_decoder()
            if pictures := self._decode(packet):
                yield from pictures
                decoded_at = time.monotonic()
            elif demuxer.give_up(decoded_at, "what it sends cannot be decoded"):
                break
        yield from self._decode(None)  # what the decoder still holds

    def _decode(self, packet: "av.Packet[Any] | None") -> list[VideoFrame]:
        try:
            pictures: list[VideoFrame] = self._decoder.decode(packet)
        except av.FFmpegError:
            self._note_fault()
            return []
        for picture in pictures:
            if picture.is_corrupt:
                self._note_fault()
        return pictures

    def _note_fault(self) -> None:
        self._report.note_fault(self.clock.latest or 0.0)

    def _timestamp(self, picture: VideoFrame) -> float | None:
        if not self._demuxer.has_timestamps:
            return time.monotonic() if self.live else None
        ticks = picture.dts if self._uses_dts else picture.pts
        return None if ticks is None else ticks / self._ticks_a_second
