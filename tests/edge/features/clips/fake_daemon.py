"""Stands in for the context and the main loop, with the real rules, and drives `Clips` frame by frame."""

import hashlib
import threading
from dataclasses import dataclass
from types import SimpleNamespace

from stillwatch.events.rules import EventBuilder
from stillwatch.events.types import Sighting
from stillwatch.settings.schema import Settings
from stillwatch_edge.cameras import Capture, EncodedFrame, open_camera
from stillwatch_edge.features.clips import Clips
from tests.edge.features.clips.stamps import RATE, stamped


@dataclass
class ReceivedClip:
    event: str
    offset: float
    mp4: bytes = b""
    playable: int = 0
    whole: bool = False


class FakeDaemon:
    def __init__(self, state, options=None, **settings):
        self.settings = Settings(**{"state": state, "rate": RATE, "source": "simulated"} | settings)
        self.armed, self.capture, self.clips = True, None, []
        self.camera = open_camera(self.settings, privacy=self.settings.privacy)
        self.rules = EventBuilder(self.settings.rules)
        self.journal = SimpleNamespace(wait_for_disk=lambda lane: None)
        self.feature = Clips(self, **options or {})
        self.feature.start()
        self._captures = self.camera.source.captures()

    def stamp(self):
        return None

    def record(self, lane, kind, stamp, body, *, event, offset, position, playable, total=None, sha256=None):
        if not position:
            self.clips.append(ReceivedClip(event, offset))
        [clip] = (clip for clip in self.clips if clip.event == event)
        assert (position, clip.whole) == (len(clip.mp4), False)
        clip.mp4 += body
        clip.playable = len(clip.mp4) if playable else clip.playable
        clip.whole = (total, sha256) == (len(clip.mp4), hashlib.sha256(clip.mp4).hexdigest())

    def run(self, start, end, *, visitor=False, confirmed=True, encoder=None, shape=(64, 48)):
        """Raw frames from `start` to before `end`. With an encoder, the source encodes them itself."""
        for index in range(round(start * RATE), round(end * RATE)):
            frame = stamped(index / RATE, *shape)
            self._step(Capture(frame, lambda frame=frame: frame, encoded=bool(encoder)), visitor, confirmed)
            if encoder and self.camera.source.on_packet:
                [packet] = encoder.encode(frame)
                self.camera.source.on_packet(EncodedFrame(packet.time, packet.data, packet.keyframe))

    def watch(self, end, *, visitor=False):
        """The source's own frames, up to the one at `end`."""
        for capture in self._captures:
            self._step(capture, visitor, True)
            if capture.frame.time > end - 0.01:
                return

    def arm(self, armed):
        self.armed = armed
        self.feature.changed()

    def stop(self):
        self._report(self.rules.finish())
        self.feature.stop()
        self.camera.source.close()
        assert all(clip.whole for clip in self.clips)
        return self.clips

    def _step(self, capture, visitor, confirmed):
        self.capture, ms = capture, round(capture.frame.time * 1000)
        self._report(self.rules.step(ms, [Sighting(ms, 1, 0.2, 0, 0.8, 1, 0.1, confirmed)] if visitor else []))
        self.feature.frame(capture, None)
        for worker in self.feature._encoding, self.feature._writing:  # as they would in the time of a real frame
            done = threading.Event()
            worker.submit(done.set)
            done.wait()

    def _report(self, events):
        for event in events:
            self.feature.event(event, f"e{event.number}")
