"""A video file, a folder of pictures, or a network stream."""

import logging
import time
from collections.abc import Generator, Iterator
from contextlib import closing

from stillwatch.errors import SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.throttle import Throttle
from stillwatch.settings.camera import CameraSettings
from stillwatch.video.containers import has_presentation_times
from stillwatch.video.decoded import DecodedVideo
from stillwatch.video.demuxer import Demuxer
from stillwatch.video.factory import open_source
from stillwatch.video.packets import COPIED_CODECS
from stillwatch_edge.cameras.clip_source import ClipSource
from stillwatch_edge.cameras.copier import Copier
from stillwatch_edge.cameras.lag import LagLimiter, after_backlog
from stillwatch_edge.cameras.ring_buffer import RingBuffer
from stillwatch_edge.cameras.source import Capture, Source, StalledError
from stillwatch_edge.cameras.view import View

IDLE_RATE = 5.0  # how many of a stream's frames are analysed each second, unless the reader asks for all
PICTURE_SECONDS = 2.0  # of the large stream, for a picture of a frame that has waited for the reader

log = logging.getLogger(__name__)


class VideoSource(Source):
    def __init__(self, settings: CameraSettings, view: View) -> None:
        self.packets: RingBuffer = RingBuffer(PICTURE_SECONDS, alter=view.apply if view.alters else None)
        self._settings, self._view = settings, view
        self._clip_source: ClipSource | None = None
        self._latest: tuple[float, float] | None = None  # the last frame's time, and when it was read

    @property
    def trouble(self) -> str | None:
        return self._clip_source.trouble if self._clip_source else None

    def captures(self) -> Generator[Capture, None, None]:
        if self._settings.clip_source and not self._clip_source:
            self._clip_source = ClipSource(self._settings, self.packets)
        if damage := (yield from self._play()):
            log.warning("%s", damage)
        while self._settings.loop:
            yield from self._play()

    def close(self) -> None:
        if self._clip_source:
            self._clip_source.close()

    def _play(self) -> Generator[Capture, None, str | None]:
        settings = self._settings
        sound = settings.sound and not settings.clip_source
        opened = open_source(settings.source, sound=sound, certificate=settings.source_certificate)
        with closing(opened):
            self.live, start = opened.live, self._resume_at(1 / opened.rate)
            if self._clip_source:
                self._clip_source.begin(start)
            if not isinstance(opened, Demuxer):
                yield from (self._capture(frame, start) for frame in opened)
                return opened.damage
            self.max_silence = opened.timeout if opened.segmented and opened.timeout else Source.max_silence
            video = DecodedVideo(opened, threads=1 if self.live else None)
            try:
                yield from self._decode(opened, video, start)
            except SourceError:
                if not opened.stalled:
                    raise
        if opened.stalled:
            raise StalledError(f"{opened.name} gives no frames: {opened.read_error}; check the camera and the network")
        if self.live:
            raise SourceError("the stream has ended; check the camera and the network")
        return video.damage

    def _decode(self, demuxer: Demuxer, video: DecodedVideo, start: float) -> Iterator[Capture]:
        timed = has_presentation_times(demuxer.container)
        copies = timed and not self._clip_source and demuxer.video.codec_context.name in COPIED_CODECS
        copier = Copier(demuxer, self.packets if copies else None, start)
        video.clock.exact = timed  # frames must keep the times of their packets, or masks drift from the clip
        limiter = LagLimiter()
        packets = copier.copy(video.packets()) if timed or self.live else video.packets()
        if self.live and self._clip_source:
            packets = after_backlog(packets)
        if self.live:
            video.throttle = Throttle(self._settings.rate)
            packets = limiter.limit(packets, lambda: copier.clock.latest if timed else 0.0)
        for frame in video.decode(packets):
            capture = self._capture(frame, (video.clock.origin or 0.0) if timed else start)
            capture.missed, limiter.dropped = limiter.dropped, 0
            if self.live:
                video.threads = None if limiter.needs_threads else 1
            if not video.turns:  # a phone's file may ask for some, and then its packets are not upright
                self._link_packets(capture, copier, copies)
            yield capture
            if throttle := video.throttle:
                throttle.rate = self._wanted_rate(capture)
                if timed and demuxer.lossless:
                    # Waking once for several frames is cheaper than once for each, and delays none that is analysed.
                    due = throttle.due + (video.clock.origin or 0.0) + copier.arrivals.offset
                    limiter.rest(min(due - time.monotonic(), 1 / IDLE_RATE))
                    throttle.rate = self._wanted_rate(capture)  # by now the reader has seen this frame

    def _link_packets(self, capture: Capture, copier: Copier, copies: bool) -> None:
        if self._clip_source and self._clip_source.keep_up(capture.frame.time, copier.arrivals):
            capture.copied, capture.larger = True, self._clip_source.picture
        elif copies:
            capture.copied = self.packets.latest is not None

    def _wanted_rate(self, latest: Capture) -> float:
        """A clip that is encoded from these frames needs them all."""
        return min(self._settings.rate, IDLE_RATE) if latest.copied and not self.urgent else self._settings.rate

    def _capture(self, frame: Frame, shift: float) -> Capture:
        frame.time += shift
        self._latest = frame.time, time.monotonic()
        return self._view.capture(frame)

    def _resume_at(self, step: float) -> float:
        """The time of the first frame after reopening, so that frame times stay monotonic and include any outage."""
        if self._latest is None:
            return 0.0
        seconds, read = self._latest
        return seconds + (max(step, time.monotonic() - read) if self.live else step)
