import json

import pytest

from stillwatch.settings.schema import Settings
from stillwatch_edge.features.home_assistant.device import describe_device
from tests.edge.features.home_assistant.porch import CONFIG, ZONES, start_camera
from tests.rigs.waiting import wait_until


def components(message):
    return message.json["components"] if message.payload else {}


def removals(subscriber):
    return {key for sent in subscriber.on(CONFIG) for key, entity in components(sent).items() if len(entity) == 1}


def test_the_device_follows_the_camera_through_changes_and_restarts(broker, subscriber, subscribe, launch, tmp_path):
    camera = start_camera(launch, tmp_path, broker, zones=ZONES)
    announced = components(subscriber.wait_for(CONFIG))
    assert {"motion", "zone_drive", "zone_front-door", "snapshot", "mask", "armed", "event"} <= set(announced)
    assert "zone_tree" not in announced
    assert subscribe(broker, CONFIG).wait_for(CONFIG).retained
    for entity in announced.values():
        if (topic := entity.get("state_topic") or entity.get("image_topic")) and "/change" not in topic:
            subscriber.wait_for(topic.removesuffix("/#"))
    for state in "motion", "zone/drive/motion", "tamper":
        subscriber.wait_for(f"stillwatch/porch/{state}/heartbeat", b"")

    assert subscriber.ask("porch", "set", settings={"zones": ZONES[:1]})["ok"]
    subscriber.wait_for(CONFIG, lambda message: "zone_front-door" not in components(message))
    assert removals(subscriber) == {"zone_front-door"}
    assert subscriber.ask("porch", "disarm")["ok"]
    assert camera.stop() == 0

    camera = start_camera(launch, tmp_path, broker)
    wait_until(lambda: "zone_drive" in removals(subscriber), "the zone that left the file to be removed")
    subscriber.clear()
    subscriber.publish("homeassistant/status", b"online")
    subscriber.wait_for(CONFIG)
    assert camera.stop() == 0

    start_camera(launch, tmp_path, broker, pictures=False)
    wait_until(lambda: removals(subscriber) == {"snapshot", "take_snapshot", "change_before", "change_after"})
    wait_until(lambda: "snapshot" not in components(subscriber.on(CONFIG)[-1]))


def test_switching_it_off_removes_the_device(broker, subscriber, launch, tmp_path):
    subscriber.publish(CONFIG, describe_device(Settings(name="porch")), retain=True)
    start_camera(launch, tmp_path, broker, home_assistant=False)
    subscriber.wait_for(CONFIG, b"")
    subscriber.wait_for("stillwatch/porch/status")
    assert len(subscriber.on(CONFIG)) == 2


@pytest.mark.parametrize("other", [{"name": "porch_zone"}, {"name": "porch", "prefix": "barn/cameras"}], ids=str)
def test_two_cameras_share_no_id(other):
    zones = [{"name": "motion", "points": ZONES[0]["points"]}]
    devices = describe_device(Settings(name="porch", zones=zones)), describe_device(Settings(**other))
    ids = [entity["unique_id"] for device in devices for entity in device["components"].values()]
    assert len(set(ids)) == len(ids)
    assert "/" not in json.dumps(ids)
