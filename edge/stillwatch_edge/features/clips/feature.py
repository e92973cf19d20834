"""Records a clip of each event. One worker encodes and assembles it, and another muxes and journals it."""

import logging
from contextlib import closing
from functools import partial

import av

from stillwatch.events.result import Result
from stillwatch.events.rules import LOOKBACK_MS
from stillwatch.events.types import Event
from stillwatch.imaging.frame import Frame
from stillwatch_edge.cameras import Capture, Packet
from stillwatch_edge.cameras.throttle import Throttle
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.worker import Worker
from stillwatch_edge.features.clips.clip import SPOOL_MEMORY, Clip
from stillwatch_edge.features.clips.encoder import SoftwareEncoder
from stillwatch_edge.features.clips.records import record_clip
from stillwatch_edge.features.clips.ring_buffer import RingBuffer
from stillwatch_edge.features.feature import Feature

LEAD_IN, LEAD_OUT = 3.0, 2.0
MAX_CLIP = 256 << 20
MAX_WAITING_PIXELS, MAX_WAITING_PACKETS, MAX_WAITING_CLIPS = 8_000_000, 300, 6

log = logging.getLogger(__name__)


class Clips(Feature):
    def __init__(self, context: Context, *, max_bytes: int = MAX_CLIP, spool_memory: int = SPOOL_MEMORY) -> None:
        self._context, self._max_bytes, self._spool_memory = context, max_bytes, spool_memory
        self._throttle = Throttle(context.settings.rate)
        self._assembler, self._saver = Worker("clip assembler"), Worker("clip saver")
        self._needs_keyframe = False
        # Only the assembler's thread uses these.
        self._encoder: SoftwareEncoder | None = None
        self._buffer = RingBuffer()
        self._clip: Clip | None = None

    def start(self) -> None:
        self.changed()

    def changed(self) -> None:
        """A disarmed camera encodes nothing, and so nothing from that time shows in a later clip."""
        self._context.camera.source.on_packet = self._take_packet if self._context.armed else None
        if not self._context.armed:
            self._assembler.submit(self._reset)

    def frame(self, capture: Capture, result: Result) -> None:
        if self._context.armed and not capture.encoded and self._throttle.admits(capture.frame.time):
            picture = capture.picture()
            if self._assembler.backlog * picture.luma.size < MAX_WAITING_PIXELS:
                self._assembler.submit(partial(self._encode, picture))

    def event(self, event: Event, event_id: str) -> None:
        if event.phase == "start":
            self._assembler.submit(partial(self._begin, event))
        elif event.phase == "end":
            self._assembler.submit(partial(self._end, event, event_id))

    def stop(self) -> None:
        self._context.camera.source.on_packet = None
        self._assembler.finish()
        self._saver.finish()

    def _take_packet(self, packet: Packet) -> None:
        """Once a packet is left out, those up to the next keyframe cannot be decoded."""
        overloaded = self._assembler.backlog >= MAX_WAITING_PACKETS
        self._needs_keyframe = overloaded or (self._needs_keyframe and not packet.keyframe)
        if not self._needs_keyframe:
            self._assembler.submit(partial(self._add, packet))

    def _reset(self) -> None:
        self._encoder, self._buffer = None, RingBuffer()

    def _encode(self, picture: Frame) -> None:
        settings = self._context.settings
        self._encoder = self._encoder or SoftwareEncoder(picture, settings.width, settings.rate)
        for packet in self._encoder.encode(picture):
            self._add(packet)

    def _add(self, packet: Packet) -> None:
        # When an event is reported, its start is dated back to when the object appeared.
        dated_back = self._context.settings.least_duration + LOOKBACK_MS / 1000
        self._buffer.add(packet, keep=LEAD_IN + dated_back + 1)
        self._extend_clip(packet)

    def _begin(self, event: Event) -> None:
        settings = self._context.settings
        self._clip = Clip(settings.state_folder, min(self._max_bytes, settings.journal.clips // 2), self._spool_memory)
        for packet in self._buffer.since(event.started - LEAD_IN):
            self._extend_clip(packet)

    def _extend_clip(self, packet: Packet) -> None:
        if clip := self._clip:
            try:
                clip.add(packet)
            except OSError as error:
                self._clip = None
                self._report_loss(f"{error.strerror}; check the disk of {self._context.settings.state_folder}")
                clip.close()

    def _end(self, event: Event, event_id: str) -> None:
        clip, self._clip = self._clip, None
        if clip and self._saver.backlog < MAX_WAITING_CLIPS:
            self._saver.submit(partial(self._save, clip, event, event_id))
        elif clip:
            self._report_loss("the disk cannot keep up; use a faster card, or lower width or rate")
            clip.close()

    def _save(self, clip: Clip, event: Event, event_id: str) -> None:
        try:
            with closing(clip):
                if clip.start is not None:
                    with clip.to_mp4(until=event.started + event.duration + LEAD_OUT) as mp4:
                        record_clip(self._context, event_id, round(clip.start - event.started, 3), mp4)
        except (OSError, av.FFmpegError) as error:
            self._report_loss(f"{error.strerror}; check the disk of {self._context.settings.state_folder}")
        else:
            self.trouble = "the last clip was cut short; raise journal.clips" if clip.truncated else None

    def _report_loss(self, cause: str) -> None:
        self.trouble = f"a clip was lost: {cause}"
        log.warning("%s", self.trouble)
