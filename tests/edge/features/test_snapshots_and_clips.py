"""Snapshots and clips, driven frame by frame as the daemon would, with frames that show their own time."""

import itertools
from io import BytesIO
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image

from stillwatch.events.rules import EventBuilder
from stillwatch.events.types import Sighting
from stillwatch.imaging.frame import Frame
from stillwatch.settings.schema import Settings
from stillwatch_edge.cameras import Capture, Packet
from stillwatch_edge.features.clips import Clips, ring_buffer
from stillwatch_edge.features.clips.encoder import SoftwareEncoder
from tests.rigs.waiting import wait_until

RATE = 5


def stamped(seconds, width=64, height=48):
    """Whole seconds in the left half's grey, and fifths in the right's."""
    whole, fifths = divmod(round(seconds * RATE), RATE)
    luma = np.full((height, width), 20 + 4 * (whole % 50), np.uint8)
    luma[:, width // 2 :] = 20 + 40 * fifths
    return Frame(seconds, luma)


def stamp_of(luma):
    row = luma[len(luma) // 2].astype(float)
    return round((row[len(row) // 4] - 20) / 4) + round((row[-len(row) // 4] - 20) / 40) / RATE


def play(mp4):
    """For each frame, its time in the clip and the time that it shows."""
    with av.open(BytesIO(mp4)) as container:
        return [(frame.time, stamp_of(frame.to_ndarray()[: frame.height])) for frame in container.decode(video=0)]


class FakeDaemon:
    """Stands in for the context and the main loop, with the real rules."""

    def __init__(self, kind, state, options=None, **settings):
        self.settings = Settings(state=state, rate=RATE, **settings)
        self.armed = True
        self.camera = SimpleNamespace(source=SimpleNamespace(on_packet=None))
        self.snapshots, self.clips = [], []
        self.rules = EventBuilder(self.settings.rules)
        self.journal = SimpleNamespace(wait_for_disk=lambda lane: None)
        self.feature = kind(self, **options or {})
        self.feature.start()

    def stamp(self):
        return None

    def publish(self, leaf, payload):
        pass

    def record(self, lane, kind, stamp, body, *, event, offset, **fields):
        if lane == "snapshots":
            video_range = 16 + np.asarray(Image.open(BytesIO(body))) * (219 / 255)
            self.snapshots.append((event, fields["role"], offset, stamp_of(video_range)))
        else:
            earlier = self.clips.pop()[2] if fields["position"] else b""
            self.clips.append((event, offset, earlier + body))

    def run(self, start, end, size=None, *, confirmed=True, encoder=None, shape=(64, 48), sides=(0.2, 0.8)):
        """Frames from `start` to before `end`, with an object of `size(seconds)` if that is given."""
        for index in range(round(start * RATE), round(end * RATE)):
            frame, ms = stamped(index / RATE, *shape), index * 1000 // RATE
            seen = [Sighting(ms, 1, sides[0], 0, sides[1], 1, size(frame.time), confirmed)] if size else []
            self.report(self.rules.step(ms, seen))
            capture = Capture(frame, lambda frame=frame: frame, encoded=bool(encoder))
            result = SimpleNamespace(time=frame.time, boxes=self.rules.boxes, best=self.rules.peaks_at(ms))
            self.feature.frame(capture, result)
            if encoder and self.camera.source.on_packet:
                self.camera.source.on_packet(*encoder.encode(frame))

    def report(self, events):
        for event in events:
            self.feature.event(event, f"e{event.number}")

    def arm(self, armed):
        self.armed = armed
        self.feature.changed()

    def stop(self):
        self.report(self.rules.finish())
        self.feature.stop()


def steady(_):
    return 0.1


@pytest.mark.parametrize("own_encoder", [False, True], ids=["software", "the source's encoder"])
def test_a_clip_has_every_frame_from_before_the_event_to_after_it(tmp_path, own_encoder):
    daemon = FakeDaemon(Clips, tmp_path)
    encoder = SoftwareEncoder(stamped(0), 64, RATE) if own_encoder else None
    daemon.run(0, 20.4, encoder=encoder)
    daemon.run(20.4, 24.2, steady, encoder=encoder)
    daemon.run(24.2, 35, encoder=encoder)
    daemon.stop()
    [(event_id, offset, mp4)] = daemon.clips
    assert (event_id, offset) == ("e1", -3.4)
    assert np.array(play(mp4)) == pytest.approx(np.array([(index / RATE, 17 + index / RATE) for index in range(46)]))
    assert mp4.index(b"moov") < mp4.index(b"mdat")


def test_a_clips_header_describes_its_own_frames(tmp_path):
    """Browsers set up their decoder from the header, where FFmpeg would make do with what the frames repeat."""
    daemon = FakeDaemon(Clips, tmp_path)
    daemon.run(0, 2, steady)
    daemon.stop()
    [first] = SoftwareEncoder(stamped(0), 64, RATE).encode(stamped(0))
    sequence, picture = (unit.rstrip(b"\0") for unit in first.data.split(b"\0\0\1")[1:3])
    header = daemon.clips[0][2].partition(b"avcC")[2][:100]
    assert sequence in header
    assert picture in header


def test_the_lead_in_is_whole_when_the_start_is_dated_back_as_far_as_it_can_be(tmp_path):
    daemon = FakeDaemon(Clips, tmp_path, least_duration=4)
    daemon.run(0, 15)
    daemon.run(15, 30, steady, confirmed=False)
    daemon.run(30, 31, steady)
    daemon.stop()
    [(_, offset, mp4)] = daemon.clips
    assert -4 <= offset <= -3
    assert play(mp4)[0][1] == pytest.approx(21 + offset)


def test_each_part_of_a_long_event_has_a_clip_and_a_long_clip_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr("stillwatch.events.rules.PART_MS", 10_000)
    daemon = FakeDaemon(Clips, tmp_path, {"spool_memory": 100})
    daemon.run(0, 5)
    daemon.run(5, 20, steady)
    daemon.stop()
    spans = [(event_id, play(mp4)[0][1], play(mp4)[-1][1]) for event_id, _, mp4 in daemon.clips]
    assert spans == [("e1", 2, 14.8), ("e2", 12, 19.8)]
    assert not list(tmp_path.iterdir())


def test_nothing_from_a_disarmed_time_or_before_it_is_in_a_clip(tmp_path):
    daemon = FakeDaemon(Clips, tmp_path)
    daemon.run(0, 9)
    daemon.arm(False)
    assert daemon.camera.source.on_packet is None
    daemon.run(9, 10)
    daemon.arm(True)
    daemon.run(10, 12, steady)
    daemon.stop()
    assert play(daemon.clips[0][2])[0] == (0, 10)


def test_a_clip_does_not_reach_back_across_an_outage(tmp_path):
    daemon = FakeDaemon(Clips, tmp_path)
    daemon.run(0, 5)
    daemon.run(40, 42, steady)
    daemon.stop()
    assert play(daemon.clips[0][2])[0] == (0, 40)


def test_odd_large_and_changing_sizes_give_one_even_size(tmp_path):
    daemon = FakeDaemon(Clips, tmp_path, width=320)
    daemon.run(0, 1, steady, shape=(641, 363))
    daemon.run(1, 2, steady, shape=(100, 50))
    daemon.stop()
    with av.open(BytesIO(daemon.clips[0][2])) as container:
        assert [(frame.width, frame.height) for frame in container.decode(video=0)] == [(320, 180)] * 10


def test_a_clip_too_large_for_the_journal_keeps_its_beginning(tmp_path):
    daemon = FakeDaemon(Clips, tmp_path, {"max_bytes": 3000})
    daemon.run(0, 30, steady)
    daemon.stop()
    shown = [stamp for _, stamp in play(daemon.clips[0][2])]
    assert 0 == shown[0] < shown[-1] < 29
    assert "cut short" in daemon.feature.trouble


def test_a_disk_that_fails_loses_one_clip_and_says_so(tmp_path):
    daemon = FakeDaemon(Clips, tmp_path / "state", {"spool_memory": 100})
    daemon.run(0, 2, steady)
    daemon.run(2, 10)
    assert "a clip was lost: No such file" in wait_until(lambda: daemon.feature.trouble)
    (tmp_path / "state").mkdir()
    daemon.run(10, 12, steady)
    daemon.stop()
    assert ([event_id for event_id, *_ in daemon.clips], daemon.feature.trouble) == (["e2"], None)


@pytest.mark.parametrize(("size", "kept"), [(10, 11), (ring_buffer.MAX_BYTES // 20, 4)], ids=["by time", "by size"])
def test_the_ring_buffer_is_bounded(size, kept):
    recent, data = ring_buffer.RingBuffer(), bytes(size)
    for index in range(500):
        recent.add(Packet(index / RATE, data, keyframe=index % RATE == 0), keep=10)
    packets = list(recent.since(0))
    assert (len(packets), packets[0].keyframe) == (kept * RATE, True)
    assert all(earlier.time < later.time for earlier, later in itertools.pairwise(packets))
