"""Events get their true times, whichever of the two clocks is wrong, and whenever it is set."""

import time

import pytest

from stillwatch_host.store import EventFilter
from tests.host.cameras import Ingester, Journal

DAY = 86_400
TRUE_TIME = time.time
UNSET = 5000 - time.time()
WRONG_CAMERA = pytest.mark.parametrize("error", [UNSET, -3600, 45, 400 * DAY], ids=["1970", "slow", "fast", "ahead"])
WRONG_HOST = pytest.mark.parametrize("error", [UNSET, -35 * DAY, 366 * DAY], ids=["1970", "behind", "ahead"])


class Host:
    """A recorder whose wall clock can be set. Arguments and results are true times, in seconds from the present."""

    def __init__(self, store, monkeypatch):
        self.store, self.now, self.error = store, TRUE_TIME(), 0
        monkeypatch.setattr(time, "time", lambda: TRUE_TIME() + self.error)
        self.restart()

    def restart(self, error=0):
        self.error = error
        self.ingester = Ingester(self.store)

    def set_clock(self, error):
        self.error = error
        self.ingester.archive.correct_times()

    def hear(self, journal, *sent, delay=0):
        for moment in sent:
            status = journal.status(self.now + moment)
            self.ingester.archive.clocks.observe_status(journal.name, status, self.now + moment + delay + self.error)
        self.ingester.archive.correct_times()

    def record(self, journal, moment):
        id = self.ingester.add(journal, self.now + moment, zones=["gate"])
        self.ingester.archive.correct_times()
        return id

    def times(self):
        by_zone = {event.id: event.started for event in self.store.events.each(EventFilter(zone="gate"))}
        assert list(by_zone.items()) == [(event.id, event.started) for event in self.store.events.each()]
        return pytest.approx([started - self.now for started in by_zone.values()], abs=0.1)


@pytest.fixture
def host(store, monkeypatch):
    return Host(store, monkeypatch)


def camera(error=0):
    journal = Journal(clock_error=error)
    journal.booted = TRUE_TIME() - 10_000
    return journal


@WRONG_CAMERA
@pytest.mark.parametrize("status_first", [True, False])
def test_a_wrong_camera_is_overruled(host, error, status_first):
    porch = camera(error)
    if status_first:
        host.hear(porch, -5)
    host.record(porch, -500)
    host.hear(porch, 0)
    assert host.times() == [-500]


def test_a_clock_that_is_nearly_right_is_believed(host):
    porch = camera(1)
    host.hear(porch, -5, 0)
    host.record(porch, -9)
    assert host.times() == [-8]


@pytest.mark.parametrize("error", [0, UNSET], ids=["right", "unset"])
def test_statuses_that_were_held_up_do_no_lasting_harm(host, error):
    porch = camera(error)
    for sent in (-40, -39.9, -35):
        host.hear(porch, sent, delay=-20 - sent)
    host.record(porch, -50)
    host.hear(porch, -20)
    assert host.times() == [-50]
    host.hear(porch, -15)
    host.hear(porch, -10, delay=10)
    host.record(porch, -12)
    assert host.times() == [-50, -12]


@WRONG_HOST
@pytest.mark.parametrize("camera_error", [0, UNSET, -3600], ids=["right", "unset", "slow"])
def test_our_clock_may_be_set_at_any_time_while_we_run(host, error, camera_error):
    porch = camera(camera_error)
    host.restart(error)
    host.hear(porch, -5000, -4995)
    host.record(porch, -4000)
    host.hear(porch, -25, -20)
    host.set_clock(0)
    host.hear(porch, -15, -10)
    host.record(porch, -5)
    assert host.times() == [-4000, -5]


@WRONG_HOST
@pytest.mark.parametrize("camera_reboots", [False, True])
def test_right_stamps_come_back_after_a_whole_run_with_our_clock_wrong(host, error, camera_reboots):
    porch = camera()
    host.hear(porch, -6000, -5995)
    host.record(porch, -5900)
    host.restart(error)
    host.hear(porch, -5000, -4995)
    host.record(porch, -4000)
    host.restart(0)
    if camera_reboots:
        porch.boot, porch.booted = "later", host.now - 100
    host.hear(porch, -15, -10)
    assert host.times() == [-5900, -4000]


