"""Clips from a source that gives raw frames."""

import numpy as np
import pytest

from stillwatch_edge.features.clips.encoder import SoftwareEncoder
from tests.edge.features.clips.fake_daemon import FakeDaemon
from tests.edge.features.clips.stamps import RATE, lumas, play, stamped


@pytest.mark.parametrize("own_encoder", [False, True], ids=["software", "the source's encoder"])
def test_a_clip_has_every_frame_from_before_the_event_to_its_end(tmp_path, own_encoder):
    daemon = FakeDaemon(tmp_path, quiet_time=2)
    encoder = SoftwareEncoder(stamped(0), 64, RATE) if own_encoder else None
    daemon.run(0, 20.4, encoder=encoder)
    daemon.run(20.4, 24.2, visitor=True, encoder=encoder)
    daemon.run(24.2, 35, encoder=encoder)
    [clip] = daemon.stop()
    assert (clip.event, clip.offset) == ("e1", -3.4)
    assert np.array(play(clip.mp4)) == pytest.approx(np.array([(n / RATE, 17 + n / RATE) for n in range(45)]))


def test_a_clips_header_describes_its_own_frames(tmp_path):
    """Browsers set up their decoder from the header, where FFmpeg would make do with what the frames repeat."""
    daemon = FakeDaemon(tmp_path)
    daemon.run(0, 2, visitor=True)
    [first] = SoftwareEncoder(stamped(0), 64, RATE).encode(stamped(0))
    sequence, picture = (unit.rstrip(b"\0") for unit in first.data.split(b"\0\0\1")[1:3])
    header = daemon.stop()[0].mp4.partition(b"avcC")[2][:100]
    assert sequence in header
    assert picture in header


@pytest.mark.parametrize("lead_in", [0, 3, 12])
def test_the_lead_in_is_whole_when_the_start_is_dated_back_as_far_as_it_can_be(tmp_path, lead_in):
    daemon = FakeDaemon(tmp_path, least_duration=4, lead_in=lead_in)
    daemon.run(0, 15)
    daemon.run(15, 30, visitor=True, confirmed=False)
    daemon.run(30, 31, visitor=True)
    [clip] = daemon.stop()
    assert -lead_in - 1 <= clip.offset <= -lead_in
    assert play(clip.mp4)[0][1] == pytest.approx(21 + clip.offset)


def test_each_part_of_a_long_event_has_a_clip_and_none_is_spooled_on_the_card(tmp_path, monkeypatch):
    monkeypatch.setattr("stillwatch.events.rules.PART_MS", 10_000)
    daemon = FakeDaemon(tmp_path / "no such folder")
    daemon.run(0, 5)
    daemon.run(5, 20, visitor=True)
    spans = [(clip.event, play(clip.mp4)[0][1], play(clip.mp4)[-1][1]) for clip in daemon.stop()]
    assert spans == [("e1", 2, 14.8), ("e2", 12, 19.8)]


def test_nothing_from_a_disarmed_time_or_before_it_is_in_a_clip(tmp_path):
    daemon = FakeDaemon(tmp_path)
    daemon.run(0, 9)
    daemon.arm(False)
    assert daemon.camera.source.on_packet is None
    daemon.run(9, 10)
    daemon.arm(True)
    daemon.run(10, 12, visitor=True)
    assert play(daemon.stop()[0].mp4)[0] == (0, 10)


def test_a_clip_does_not_reach_back_across_an_outage(tmp_path):
    daemon = FakeDaemon(tmp_path)
    daemon.run(0, 5)
    daemon.run(40, 42, visitor=True)
    assert play(daemon.stop()[0].mp4)[0] == (0, 40)


def test_odd_large_and_changing_sizes_give_one_even_size(tmp_path):
    daemon = FakeDaemon(tmp_path, width=320)
    daemon.run(0, 1, visitor=True, shape=(641, 363))
    daemon.run(1, 2, visitor=True, shape=(100, 50))
    assert [luma.shape for _, luma in lumas(daemon.stop()[0].mp4)] == [(180, 320)] * 10


def test_a_clip_too_large_for_the_journal_keeps_its_beginning(tmp_path):
    daemon = FakeDaemon(tmp_path, {"max_bytes": 3000})
    daemon.run(0, 30, visitor=True)
    shown = [stamp for _, stamp in play(daemon.stop()[0].mp4)]
    assert 0 == shown[0] < shown[-1] < 29
    assert "cut short" in daemon.feature.trouble
