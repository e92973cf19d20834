"""A reader and a live stream on a simulated clock."""

from types import SimpleNamespace

import pytest

from stillwatch_edge.cameras.lag import MAX_LAG, WINDOW, LagLimiter

RATE, GROUP = 15, 30


class Simulation:
    def __init__(self, cost, *, clock_speed=1.0, burst=1, faster=None):
        """Each packet takes `cost` seconds, or `faster` once the limiter has asked. They are sent `burst` at a time."""
        self.now, self.cost, self.stream_time, self.taken, self.delays = 0.0, cost, 0.0, [], []
        self.limiter = LagLimiter(lambda: setattr(self, "cost", faster or cost), lambda: self.now)
        for packet in self.limiter.limit(self._packets(clock_speed, burst), lambda: self.stream_time):
            self.taken.append(packet.number)
            self.delays.append(self.now - packet.number / RATE)
            self.now += self.cost

    def _packets(self, clock_speed, burst):
        for number in range(300 * RATE):
            self.now = max(self.now, -(-number // burst) * burst / RATE) + 1e-4
            self.stream_time = clock_speed * number / RATE
            yield SimpleNamespace(number=number, is_keyframe=number % GROUP == 0)


@pytest.mark.parametrize("load", [1.05, 1.5, 5])
def test_a_slow_reader_stays_current_and_resumes_at_keyframes(load):
    run = Simulation(load / RATE)
    assert max(run.delays) < MAX_LAG + 2 * WINDOW
    assert run.limiter.dropped == 300 * RATE - len(run.taken) > 0
    assert all(
        number % GROUP == 0 for before, number in zip(run.taken, run.taken[1:], strict=False) if number != before + 1
    )


@pytest.mark.parametrize(
    ("load", "options"),
    [(0.95, {}), (0.5, {"clock_speed": 0.5}), (0.5, {"burst": 6 * RATE}), (1.3, {"faster": 0.7 / RATE})],
    ids=["just in time", "a camera with a slow clock", "segments of 6 s", "more threads are enough"],
)
def test_a_reader_that_can_keep_up_loses_nothing(load, options):
    assert Simulation(load / RATE, **options).limiter.dropped == 0
