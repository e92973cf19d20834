"""What a subscriber sees of a healthy camera."""

import time
from datetime import datetime
from io import BytesIO
from itertools import pairwise

import numpy as np
from PIL import Image

from stillwatch.events.rules import find_events
from stillwatch.events.types import Sighting
from stillwatch.protocol.records import SnapshotHeader
from tests.edge.running_daemon import phase, records
from tests.rigs.waiting import wait_until

LEFT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
SKY = [[0, 0], [1, 0], [1, 0.05], [0, 0.05]]


def test_a_visit_is_one_event_with_motion_on_and_off_around_it(porch, subscriber):
    before = time.time()
    porch.visit()
    end = subscriber.wait_for("stillwatch/porch/event", phase("end")).json

    events = [message.json for message in subscriber.on("stillwatch/porch/event")]
    assert [event["phase"] for event in events] == ["start", *["update"] * (len(events) - 2), "end"]
    assert len({(event["id"], event["started"]) for event in events}) == 1
    assert before - 0.1 <= datetime.fromisoformat(end["started"]).timestamp() <= time.time()
    assert (end["camera"], end["ending"]) == ("porch", "quiet")
    assert 1.5 < end["duration"] < 3.5
    subscriber.ask("porch", "get")
    assert subscriber.payloads("stillwatch/porch/motion") == [b"OFF", b"ON", b"OFF"]


def test_masks_are_plain_pngs_at_most_five_a_second_and_the_last_one_clears(porch, subscriber):
    porch.visit()
    subscriber.ask("porch", "get")

    masks = [
        np.asarray(Image.open(BytesIO(png), formats=["PNG"])) for png in subscriber.payloads("stillwatch/porch/mask")
    ]
    assert [mask.any() for mask in masks] == [True] * (len(masks) - 1) + [False]
    kept = [record for record in records(subscriber) if record.header.kind == "mask"]
    assert [record.body for record in kept] == subscriber.payloads("stillwatch/porch/mask")
    assert {round(later.header.offset - mask.header.offset, 3) for mask, later in pairwise(kept)} == {0.2}


def test_the_records_of_an_event_make_that_event_again(porch, subscriber):
    porch.visit()
    subscriber.ask("porch", "get")

    headers = [record.header for record in records(subscriber) if record.header.lane == "events"]
    assert [header.number for header in headers] == list(range(1, len(headers) + 1))
    reports = [header for header in headers if header.kind == "event"]
    [again] = find_events([Sighting(*row) for report in reports for row in report.sightings], reports[-1].rules)
    assert (again.started, again.duration, again.size) == (0, reports[-1].event.duration, reports[-1].event.size)


def test_each_watch_zone_has_its_own_motion(start_daemon, subscriber):
    porch = start_daemon(zones=[{"name": "Left", "points": LEFT}, {"name": "sky", "points": SKY}])
    subscriber.wait_for("stillwatch/porch/status")
    porch.visit()
    subscriber.ask("porch", "get")

    assert subscriber.payloads("stillwatch/porch/zone/left/motion") == [b"OFF", b"ON", b"OFF"]
    assert subscriber.payloads("stillwatch/porch/zone/sky/motion") == [b"OFF"]
    assert subscriber.on("stillwatch/porch/event")[-1].json["zones"] == ["left"]


def test_only_state_is_retained_and_a_zone_that_is_gone_is_cleared(start_daemon, broker, subscriber, subscribe):
    subscriber.publish("home/cams/porch/zone/gone/motion", b"ON", retain=True)
    porch = start_daemon(prefix="/home/cams/")
    porch.visit()
    subscriber.wait_for("home/cams/porch/zone/gone/motion", b"")

    late = subscribe(broker)
    late.ask("porch", "get", prefix="home/cams")
    retained = {message.topic.removeprefix("home/cams/porch/") for message in late.received if message.retained}
    assert retained == {"availability", "motion", "tamper", "armed", "settings", "status"}


def test_status_gives_the_rate_and_the_journal_position(porch, subscriber):
    porch.visit()
    subscriber.ask("porch", "get")
    last = max(record.header.number for record in records(subscriber) if record.header.lane == "events")
    span = {"epoch": porch.context.epoch, "lane": "events", "first": 1, "last": last}

    status = subscriber.wait_for("stillwatch/porch/status", lambda s: span in s.json["held"] and s.json["rate"]).json
    assert (status["health"], status["width"], status["height"], status["troubles"]) == ("ok", 160, 120, [])
    assert status["processor"] > 0
    assert "event" not in status


def test_an_idle_camera_writes_nothing_but_its_name(porch, subscriber, tmp_path):
    porch.idle(10)
    for command in ("get", "arm", "reset", "snapshot", "preview", "relearn"):
        assert subscriber.ask("porch", command)["ok"]
    porch.stop()

    assert [path.name for path in (tmp_path / "state").iterdir()] == ["camera.json"]


