"""Records a clip of each event: from the camera's own packets if it sends any, and otherwise from an encoder."""

import logging
import math
from collections.abc import Callable
from functools import partial

from stillwatch.events.result import Result
from stillwatch.events.rules import LOOKBACK_MS
from stillwatch.events.types import Event
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.throttle import Throttle
from stillwatch.system.units import MIB
from stillwatch.video.packets import COPIED_CODECS, Packet, Track
from stillwatch_edge.cameras import Capture, EncodedFrame
from stillwatch_edge.cameras.ring_buffer import RingBuffer
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.clips.clip import TOO_SLOW, Clip
from stillwatch_edge.features.clips.encoder import SoftwareEncoder, Transcoder
from stillwatch_edge.features.clips.pieces import PieceWriter
from stillwatch_edge.features.feature import Feature

MAX_CLIP = 900 * MIB  # the protocol's limit, less room for the last fragments
WRITE_INTERVAL = 0.5  # seconds
MAX_WAITING_PIXELS, MAX_WAITING_CLIPS = 8_000_000, 6

log = logging.getLogger(__name__)


class Clips(Feature):
    def __init__(self, context: Context, *, max_bytes: int = MAX_CLIP) -> None:
        self._context, self._source = context, context.camera.source
        self._max_bytes = min(max_bytes, context.settings.journal.clips // 2)
        self._encoding, self._writing = Worker("clip encoder"), Worker("clip writer")
        self._throttle = Throttle(context.settings.rate)
        self._encoded = RingBuffer(alter=None)
        """What this machine has encoded, from frames that were already turned and blacked out."""
        self._open: tuple[Clip, RingBuffer] | None = None
        self._armed_at: float | None = -math.inf  # a frame's time; None while disarmed
        self._write_due = -math.inf
        self._encoder: SoftwareEncoder | None = None  # only the encoding worker changes it
        self._source_track: Track | None = None

    def start(self) -> None:
        self.changed()

    def changed(self) -> None:
        """A disarmed camera encodes nothing, and nothing from that time shows in a later clip."""
        context = self._context
        self._source.on_packet = self._take_encoded if context.armed else None
        if not context.armed:
            self._armed_at = None
            self._encoding.submit(self._drop_encoder)
        # When an event is reported, its start is dated back to when the object appeared.
        dated_back = context.settings.least_duration + LOOKBACK_MS / 1000
        for buffer in filter(None, (self._encoded, self._source.packets)):
            buffer.seconds = context.settings.lead_in + dated_back + 1

    def frame(self, capture: Capture, result: Result) -> None:
        seconds = capture.frame.time
        if not self._context.armed:
            return
        if self._armed_at is None:
            self._armed_at = seconds
        copying = capture.copied and (not self._open or self._open[1] is not self._encoded)
        if copying and self._encoder and not self._encoding.backlog:  # the larger stream is back
            self._encoding.submit(self._drop_encoder)
        if not (copying or capture.encoded) and self._throttle.admits(seconds):
            picture = capture.picture()
            if self._encoding.backlog * picture.luma.size < MAX_WAITING_PIXELS:
                self._encoding.submit(partial(self._encode, picture))
        if self._open and seconds >= self._write_due and not self._writing.backlog:
            self._write_due = seconds + WRITE_INTERVAL
            self._writing.submit(partial(self._write, self._open[0]))

    def event(self, event: Event, event_id: str) -> None:
        if event.phase == "start":
            self._begin(event, event_id)
        elif event.phase == "end" and self._open:
            (clip, buffer), self._open = self._open, None
            self._after_encoding(buffer, partial(self._end, clip, buffer))

    def stop(self) -> None:
        self._source.on_packet = None
        self._encoding.finish()
        self._writing.finish()

    def _begin(self, event: Event, event_id: str) -> None:
        context, settings = self._context, self._context.settings
        if self._writing.backlog > MAX_WAITING_CLIPS:
            return self._report(f"a clip was lost: {TOO_SLOW}")
        assert context.capture
        buffer = (context.capture.copied and self._source.packets) or self._encoded
        offset, armed_at = buffer.offset, context.capture.frame.time if self._armed_at is None else self._armed_at
        start = max(event.started - settings.lead_in, armed_at) - offset
        transcoder = None if _may_copy(buffer) else Transcoder(buffer.alter, settings, start)
        clip = Clip(
            lambda first: PieceWriter(context, event_id, first + offset - event.started),
            transcoder,
            not_before=-math.inf if transcoder else armed_at - offset,
            rate=settings.rate,
            max_bytes=self._max_bytes,
        )
        self._open = clip, buffer
        return self._after_encoding(buffer, partial(buffer.follow, start, clip.add))

    def _after_encoding(self, buffer: RingBuffer, job: Callable[[], None]) -> None:
        """Run a job when the buffer has every frame so far."""
        if buffer is self._encoded:
            self._encoding.submit(job)
        else:
            job()

    def _end(self, clip: Clip, buffer: RingBuffer) -> None:
        buffer.unfollow()
        self._writing.submit(partial(self._write, clip, last=True))

    def _write(self, clip: Clip, *, last: bool = False) -> None:
        clip.write(last=last)
        if clip.fault:
            self._report(f"the last clip is not whole: {clip.fault}")
        elif last:
            self.trouble = None

    def _report(self, trouble: str) -> None:
        if trouble != self.trouble:
            log.warning("%s", trouble)
        self.trouble = trouble

    def _take_encoded(self, frame: EncodedFrame) -> None:
        """On the thread of the source's encoder."""
        if frame.keyframe and not self._source_track:
            self._source_track = Track.of_h264(frame.data)
        if self._source_track:
            self._encoded.add(Packet(*frame, self._source_track))

    def _encode(self, picture: Frame) -> None:
        settings = self._context.settings
        self._encoder = self._encoder or SoftwareEncoder(picture, settings.width, settings.rate)
        for packet in self._encoder.encode(picture):
            self._encoded.add(packet)

    def _drop_encoder(self) -> None:
        self._encoder = None


def _may_copy(buffer: RingBuffer) -> bool:
    newest = buffer.group_at(math.inf)
    return not buffer.alter and (newest is None or newest.packets[0].track.codec in COPIED_CODECS)