@pytest.mark.parametrize("right_at_first", [False, True])
def test_the_stamps_of_a_camera_that_was_days_ahead_are_not_believed_once_those_days_have_come(host, right_at_first):
    porch = camera()
    if right_at_first:
        host.hear(porch, -700)
    porch.clock_error = 2 * DAY
    host.hear(porch, -600, -595)
    host.record(porch, -500)
    porch.clock_error = 0
    host.hear(porch, -15, -10)

    host.restart(3 * DAY)  # three days really pass
    porch.boot, porch.clock_error = "later", 3 * DAY
    host.hear(porch, -5, 0)
    assert host.times() == [-500]


@WRONG_HOST
@pytest.mark.parametrize("camera_error", [0, UNSET], ids=["right", "unset"])
def test_starting_with_a_wrong_clock_moves_no_earlier_event(host, error, camera_error):
    porch = camera(camera_error)
    host.hear(porch, -600, -595)
    host.record(porch, -500)
    host.restart(error)
    host.hear(porch, -15, -10, -5)
    assert host.times() == [-500]


@WRONG_HOST
def test_our_clock_going_wrong_moves_no_event_that_the_camera_vouched_for(host, error):
    porch = camera()
    host.hear(porch, -600)
    host.record(porch, -500)
    host.set_clock(error)
    host.hear(porch, -15, -10, -5)
    assert host.times() == [-500]


@pytest.mark.parametrize("errors", [[-35 * DAY, 0], [0, 366 * DAY, 0]], ids=["set late", "set wrong, then right"])
def test_a_camera_on_the_same_machine_shares_its_faults(host, errors):
    porch = camera(errors[0])
    host.restart(errors[0])
    host.hear(porch, -600, -595)
    host.record(porch, -500)
    for step, error in enumerate(errors[1:]):
        porch.clock_error = error
        host.set_clock(error)
        host.hear(porch, -50 + 10 * step, -45 + 10 * step)
    assert host.times() == [-500]


@pytest.mark.parametrize("error", [0, UNSET], ids=["right", "unset"])
def test_a_camera_that_sleeps_moves_no_past_event(host, error):
    porch = camera(error)
    host.record(porch, -900)
    host.hear(porch, -800, -795)
    porch.booted += 600  # its monotonic clock stood still for so long
    host.hear(porch, -15, -10)
    host.record(porch, -5)
    assert host.times() == [-900, -5]


@pytest.mark.parametrize("offset", [-3e9, 3e9])
def test_an_absurd_uptime_puts_no_event_in_the_future_or_before_1970(host, store, offset):
    porch = camera()
    host.hear(porch, 0)
    porch.booted -= offset
    assert 0 <= store.events.get(host.record(porch, 0)).started < time.time() + 5


def test_what_was_learnt_of_a_boot_outlasts_the_recorder(host):
    porch = camera(-7200)
    host.hear(porch, -600)
    host.restart()
    host.record(porch, -500)
    assert host.times() == [-500]


def test_a_boot_that_we_never_heard_is_dated_by_its_clock_once_set(host):
    porch = camera(UNSET)
    host.record(porch, -900)
    porch.clock_error = 0
    host.record(porch, -300)
    assert host.times() == [-900, -300]


def test_with_no_usable_clock_events_keep_their_spacing_and_escape_1970(host, store):
    porch = camera(UNSET)
    first, second = [store.events.get(id).started for id in [host.record(porch, -900), host.record(porch, -600)]]
    assert second - first == pytest.approx(300, abs=0.1)
    assert host.now <= second <= time.time()


def test_a_clock_that_is_wrong_only_between_two_saves_misdates_nothing(store, ingester, monkeypatch):
    camera, clocks, now = Journal(), ingester.archive.clocks, time.time()
    for at in now - 20, now - 15:
        clocks.observe_status("porch", camera.status(at), at)
    clocks.save()
    id, records = camera.event(now - 10)
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now - 35 * 86_400)
        ingester.write(records)
    clocks.observe_status("porch", camera.status(now), now)
    clocks.save()
    assert store.events.get(id).started == pytest.approx(now - 10, abs=0.01)
