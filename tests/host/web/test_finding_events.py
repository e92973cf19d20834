"""Objects, lines, changes, search by place, replay and the day's summary, in Chromium."""

import re
import time

from playwright.sync_api import expect

from stillwatch.protocol.crops import Crop
from stillwatch.protocol.labels import ObjectLabel
from stillwatch.protocol.messages import EventMessage, EventObject
from stillwatch.protocol.records import ChangeHeader, ChangePictureHeader, CrossingHeader, EventHeader
from stillwatch_host.export import summary
from tests.host.cameras import BOX, SNAPSHOT, Journal
from tests.host.tuning.logs import Log, bush, path, visitor
from tests.host.web.browsing import add_shape, button, drag, middle, point_in, until
from tests.host.web.videos import CLIP
from tests.rigs.subscriber import Subscriber
from tests.rigs.waiting import wait_until


def expect_loaded(images, number):
    expect(images).to_have_count(number)
    for image in images.all():
        image.scroll_into_view_if_needed()
        expect(image).not_to_have_js_property("naturalWidth", 0)


def add_delivery(site, journal):
    """Three objects, of which one crosses the gate and leaves something."""
    id, started = f"{journal.epoch}-99", time.time() - 300
    objects = [EventObject(id=number, box=BOX, duration=2, peak=number) for number in range(3)]
    fields = {"phase": "end", "duration": 3, "ending": "quiet", "boxes": [BOX], "objects": objects}
    message = EventMessage(id=id, camera=journal.name, started=started, **fields)
    at = {"event": id, "offset": 1}
    records = [
        journal.add(EventHeader, started, event=message),
        journal.add(CrossingHeader, started, line="gate", direction="in", object=1, box=BOX, count=1, **at),
        journal.add(ChangeHeader, started, index=0, change="left", box=BOX, **at),
        *(
            journal.add(ChangePictureHeader, started, SNAPSHOT, index=0, role=role, **at)
            for role in ("before", "after")
        ),
    ]
    site.ingester.write(records + journal.clip(id, CLIP), journal.name)
    return id


def test_objects_crossings_and_changes_are_shown_counted_and_filtered(site, visit):
    camera = site.add_camera("door")
    event = site.store.events.get(add_delivery(site, camera))
    site.store.labels.add_crops(event, [(1, 1.0, Crop(SNAPSHOT, BOX, BOX))])
    crop = site.store.labels.next_crop(event, 1).key
    site.store.labels.save(event, crop, {"person": 0.9}, ObjectLabel(object=1, label="person", score=0.9), 1.0)
    site.ingester.add(camera)
    page = visit("/events?camera=door")
    page.get_by_label("Line", exact=True).select_option(label="gate out")
    expect(page.get_by_text("No events match")).to_be_visible()
    page.get_by_label("Line", exact=True).select_option(label="Any line")
    expect(page.locator(".event-card")).to_have_count(2)
    page.get_by_label("Kind").select_option(label="Something left")
    expect(page.locator(".event-card .tag")).to_have_text(["Person", "Item left", "gate in"])
    expect_loaded(page.locator(".event-card img"), 3)

    page.locator(".event-card").hover()
    expect(page.locator(".event-card video.playing")).to_be_visible()
    page.locator(".event-card").click()
    expect(page.locator(".object").nth(1)).to_contain_text(re.compile("Person 90%.*Crossed gate in"))
    expect_loaded(page.locator(".before-after img"), 2)
    page.goto("/activity?camera=door")
    expect(page.get_by_role("row", name="gate").get_by_role("cell")).to_have_text(["gate", "door", "1", "0"])
    page.get_by_label("Label").select_option(label="Vehicle")
    expect(page.get_by_role("row", name="gate")).to_have_count(0)


def test_a_line_shows_which_way_is_in_and_is_tried_on_the_log(site, visit):
    site.add_camera("lined")
    log = Log(site.store, "lined")
    for _ in range(2):
        site.ingester.write(log.journal.clip(log.add(visitor()), CLIP), "lined")  # from left to right
    log.add(path((0.2, 0.2), (0.22, 0.2), seconds=8))
    page = visit("/settings/lined", failing_requests=True)  # the last event has no pictures
    add_shape(page, "Line", (0.5, 0.4), (0.5, 0.95))
    for counts, on_the_right in ("2 in and 0 out", True), ("0 in and 2 out", False):
        expect(page.locator(".apply-bar")).to_contain_text(f"line-1 would have counted {counts}")
        assert (middle(page.locator(".editor .in-arrow b"))[0] > point_in(page, 0.5, 0.5)[0]) == on_the_right
        expect_loaded(page.locator(".tuner img"), 2)
        button(page, "Swap in and out").click()

    add_shape(page, "Watch zone", (0.05, 0.05), (0.4, 0.4))
    page.get_by_label("Loitering after").select_option(label="5 s")
    expect(page.locator(".apply-bar")).to_contain_text("Something stayed 5 s in watch-1 1 time")