def test_a_privacy_zone_is_hidden_from_analysis_and_pictures(start_daemon, subscriber):
    porch = start_daemon(privacy=[LEFT])
    subscriber.wait_for("stillwatch/porch/status")
    subscriber.ask("porch", "preview")
    porch.visit()
    subscriber.ask("porch", "snapshot")

    for leaf in ("preview", "snapshot", "mask", "preview/mask"):
        pictures = np.array(
            [
                np.asarray(Image.open(BytesIO(data)).convert("L"))
                for data in subscriber.payloads(f"stillwatch/porch/{leaf}")
            ]
        )
        width = pictures.shape[2]
        assert pictures[..., : int(width * 0.45)].max() < 8, leaf
        assert pictures[..., width // 2 :].max() > 100, leaf


def test_with_pictures_off_no_image_is_sent_or_stored(start_daemon, subscriber, tmp_path):
    porch = start_daemon(pictures="off", clips=True, home_assistant=True)
    assert not {"snapshot", "pictures", "clips"} & set(subscriber.wait_for("stillwatch/porch/status").json["can"])
    subscriber.ask("porch", "preview")
    porch.visit()
    assert "pictures are off" in subscriber.ask("porch", "snapshot")["error"]
    porch.stop()

    assert subscriber.on("stillwatch/porch/mask")
    assert subscriber.on("stillwatch/porch/preview/mask")
    stored = [path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file()]
    for data in stored + [message.payload for message in subscriber.received]:
        assert b"JFIF" not in data
        assert b"ftyp" not in data


def test_pictures_from_before_they_were_switched_off_stay_on_the_camera(start_daemon, subscriber):
    first = start_daemon()
    first.context.record(
        "snapshots", SnapshotHeader, first.context.stamp(), b"\xff\xd8\xff", event="x-1", offset=0, role="start"
    )
    first.stop()
    subscriber.clear()
    second = start_daemon(pictures=False)
    subscriber.wait_for("stillwatch/porch/status", lambda status: status.json["epoch"] == second.context.epoch)

    reply = subscriber.ask("porch", "resend", epoch=first.context.epoch, lane="snapshots", first=1, last=1)
    assert reply["missing"] == [[1, 1]]
    assert not subscriber.on("stillwatch/porch/backlog")


def test_the_record_command_makes_an_event_with_snapshots_unless_disarmed(porch, subscriber):
    assert subscriber.ask("porch", "record", seconds=2)["ok"]
    end = subscriber.wait_for("stillwatch/porch/event", phase("end")).json
    wait_until(lambda: len(subscriber.on("stillwatch/porch/snapshot")) == 2)

    assert (end["triggered"], end["duration"], end["objects"]) == (True, 2, [])
    assert subscriber.payloads("stillwatch/porch/motion") == [b"OFF", b"ON", b"OFF"]
    subscriber.ask("porch", "disarm")
    assert "disarmed" in subscriber.ask("porch", "record")["error"]


def test_counts_are_retained_until_their_line_is_gone(start_daemon, broker, subscriber, subscribe):
    subscriber.publish("stillwatch/porch/line/gone/count/in", b"7", retain=True)
    porch = start_daemon(lines=[{"name": "gate", "points": [[0.5, 0], [0.5, 1]]}])
    subscriber.wait_for("stillwatch/porch/line/gone/count/in", b"")
    porch.visit(2)
    subscriber.wait_for("stillwatch/porch/line/gate/count/in", b"2")

    assert [message.json["direction"] for message in subscriber.on("stillwatch/porch/line/gate/crossing")] == ["in"] * 2
    late = subscribe(broker)
    assert [late.wait_for(f"stillwatch/porch/line/gate/count/{way}").payload for way in ("in", "out")] == [b"2", b"0"]
    assert subscriber.ask("porch", "set", settings={"lines": []})["ok"]
    subscriber.wait_for("stillwatch/porch/line/gate/count/out", b"")


def test_a_deleted_events_snapshot_is_not_repeated_for_home_assistant(start_daemon, subscriber, monkeypatch):
    monkeypatch.setattr("stillwatch_edge.features.home_assistant.feature.SUBSCRIBE_DELAY", 0)
    porch = start_daemon(home_assistant=True)
    subscriber.wait_for("stillwatch/porch/status")
    porch.visit()
    wait_until(lambda: len(subscriber.on("stillwatch/porch/snapshot")) == 2)
    subscriber.publish("homeassistant/status", b"online")
    wait_until(lambda: len(subscriber.on("stillwatch/porch/snapshot")) == 3)

    assert subscriber.ask("porch", "delete", events=[subscriber.on("stillwatch/porch/event")[0].json["id"]])["ok"]
    subscriber.clear()
    for count in (1, 2, 3):  # by the third answer, the first would have brought its snapshot
        subscriber.publish("homeassistant/status", b"online")
        wait_until(lambda count=count: len(subscriber.on("homeassistant/device/#")) == count)

    assert not subscriber.on("stillwatch/porch/snapshot")
