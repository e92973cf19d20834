from types import SimpleNamespace

import pytest

from stillwatch.video.packets import Packet
from stillwatch_edge.cameras.ring_buffer import MAX_BYTES, RingBuffer

RATE = 5


@pytest.mark.parametrize(("size", "kept"), [(10, 11), (MAX_BYTES // 20, 4)], ids=["by time", "by size"])
def test_it_is_bounded_and_starts_at_a_keyframe(size, kept):
    recent, data, packets = RingBuffer(10, alter=None), bytes(size), []
    for index in range(500):
        recent.add(Packet(index / RATE, data, index % RATE == 0, SimpleNamespace(is_sound=False)))
    recent.follow(0, packets.append)
    assert [packet.time for packet in packets] == [index / RATE for index in range(500 - kept * RATE, 500)]
