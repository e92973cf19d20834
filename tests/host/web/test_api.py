"""Events, pictures, activity, tuning and health, as a program sees them."""

import subprocess
import sys
import time
from datetime import UTC, datetime
from io import BytesIO

import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from stillwatch.protocol.records import SnapshotHeader
from stillwatch.protocol.topics import Subtopic
from tests.host.cameras import BOX, MASK, SNAPSHOT, Journal
from tests.host.tuning.logs import Log, visitor
from tests.rigs.waiting import wait_until

CLIP = b"\0\0\0\x18ftypisom" + bytes(range(256))


def listed(site, **parameters):
    return [event["id"] for event in site.get("/api/events", **parameters)["events"]]


def test_pages_hold_each_event_once_while_new_ones_arrive(site):
    journal, seen, cursor = Journal("paged"), [], {}
    ids = [site.ingester.add(journal, time.time() - 100 + number) for number in range(7)]
    while True:
        page = site.get("/api/events", camera="paged", limit=3, **cursor)
        seen += [event["id"] for event in page["events"]]
        site.ingester.add(journal)
        if not page["older"]:
            break
        cursor = {"before": page["older"]}
    assert seen == ids[::-1]
    assert listed(site, camera="paged", limit=2, after=page["newer"]) == [ids[2], ids[1]]
    assert site.get(f"/api/events/{ids[1]}/neighbours", camera="paged") == {"older": ids[0], "newer": ids[2]}


def test_filters_marks_stars_and_deletion(site):
    journal = Journal("filtered")
    old, gate = site.ingester.add(journal, time.time() - 7200), site.ingester.add(journal, zones=["gate"])
    site.ingester.write(journal.notice("covered"), "filtered")
    assert site.api.patch(f"/api/events/{old}", json={"mark": "false"}).json()["mark"] == "false"
    assert site.api.patch(f"/api/events/{old}", json={"starred": True}).json()["mark"] == "false"

    def matching(**parameters):
        return listed(site, **{"camera": "filtered", "kind": "motion"} | parameters)

    assert matching(zone="gate") == matching(since="1h") == matching(mark="unmarked") == [gate]
    assert matching(until="1h") == matching(mark="false") == matching(starred=True) == [old]
    assert matching(camera=" Filtered", zone="Gate") == [gate]
    assert len(matching(kind="covered")) == 1
    assert site.api.patch(f"/api/events/{old}", json={"mark": None}).json()["mark"] is None
    assert site.api.delete(f"/api/events/{old}").status_code == 204
    assert (matching(), site.api.get(f"/api/events/{old}").status_code) == ([gate], 404)


def test_an_events_clip_pictures_and_tracks(site):
    path = "/api/events/" + site.ingester.add(Journal("filmed"), snapshot=True, clip=CLIP)
    assert site.api.get(f"{path}/clip.mp4", headers={"Range": "bytes=4-7"}).content == b"ftyp"
    assert site.api.get(f"{path}/snapshot.jpg").content == SNAPSHOT
    assert site.api.get(f"{path}/mask.png").content == MASK
    assert [mask["offset"] for mask in site.get(f"{path}/masks")] == [0, 1]
    (track,) = site.get(f"{path}/tracks")["tracks"]
    assert (len(track["sightings"]), track["sightings"][-1]) == (21, {"offset": 2, "box": list(BOX), "size": 0.1})

    thumbnail = site.api.get(f"{path}/thumbnail.jpg")
    assert Image.open(BytesIO(thumbnail.content)).size == (480, 300)
    unchanged = {"If-None-Match": thumbnail.headers["etag"]}
    assert site.api.get(f"{path}/thumbnail.jpg", headers=unchanged).status_code == 304


def test_missing_and_damaged_pictures_are_not_found(site):
    journal = Journal("damaged")
    id = site.ingester.add(journal)
    statuses = [site.api.get(f"/api/events/{id}/{file}").status_code for file in ("clip.mp4", "snapshot.jpg")]
    assert statuses == [404, 404]
    assert site.api.get(f"/api/events/{id}/thumbnail.jpg").status_code == 200
    cut_short = journal.add(SnapshotHeader, time.time(), SNAPSHOT[:-400], event=id, offset=0, role="best")
    site.ingester.write([cut_short], "damaged")
    assert site.api.get(f"/api/events/{id}/thumbnail.jpg").status_code == 404


