"""Silence means offline, whatever the broker retains."""

import time

import pytest

from stillwatch.protocol.topics import ON, Subtopic
from stillwatch.settings.broker import BrokerSettings
from stillwatch_host.recorder import CameraSilence, Feed, Recorder
from stillwatch_host.recorder.presence import Presence
from stillwatch_host.recorder.registry import CameraRegistry
from tests.host.cameras import Journal
from tests.rigs.waiting import wait_until


class Host:
    """A `Presence` on a clock that the test moves."""

    def __init__(self, store):
        self.now, self.alarms, self.published, feed = 0, [], [], Feed()
        feed.listen(lambda update: isinstance(update, CameraSilence) and self.alarms.append(update[:2]))
        self.registry = CameraRegistry(store.cameras, feed)
        self.presence = Presence(self.registry, feed, lambda *sent: self.published.append(sent) or True, self.now)

    def hear(self, name="porch", *, retained=False, **fields):
        self.presence.read_availability(name, online=True, retained=retained)
        self.presence.read_status(Journal(name).status().model_copy(update=fields), time.time(), retained=retained)

    def wait(self, seconds, *, connected=True):
        for _ in range(seconds):
            self.now += 1
            self.presence.check(self.now, connected=connected)

    @property
    def online(self):
        return [state.name for state in self.registry.all() if state.online]


@pytest.fixture
def host(store):
    return Host(store)


def test_an_outage_is_reported_once_and_so_is_its_end(host):
    host.hear()
    host.wait(15)
    assert (host.online, host.alarms) == (["porch"], [])
    host.wait(10)
    assert (host.online, host.alarms) == ([], [("porch", True)])
    host.wait(100)
    host.presence.read_status(Journal().status(), time.time(), retained=False)
    assert (host.online, host.alarms) == (["porch"], [("porch", True), ("porch", False)])
    assert host.published == [("porch", False), ("porch", True)]


@pytest.mark.parametrize("persistent", [True, False])
def test_a_broker_that_returns_does_not_revive_a_camera(host, persistent):
    host.hear()
    host.wait(60, connected=False)
    host.presence.reconnected()
    if persistent:
        host.hear(retained=True)
    assert (host.online, host.alarms) == ([], [("porch", True)])
    host.wait(15)
    assert host.published == [("porch", False)]


def test_a_camera_that_does_not_return_with_the_host_is_reported_but_only_once(store, host):
    host.hear()
    for alarms in [("porch", True)], []:
        host.registry.save()
        host = Host(store)
        host.wait(25)
        assert host.alarms == alarms


def test_a_host_that_was_suspended_blames_no_camera(host):
    host.hear()
    host.now += 3600
    host.wait(5)
    assert (host.online, host.alarms) == (["porch"], [])


def test_a_file_that_ended_and_a_rename_are_no_outage(host):
    host.hear("film", health="ended")
    host.hear("porch")
    host.hear("door", formerly="porch")
    host.wait(25)
    assert host.alarms == [("door", True)]


@pytest.mark.parametrize(("last_ran", "alarms"), [(700, []), (500, [("porch", True)])])
def test_a_recorder_that_was_away_tells_a_rename_from_a_clone(host, last_ran, alarms):
    host.presence.read_status(Journal().status(at=time.time() - last_ran), time.time(), retained=True)
    for _ in range(5):
        host.hear("door", formerly="porch", running=600)
        host.wait(5)
    assert host.alarms == alarms


def test_a_clone_does_not_hide_the_outage_of_its_original(host):
    host.hear("garden", formerly="porch")
    host.hear("porch")
    host.hear("garden", formerly="porch", running=60)
    host.wait(25)
    assert ("porch", True) in host.alarms


def test_a_camera_that_left_no_will_goes_offline_for_everyone(store, broker, subscriber, camera, cleanup):
    camera.publish(Subtopic.MOTION, ON, retain=True)
    camera.report()
    camera.mqtt.stop()
    recorder = Recorder(store, BrokerSettings.from_url(broker.url), clock=lambda: time.monotonic() * 50)
    cleanup.enter_context(recorder)

    subscriber.wait_for("stillwatch/porch/availability", b"offline")
    assert wait_until(lambda: recorder.camera("porch"))[:3] == ("porch", False, False)
