"""Each view in Chromium, with cameras that send what a test tells them to."""

import re
import time
from datetime import UTC, datetime

from playwright.sync_api import expect

from stillwatch.protocol.topics import Subtopic
from tests.host.cameras import Journal
from tests.host.tuning.logs import Log, bush, visitor
from tests.host.web.browsing import PHONE, button
from tests.rigs.waiting import wait_until

MARKUP = "<img src=x onerror=alert(1)>"


def test_every_view_has_an_address_fits_a_phone_and_keeps_text_as_text(site, visit):
    name = "a-camera-with-a-very-long-name-012345678"
    camera = site.add_camera(name, troubles=(MARKUP,), version=MARKUP)
    id = site.ingester.add(camera, snapshot=True, zones=[name])
    page = visit("/", **PHONE)
    headings = {"/": "Cameras", "/events": "Events", f"/events/{id}": re.compile("day, "), "/activity": "Activity"}
    headings |= {f"/settings/{name}": "Settings", "/health": "Health", f"/cameras/{name}": name}
    headings |= {"/summary": "Today in a minute"}
    for path, heading in headings.items():
        page.goto(path)
        expect(page.locator("h1")).to_have_text(heading)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        if path in ("/", "/health", f"/cameras/{name}"):
            expect(page.locator("main")).to_contain_text(MARKUP)


def test_a_simple_camera_shows_no_control_that_it_lacks(site, visit):
    site.add_camera("mute", can=[])
    site.add_camera("node", can=["set", "relearn"], settings={"sensitivity": 0.5})
    page = visit("/cameras/node")
    expect(page.locator(".actions > *")).to_have_text(["Relearn", "Settings"])
    expect(page.get_by_text("live.mjpeg")).to_have_count(0)
    page.locator(".actions").get_by_text("Settings").click()
    expect(page.locator(".slider label")).to_have_text(["Sensitivity"])
    expect(page.locator("main button:visible")).to_have_count(0)
    page.get_by_label("Camera").select_option("mute")
    expect(page.get_by_text("This camera cannot be set from here")).to_be_visible()


def test_without_pictures_the_masks_play_and_seek_alone(site, visit):
    page = visit(f"/events/{site.ingester.add(Journal('private'), seconds=60)}")
    expect(page.locator(".stage .caption")).to_have_text("Masks only")
    expect(page.locator(".position")).not_to_have_text("0:00 / 1:00")
    page.keyboard.press("Space")
    page.get_by_label("Position").fill("30")
    expect(page.locator(".position")).to_have_text("0:30 / 1:00")
    expect(page.locator("canvas.mask")).to_be_visible()
    button(page, "Mask").click()
    expect(page.locator("canvas.mask")).to_be_hidden()


def test_events_are_reviewed_by_keyboard(site, visit):
    journal = Journal("keys")
    older, newer = (site.ingester.add(journal, time.time() - ago, snapshot=True) for ago in (20, 10))
    page = visit("/events?camera=keys", failing_requests=True)  # a request may be under way when its event is deleted
    page.locator(".event-card").first.press("Enter")
    for key, name in (("f", "False"), ("s", "Star")):
        button(page, name).wait_for()
        page.keyboard.press(key)
        expect(button(page, name)).to_have_attribute("aria-pressed", "true")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").press("Enter")
    assert re.fullmatch(r"keys-[\d-]+\.jpg", download.value.suggested_filename)

    page.keyboard.press("ArrowRight")
    expect(button(page, "Star")).to_have_attribute("aria-pressed", "false")
    page.keyboard.press("Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").press("Enter")
    expect(page).to_have_url(re.compile(newer))
    kept = site.store.events.get(newer)
    assert (kept.mark, kept.starred, site.store.events.get(older)) == ("false", True, None)


def test_the_timeline_and_filters_use_the_viewers_time_zone(site, visit):
    journal, noon = Journal("tokyo"), datetime.now(UTC).replace(hour=12, minute=0, second=0).timestamp() - 3 * 86_400
    _, after_midnight = (site.ingester.add(journal, noon + hours * 3600) for hours in (2, 4))
    page = visit("/events?camera=tokyo", timezone_id="Asia/Tokyo")
    times = page.locator(".event-card strong")
    expect(times).to_have_text([re.compile("^0?1:00:00"), "23:00:00"])
    page.get_by_label("Day", exact=True).fill(f"{datetime.fromtimestamp(noon, UTC):%Y-%m-%d}")
    expect(times).to_have_text(["23:00:00"])
    page.get_by_label("Next day").click()
    page.get_by_label(re.compile("^0?1:00: 1 event")).click()
    expect(page.locator(".event-card")).to_have_attribute("href", re.compile(after_midnight))
    page.get_by_label("Mark").select_option("real")
    expect(page.get_by_text("No events match")).to_be_visible()
    page.go_back()
    expect(times).to_have_count(1)


def test_a_long_list_grows_as_it_is_scrolled_and_back_returns_to_the_place(site, visit):
    log = Log(site.store, "long")
    for _ in range(130):
        log.add(visitor(seconds=0.5))
    page = visit("/events?camera=long")
    cards = page.locator(".event-card")
    expect(cards).to_have_count(60)
    wait_until(lambda: page.keyboard.press("End") or cards.count() == 130)
    cards.last.click()
    expect(button(page, "Real")).to_be_visible()
    page.go_back()
    expect(cards.nth(129)).to_be_in_viewport()


def test_the_button_suggests_rules_and_the_camera_takes_them(own_site, visit):
    own_site.add_daemon("garden", clips=False, speed=1)
    log = Log(own_site.store, "garden")
    log.add(visitor(), "real")
    for _ in range(3):
        log.add(bush(), "false")
    page = visit("/settings", at=own_site)
    button(page, "Suggest rules").click()
    expect(page.locator(".tuner")).to_contain_text("Ignore the area from 78% to 84% across")
    expect(page.locator(".tuner dd")).to_have_text(["3 of 3", "1 of 1", "0 of 0"])
    assert own_site.get("/api/cameras/garden")["overridden"] == {}

    page.get_by_label("Least size").press("End")
    expect(page.get_by_text("would have missed 1 event that you marked real")).to_be_visible()
    page.get_by_label("Least size").press("Home")
    expect(page.locator(".tuner")).to_contain_text("cannot show what else would have been found")
    button(page, "Ignore zone").press("Enter")
    for key in ("Enter", "ArrowLeft", "Shift+ArrowUp"):
        page.keyboard.press(key)
    button(page, "Apply").click()
    expect(page.get_by_text("garden confirmed its new settings")).to_be_visible()
    settings = wait_until(lambda: (camera := own_site.get("/api/cameras/garden"))["overridden"] and camera["settings"])
    assert (settings["least_size"], [zone["points"][0] for zone in settings["zones"]]) == (
        0,
        [[0.78, 0.18], [0.29, 0.25]],
    )


def test_a_cameras_state_follows_it(site, visit):
    camera = site.add_camera("lively")
    state = visit("/cameras/lively").locator(".heading .pill")
    expect(state).to_have_text("Watching")
    camera.publish(Subtopic.MOTION, b"ON")
    expect(state).to_have_text("Motion")
    camera.publish(Subtopic.AVAILABILITY, b"offline")
    expect(state).to_have_text("Offline")