def test_a_drawn_region_finds_the_tracks_that_crossed_it(site, visit):
    log = Log(site.store, "searched")
    crossing, _ = log.add(visitor()), log.add(bush())
    page = visit("/events?camera=searched")
    button(page, "Place").click()
    drag(page, point_in(page, 0.4, 0.6), point_in(page, 0.6, 0.8))
    button(page, "Search").click()
    expect(page.locator(".event-card")).to_have_count(1)
    expect(page.locator(".event-card")).to_have_attribute("href", re.compile(crossing))
    page.get_by_role("link", name="Any place").click()
    expect(page.locator(".event-card")).to_have_count(2)


def test_an_event_is_replayed_and_a_long_replay_can_be_stopped(site, visit, cleanup):
    subscriber = cleanup.enter_context(Subscriber(site.broker))
    journal = Journal("replayed")
    brief, _ = site.ingester.add(journal, time.time() - 500), site.ingester.add(journal, seconds=200)
    page = visit(f"/events/{brief}")
    button(page, "Replay").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Speed").select_option("10")
    expect(dialog).to_contain_text("1 event will be published under stillwatch-replay/#")
    button(dialog, "Replay").click()
    expect(page.get_by_text("The replay is over")).to_be_visible()
    assert {message.json["id"] for message in subscriber.on("stillwatch-replay/replayed/event")} == {brief}

    page.goto("/events?camera=replayed&since=1h")
    button(page, "Replay").click()
    expect(dialog).to_contain_text("2 events")
    dialog.get_by_role("combobox").first.select_option(label="Home Assistant")
    dialog.get_by_label("Discovery prefix").fill("home/discovery")
    subscriber.clear()
    button(dialog, "Replay").click()
    subscriber.wait_for("home/discovery/device/stillwatch-replay_replayed/config")
    wait_until(lambda: b"ON" in subscriber.payloads("stillwatch-replay/replayed/motion"))
    page.reload()
    button(page, "Stop").click()
    expect(page.get_by_text("The replay was stopped")).to_be_visible()
    wait_until(lambda: subscriber.payloads("stillwatch-replay/replayed/motion")[-1] == b"OFF")


def test_an_object_in_the_summary_opens_its_event_and_goes_when_that_is_deleted(site, visit):
    journal = Journal("summed")
    id = site.ingester.add(journal, time.time() - 60, seconds=8, snapshot=True)
    page = visit("/summary?camera=summed&since=1h", failing_requests=True)
    expect(page.get_by_text("Click or tap an object")).to_be_visible()
    video = page.locator("video")
    until(page, lambda: video.evaluate("video => video.currentTime > 0"))
    video.evaluate("video => { video.pause(); video.currentTime = 1; }")
    address = video.get_attribute("src")
    page.mouse.move(*point_in(page, 0.4, 0.5, ".stage"))
    expect(page.locator(".boxes rect")).to_have_count(1)
    page.mouse.click(*point_in(page, 0.4, 0.5, ".stage"))
    expect(page).to_have_url(re.compile(f"/events/{id}"))

    assert site.api.get(address).status_code == 200
    site.api.delete(f"/api/events/{id}")
    wait_until(lambda: site.api.get(address).status_code == 409)
    wait_until(lambda: not list(site.store.folder.glob("cache/*.mp4")))
    site.ingester.add(journal, time.time() - 30, seconds=1, snapshot=True)
    page.go_back()
    expect(page.get_by_text("1 event in")).to_be_visible()
    assert video.get_attribute("src") != address
    page.goto("/summary?camera=summed&since=2h&until=1h")
    expect(page.get_by_text("There is no summary")).to_be_visible()


def test_a_summary_is_not_kept_if_one_of_its_events_is_deleted_while_it_is_made(site, monkeypatch):
    id, write = site.ingester.add(Journal("overtaken"), seconds=1, snapshot=True), summary.write_summary

    def write_and_delete(*arguments):
        written = write(*arguments)
        site.api.delete(f"/api/events/{id}").raise_for_status()
        return written

    monkeypatch.setattr(summary, "write_summary", write_and_delete)
    job = site.api.post("/api/summaries?camera=overtaken").json()["id"]
    wait_until(lambda: site.get(f"/api/summaries/{job}")["state"] != "running")
    assert "was deleted" in site.api.get(f"/api/summaries/{job}/video.mp4").text
    wait_until(lambda: not list(site.store.folder.glob(f"cache/*{job}*")))