def test_activity_says_when_and_where(site):
    journal, start = Journal("busy"), time.time() - 500
    for seconds in (10, 20, 250):
        site.ingester.add(journal, start + seconds)
    since, until = (datetime.fromtimestamp(start + seconds, UTC).isoformat() for seconds in (0, 300))
    assert site.get("/api/activity/timeline", camera="busy", since=since, until=until, bins=3) == [2, 0, 1]
    cells = site.get("/api/activity/heat-map", camera="busy")["cells"]
    assert (cells[0][0], cells[len(cells) // 2][len(cells[0]) // 3]) == (0, 3)


def test_tuning_tries_rules_and_suggests_some(site):
    site.add_camera("tuned", settings={"least_duration": 2})
    log = Log(site.store, "tuned")
    real = log.add(visitor(size=0.01), "real")
    log.add(visitor(seconds=1))
    assert site.api.get("/api/cameras/tuned/tuning/suggestion").status_code == 409
    false = log.add(visitor(size=0.002), "false")

    effect = site.api.post("/api/cameras/tuned/tuning/preview", json={"least_size": 0.015}).json()
    assert (effect["dropped"], effect["dropped_ids"]) == ({"all": 2, "real": 1, "false": 1}, [false, real])
    assert effect["already_dropped"] == {"all": 1, "real": 0, "false": 0}
    assert effect["examples"][0]["id"] == real
    suggestion = site.get("/api/cameras/tuned/tuning/suggestion")
    assert (suggestion["rules"]["least_size"], suggestion["effect"]["dropped_ids"]) == (0.0022, [false])


def test_a_camera_is_asked_only_what_it_offers(site):
    site.add_camera("simple", can=["arm"])
    assert site.api.post("/api/cameras/simple/commands/arm").status_code == 200
    assert site.api.post("/api/cameras/simple/commands/relearn").json() == {
        "detail": "simple does not offer `relearn`."
    }
    assert site.api.patch("/api/cameras/simple/settings", json={"sensitivity": 1}).status_code == 409
    assert site.api.get("/api/cameras/simple/live.mjpeg").status_code == 409


def test_only_an_offline_camera_can_be_forgotten(site):
    camera = site.add_camera("gone")
    assert site.api.delete("/api/cameras/gone").status_code == 409
    camera.publish(Subtopic.AVAILABILITY, b"offline", retain=True)
    wait_until(lambda: site.api.delete("/api/cameras/gone").status_code == 204)
    wait_until(lambda: site.api.get("/api/cameras/gone").status_code == 404)


def test_metrics_and_health_count_what_went_wrong(site):
    camera = site.add_camera("measured", temperature=51.5, frames=900, processor=12)
    camera.publish(Subtopic.STATUS, b"not JSON")
    refusals = wait_until(lambda: site.get("/api/health")["refusals"])
    assert [(each["camera"], each["messages"]) for each in refusals] == [("measured", 1)]

    samples = [
        each for family in text_string_to_metric_families(site.api.get("/metrics").text) for each in family.samples
    ]
    figures = {each.name: each.value for each in samples if each.labels.get("camera", "measured") == "measured"}
    expected = {"broker_connected": 1, "camera_online": 1, "camera_temperature_celsius": 51.5}
    expected |= {"camera_frames_total": 900, "camera_processor_ratio": 0.12, "refused_messages_total": 1}
    assert {name: figures[f"stillwatch_{name}"] for name in expected} == expected


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("limit=0", "limit"),
        ("mark=maybe", "mark"),
        ("since=soon", "not a time"),
        ("before=page-2", "cursor"),
        ("region=0,0,1,1", "3 to 64 corners"),
        ("region=0,0,1,1,nan,1", "3 to 64 corners"),
        ("region=0,0,0.5,0.5,1,1", "area"),
        ("camrea=porch", "camrea"),
    ],
)
def test_a_bad_query_gets_one_line_with_the_cause(site, query, cause):
    response = site.api.get(f"/api/events?{query}")
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_the_dashboard_starts_without_the_video_and_array_libraries():
    code = "import sys, stillwatch_host.web.app; print(sorted({'av', 'numpy'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
