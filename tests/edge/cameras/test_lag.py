"""A reader and a live stream on a simulated clock."""

from types import SimpleNamespace

import pytest

from stillwatch_edge.cameras.lag import LOAD_WINDOW, MAX_LAG, WINDOW, LagLimiter

RATE, GROUP = 15, 30


class Simulation:
    def __init__(self, cost, *, clock_speed=1.0, burst=1, faster=None, pauses=None):
        """Each packet takes `cost` seconds, or `faster` with threads. They are sent `burst` at a time.

        `pauses` gives the seconds for which the machine does other work, by the packet's number.
        """
        self.now, self.used, self.stream_time, self.taken, self.delays, self.threaded = 0.0, 0.0, 0.0, [], [], []
        self.limiter = LagLimiter(lambda: self.now, lambda: self.used)
        for packet in self.limiter.limit(self._packets(clock_speed, burst), lambda: self.stream_time):
            self.taken.append(packet.number)
            self.delays.append(self.now - packet.number / RATE)
            self.threaded.append(threaded := self.limiter.needs_threads)
            self.now += (faster if threaded and faster else cost) + (pauses or {}).get(packet.number, 0)
            self.used += cost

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


def test_threads_stay_on_while_they_are_needed():
    assert all(Simulation(1.3 / RATE, faster=0.7 / RATE).threaded[5 * RATE :])


@pytest.mark.parametrize("number", range(100, 100 + RATE, 3))
def test_one_pause_of_the_machine_starts_no_threads(number):
    assert not any(Simulation(0.1 / RATE, pauses={number: 1.5}).threaded)


def test_threads_stop_after_a_busy_spell():
    run = Simulation(0.1 / RATE, pauses=dict.fromkeys(range(100, 130), 0.12))
    assert 0 < sum(run.threaded) <= (LOAD_WINDOW + 3 * WINDOW) * RATE
    assert not run.threaded[-1]
