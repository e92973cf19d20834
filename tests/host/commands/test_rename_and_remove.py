"""`rename` and `remove`, while a recorder runs."""

import pytest

from stillwatch.errors import SettingsError
from stillwatch.mqtt import MqttClient
from stillwatch.protocol.topics import OFFLINE, Subtopic
from stillwatch_host.addresses import Address
from stillwatch_host.broker.private import PrivateBroker
from stillwatch_host.broker.setup import SetupFile
from stillwatch_host.commands import camera_changes
from stillwatch_host.recorder import StoreChanged, retained
from tests.host.cameras import Camera
from tests.rigs.waiting import wait_until

DEVICE = "homeassistant/device/stillwatch_porch/config"


@pytest.fixture
def gone(store, recorder, camera, catch_up):
    """`porch` has recorded an event, left topics of every kind, and stopped."""
    camera.event()
    catch_up()
    for topic in (
        DEVICE,
        "stillwatch/porch/zone/door/motion",
        "stillwatch/porch/label/person",
        "stillwatch/yard/armed",
    ):
        camera.mqtt.publish(topic, b"ON", retain=True)
    camera.publish(Subtopic.AVAILABILITY, OFFLINE, retain=True)
    camera.mqtt.stop()
    wait_until(store.cameras.all)
    return camera


def retained_topics(subscribe, broker):
    subscriber = subscribe(broker)
    subscriber.publish("end", b"")
    subscriber.wait_for("end")
    return [message.topic for message in subscriber.received if message.retained]


def test_a_rename_moves_the_history_and_leaves_nothing_of_the_old_name(store, broker, recorder, gone, run, subscribe):
    updates = []
    recorder.feed.listen(updates.append)
    assert "with 1 event." in run("rename", "porch", "Door", "--broker", broker.url).stdout
    wait_until(lambda: any(isinstance(update, StoreChanged) for update in updates))
    assert (recorder.cameras(), retained_topics(subscribe, broker)) == ([], ["stillwatch/yard/armed"])

    gone.event()  # which no recorder heard
    with Camera(broker.url, "door") as door:
        door.held, door.last = gone.held, gone.last
        door.report()
        wait_until(lambda: door.confirmed)
    assert ([event.camera for event in store.events.each()], store.cameras.losses()) == (["door", "door"], [])


def test_a_removal_keeps_the_events_unless_told(store, broker, recorder, gone, run, subscribe):
    run("remove", "porch", "--broker", broker.url)
    wait_until(lambda: not recorder.cameras())
    assert (len(list(store.events.each())), retained_topics(subscribe, broker)) == (1, ["stillwatch/yard/armed"])
    assert "deleted 1 event." in run("remove", "porch", "--delete-events", "--broker", broker.url).stdout
    assert (list(store.events.each()), store.cameras.all()) == ([], [])


def test_a_running_or_unknown_camera_is_left_alone(store, broker, recorder, camera, catch_up, run, cleanup):
    camera.event()
    catch_up()
    watcher = MqttClient(camera.mqtt.broker)
    watcher.subscribe(camera.topics[Subtopic.COMMAND], lambda message: message.payload or camera.report())
    cleanup.enter_context(watcher).wait_until_connected()  # so that a status comes at once, not within five seconds
    with pytest.raises(SettingsError, match="first set `name: door`"):
        run("rename", "porch", "door", "--broker", broker.url)
    with pytest.raises(SettingsError, match=r"no camera 'porsh'.*there are: porch"):
        run("remove", "porsh", "--delete-events", "--broker", broker.url)
    assert [event.camera for event in store.events.each()] == ["porch"]


def test_the_private_login_moves_with_the_name_and_goes_with_the_camera(data, run, monkeypatch):
    monkeypatch.setattr(camera_changes, "RELOAD_SECONDS", 0)
    with PrivateBroker(data, Address("127.0.0.1", 0), "stillwatch"):
        run("pair", "porch")
        run("pair", "phone", "--subscriber")
        before = SetupFile(data).read().logins
        with pytest.raises(SettingsError, match="phone is the login of a subscriber"):
            run("rename", "porch", "phone")
        assert "broker.username" in run("rename", "porch", "door").stdout
        assert SetupFile(data).read().logins == {"door": before["porch"], "phone": before["phone"]}
    monkeypatch.setattr(retained, "TIMEOUT", 0.1)
    assert "not running" in run("remove", "door").stderr
    assert list(SetupFile(data).read().logins) == ["phone"]
