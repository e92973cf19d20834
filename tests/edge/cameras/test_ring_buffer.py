import pytest

from stillwatch.video.packets import Packet, Track
from stillwatch_edge.cameras.ring_buffer import MAX_BYTES, RingBuffer
from stillwatch_edge.features.clips.encoder import SoftwareEncoder
from tests.edge.features.clips.stamps import RATE, stamped


def track(width=64) -> Track:
    return next(SoftwareEncoder(stamped(0), width, RATE).encode(stamped(0))).track


def times_in(buffer):
    packets = []
    buffer.follow(0, packets.append)
    return [packet.time for packet in packets]


@pytest.mark.parametrize(("size", "kept"), [(10, 11), (MAX_BYTES // 20, 4)], ids=["by time", "by size"])
def test_it_is_bounded_and_starts_at_a_keyframe(size, kept):
    buffer, data, video = RingBuffer(10, alter=None), bytes(size), track()
    for index in range(500):
        buffer.add(Packet(index / RATE, data, index % RATE == 0, video))
    assert times_in(buffer) == [index / RATE for index in range(500 - kept * RATE, 500)]


def test_it_keeps_its_packets_across_a_reconnection_unless_the_size_has_changed():
    buffer = RingBuffer(10, alter=None)
    for seconds, width in enumerate([32, 64, 64]):
        buffer.add(Packet(seconds, b"", True, track(width)))
    assert times_in(buffer) == [1, 2]
