import pytest

from stillwatch.video.clock import FrameClock, PacketClock


@pytest.mark.parametrize(
    ("timestamps", "times"),
    [
        ([5.0, 5.3, 5.1, 5.2], [0, 0.3, 0.1, 0.2]),
        ([None, 0.3, 0.1, 0.2], [0, 0.3, 0.1, 0.2]),
        ([None, 7.1, 7.2], [0, 0.1, 0.2]),
        ([50, 50.1, 0, 0.1], [0, 0.1, 0.2, 0.3]),
        ([0, 0.1, 3600, 3600.1], [0, 0.1, 0.2, 0.3]),
        ([0, 0.1, 4, None], [0, 0.1, 4, 4.1]),
    ],
    ids=["B-frames", "the first is missing", "and was not 0", "a restart", "a leap", "a pause"],
)
def test_packet_times_go_on_from_the_start(timestamps, times):
    clock = PacketClock(10, start=100, max_gap=10)
    assert [clock.time_of(each, in_order=False) - 100 for each in timestamps] == pytest.approx(times)


def test_exact_frame_times_return_to_their_timestamps_after_a_step_back():
    clock = FrameClock(10)
    clock.exact = True
    times = [clock.time_of(each) for each in (5, 5.3, 5.1, 5.2, 5.4, 5.5)]
    assert times == pytest.approx([0, 0.3, 0.301, 0.302, 0.4, 0.5])
