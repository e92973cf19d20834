"""The second, larger stream of a camera. Its packets are kept, and decoded only when somebody wants a picture."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from stillwatch.errors import SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.settings.camera import CameraSettings, source_kind
from stillwatch.video.containers import has_presentation_times
from stillwatch.video.decoded import DecodedVideo
from stillwatch.video.demuxer import Demuxer
from stillwatch.video.factory import open_source
from stillwatch.video.packets import PacketDecoder
from stillwatch_edge.cameras.copier import Arrivals, Copier
from stillwatch_edge.cameras.lag import read_backlog
from stillwatch_edge.cameras.retry import keep_trying
from stillwatch_edge.cameras.ring_buffer import Group, RingBuffer
from stillwatch_edge.cameras.source import LazyPicture

MAX_DELAY = 3.0  # seconds behind the analysed stream, after which this one counts as lost
MAX_REORDER = 0.5  # seconds by which a B-frame may come after a later frame
READ_INTERVAL = 0.3  # seconds
OPEN_TIMEOUT, PICTURE_TIMEOUT, POLL = 3.0, 1.0, 0.03
MAX_MISMATCH = 0.25  # seconds between a frame and its counterpart

log = logging.getLogger(__name__)


class ClipSource:
    """A stream is read on a thread of its own, and reopened when it fails. A file is read as the other one plays."""

    def __init__(self, settings: CameraSettings, buffer: RingBuffer) -> None:
        assert settings.clip_source
        self.trouble: str | None = None
        self._address, self._settings, self._buffer = settings.clip_source, settings, buffer
        self._live = source_kind(self._address) == "stream"
        self._copier: Copier | None = None
        self._current = False  # it has been read up to the present
        self._file: Iterator[Any] | None = None
        self._closing, self._read_now = threading.Event(), threading.Event()
        self._decoding = threading.Lock()  # one at a time, as a decoder for large frames takes tens of megabytes
        if self._live:
            read = partial(keep_trying, self._read_stream, self._note_failure, self._closing)
            threading.Thread(target=read, name="clip source", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def begin(self, start: float) -> None:
        """The analysed video has been opened, and its first frame will have this time."""
        if not self._live:
            self._refuse_rotated_file()
            self._file = self._read(self._open(), start)
        deadline = time.monotonic() + OPEN_TIMEOUT  # or an event at the very start would be recorded small
        while self._live and not self.trouble and time.monotonic() < deadline:
            if (self._current and self._buffer.latest is not None) or self._closing.wait(POLL):
                return

    def keep_up(self, seconds: float, arrivals: Arrivals) -> bool:
        """Line up with the analysed stream, which is at this time. Returns whether this stream is there too."""
        buffer, copier = self._buffer, self._copier
        if self._file:
            while next(self._file, None) and self._copier and self._copier.clock.latest < seconds + MAX_REORDER:
                pass
        elif copier and self._current:
            # The two clocks start anywhere, but both streams show what is happening now.
            buffer.offset = copier.arrivals.offset - arrivals.offset
        else:
            return False
        latest = buffer.latest
        return latest is not None and latest + buffer.offset > seconds - MAX_DELAY

    def picture(self, frame: Frame) -> LazyPicture:
        seconds = frame.time - self._buffer.offset
        return LazyPicture(frame.time, partial(self._decode, frame, seconds, self._buffer.group_at(seconds)))

    def _decode(self, small: Frame, seconds: float, kept: Group | None) -> Frame:
        """`kept` is for when the buffer has moved on. If this stream lacks the moment, `small` is returned."""
        deadline = time.monotonic() + PICTURE_TIMEOUT
        while self._live and not self._has_reached(seconds) and time.monotonic() < deadline:
            self._read_now.set()
            time.sleep(POLL)
        if not (group := self._buffer.group_at(seconds + 0.01) or kept):
            return small
        video = [packet for packet in group.packets[:] if not packet.track.is_sound]
        count, wanted = min(enumerate(video, 1), key=lambda each: abs(each[1].time - seconds))
        if abs(wanted.time - seconds) <= MAX_MISMATCH:
            with self._decoding:
                for frame in PacketDecoder(wanted.track).decode_all(video[:count]):
                    if abs(frame.time - wanted.time) < 0.001:
                        frame.time = small.time
                        return self._buffer.alter(frame) if self._buffer.alter else frame
        return small

    def _has_reached(self, seconds: float) -> bool:
        newest = self._buffer.group_at(math.inf)
        return newest is not None and newest.end >= seconds + MAX_REORDER * newest.packets[0].track.reorders

    def _open(self) -> Demuxer:
        settings = self._settings
        try:
            demuxer = open_source(self._address, sound=settings.sound, certificate=settings.source_certificate)
        except SourceError as error:
            raise SourceError(f"clip_source: {error}") from None
        if isinstance(demuxer, Demuxer) and (demuxer.live if self._live else has_presentation_times(demuxer.container)):
            return demuxer
        demuxer.close()
        raise SourceError(f"clip_source: {demuxer.name} is neither a live stream nor a file such as MP4; name one")

    def _refuse_rotated_file(self) -> None:
        """Its packets do not carry the rotation, so privacy zones would cover the wrong part of them."""
        with closing(DecodedVideo(self._open(), threads=1)) as video:
            next(iter(video))
        if video.turns:
            raise SourceError(f"clip_source: {video.name} is stored rotated; name it as source, without clip_source")

    def _read(self, demuxer: Demuxer, start: float) -> Iterator[Any]:
        with closing(demuxer):
            self._copier = Copier(demuxer, self._buffer, start)
            yield from self._copier.copy(demuxer.packets())

    def _note_failure(self, error: SourceError) -> None:
        trouble = f"{error}; until then, clips and snapshots come from source"
        if trouble != self.trouble:
            log.warning("%s", trouble)
        self.trouble = trouble

    def _read_stream(self) -> None:
        self._current = False
        demuxer, start = self._open(), 0.0
        if self._copier and math.isfinite(self._copier.arrivals.offset):  # times go on, and include the outage
            start = max(self._copier.clock.latest + 1 / demuxer.rate, time.monotonic() - self._copier.arrivals.offset)
        read_backlog(packets := self._read(demuxer, start))
        for _ in packets:
            self.trouble, self._current, copier = None, True, self._copier
            if self._closing.is_set():
                return
            # Waking once for several packets is cheaper than once for each.
            if copier and demuxer.lossless and copier.arrivals.delay < 0.5 / demuxer.rate:
                self._read_now.wait(READ_INTERVAL)
                self._read_now.clear()
        raise SourceError(f"clip_source: {demuxer.name} has stopped; check the camera and the network")
