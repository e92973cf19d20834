"""The page never goes on showing what is no longer true."""

import re
import time
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256

import pytest
from playwright.sync_api import expect

from stillwatch.protocol.records import ClipHeader
from stillwatch.protocol.topics import Subtopic
from tests.host.cameras import Journal
from tests.host.tuning.logs import Log, bush, visitor
from tests.host.web.browsing import PHONE, button, hold, set_hidden, until
from tests.host.web.relay import Relay
from tests.host.web.test_playable import record
from tests.host.web.videos import CLIP
from tests.rigs.waiting import wait_until


@pytest.fixture
def visit(visit):
    return partial(visit, failing_requests=True)


@pytest.fixture
def relay(site, cleanup):
    return cleanup.enter_context(Relay(site.url))


def test_a_host_that_stops_is_unknown_until_it_returns(site, visit, relay):
    site.add_camera("stopped")
    page = visit(f"{relay.url}/health", **PHONE | {"viewport": {"width": 390, "height": 400}})
    state = page.get_by_role("row", name="stopped").locator(".pill")
    expect(state).to_have_text("Watching")
    relay.cut()
    expect(state).to_have_text("Unknown")
    expect(page.get_by_text("Connected to the broker")).to_have_count(0)
    page.get_by_role("heading", name="Deletions").scroll_into_view_if_needed()
    expect(page.get_by_text("No answer from the host")).to_be_in_viewport()

    page.get_by_role("link", name="Events", exact=True).click()
    expect(page.get_by_text("This cannot be shown")).to_be_visible()
    relay.restore()
    expect(page.locator("h1")).to_have_text("Events")
    expect(page.get_by_text("No answer from the host")).to_have_count(0)


def test_a_silent_connection_is_noticed_and_what_it_missed_is_fetched(site, visit, relay):
    id = site.ingester.add(site.add_camera("silent"))
    page = visit(f"{relay.url}/events?camera=silent", clock=time.time())
    site.api.patch(f"/api/events/{id}", json={"starred": True})
    expect(page.get_by_role("img", name="Starred")).to_be_visible()
    relay.freeze()
    site.store.events.mark(id, "real")  # which the stream never announces
    until(page, lambda: page.clock.fast_forward(9000) or page.get_by_text("No answer from the host").count())
    relay.restore()
    expect(page.locator(".badge.real")).to_be_visible()


def test_times_age_and_today_becomes_yesterday(site, visit):
    camera = site.add_camera("ageing")
    site.ingester.add(camera, time.time())
    camera.publish(Subtopic.AVAILABILITY, b"offline")
    page = visit("/cameras/ageing", clock=time.time())
    expect(page.locator("dd")).to_have_text("just now")
    page.clock.fast_forward("05:00")
    expect(page.locator("dd")).to_have_text(re.compile("[56] min ago"))

    page.goto("/events?camera=ageing")
    expect(page.locator(".event-days h2")).to_be_visible()
    page.clock.fast_forward("24:00:00")
    expect(page.locator(".event-days h2")).not_to_have_text("Today")
    tomorrow = datetime.fromtimestamp(page.evaluate("Date.now()") / 1000, UTC)
    expect(page.get_by_label("Day", exact=True)).to_have_value(f"{tomorrow:%Y-%m-%d}")


def test_marks_deletions_and_forgotten_cameras_reach_every_device(site, visit):
    camera = site.add_camera("shared")
    kept, doomed = (site.ingester.add(camera, time.time() - ago) for ago in (20, 10))
    grid, single = visit("/cameras/shared"), visit(f"/events/{doomed}")
    expect(grid.locator(".event-card")).to_have_count(2)
    expect(button(single, "Real")).to_be_visible()
    site.api.patch(f"/api/events/{kept}", json={"mark": "false"})
    site.api.delete(f"/api/events/{doomed}")
    expect(grid.locator(".event-card")).to_have_count(1)
    expect(grid.locator(".badge.false")).to_be_visible()
    expect(single.get_by_text("This event has been deleted")).to_be_visible()

    camera.publish(Subtopic.AVAILABILITY, b"offline", retain=True)
    wait_until(lambda: site.api.delete("/api/cameras/shared").status_code == 204)
    expect(grid.get_by_text("No camera has this name")).to_be_visible()
    grid.goto("/events")
    grid.get_by_label("Camera").select_option(label="shared (forgotten)")
    expect(grid.locator(".event-card")).to_have_count(1)
    expect(grid.locator(".event-card")).to_have_attribute("href", re.compile(kept))


def test_a_tab_that_was_hidden_has_no_hole_and_marks_what_is_new(site, visit):
    log = Log(site.store, "hidden")
    ids = [log.add(visitor(seconds=0.5))]
    page = visit("/events?camera=hidden")
    cards = page.locator(".event-card")
    expect(cards).to_have_count(1)
    expect(page.locator(".pill.new")).to_have_count(0)
    set_hidden(page, True)
    ids += [log.add(visitor(seconds=0.5), ago=-1 - number) for number in range(100)]
    set_hidden(page, False)
    until(page, lambda: page.keyboard.press("End") or cards.count() == 101)
    shown = cards.evaluate_all("cards => cards.map(card => card.pathname.split('/').at(-1))")
    assert shown == ids[::-1]
    expect(page.locator(".pill.new")).to_have_count(100)
    page.reload()
    expect(cards.first).to_be_visible()
    expect(page.locator(".pill.new")).to_have_count(0)


def test_a_clip_that_arrives_while_its_page_opens_is_played(site, visit):
    journal = Journal("racing")
    id = site.ingester.add(journal)
    page = visit("/events?camera=racing")
    held = hold(page, "**/neighbours*")
    with page.expect_response(f"**/api/events/{id}"):
        page.locator(".event-card").click()
    site.ingester.write(journal.clip(id, CLIP), "racing")
    until(page, lambda: held)
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator(".player video")).to_be_attached()


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_clip_plays_as_it_grows_and_says_when_it_is_cut_off(site, visit, tmp_path, codec):
    whole, beginning = record(tmp_path, codec)
    camera = site.add_camera(codec, can=["clips"])
    id = site.ingester.add(camera, seconds=9)
    pieces = {"event": id, "offset": -1, "playable": True}
    site.ingester.write([camera.add(ClipHeader, time.time(), beginning, position=0, **pieces)], codec)
    assert site.api.get(f"/api/events/{id}/clip.mp4").content == beginning
    page = visit(f"/events/{id}")
    expect(page.get_by_text("The clip is still arriving")).to_be_visible()
    expect(page.locator(".position")).to_contain_text("/ 0:09")
    camera.publish(Subtopic.AVAILABILITY, b"offline")
    expect(page.get_by_text("The clip is cut off")).to_be_visible()

    pieces |= {"position": len(beginning), "total": len(whole), "sha256": sha256(whole).hexdigest()}
    site.ingester.write([camera.add(ClipHeader, time.time(), whole[len(beginning) :], **pieces)], codec)
    expect(page.locator(".position")).to_contain_text("/ 0:11")
    expect(page.locator(".note")).to_have_count(0)


def test_the_preview_and_the_advice_follow_the_marks(site, visit):
    site.add_camera("tuned")
    log = Log(site.store, "tuned")
    log.add(visitor(), "real")
    small = log.add(visitor(size=0.001))
    log.add(bush(size=0.002), "false")
    page = visit("/settings/tuned")
    button(page, "Suggest rules").click()
    advice = page.get_by_text("Raise the least size")
    expect(advice).to_be_visible()
    expect(page.locator(".apply-bar")).to_contain_text("Would have dropped 2 of 3 events.")
    site.api.patch(f"/api/events/{small}", json={"mark": "real"})
    expect(page.locator(".apply-bar")).to_contain_text("including 1 marked real")
    expect(advice).to_have_count(0)


def test_the_preview_tells_the_drafts_effect_from_that_of_the_present_rules(site, visit):
    site.add_camera("strict", least_size=0.005)
    log = Log(site.store, "strict")
    pausing = visitor() + [seen._replace(ms=seen.ms + 6000) for seen in visitor()]
    log.add(pausing, "real")
    log.add(visitor(size=0.001), "real")
    log.add(visitor(), "false")
    page = visit("/settings/strict")
    button(page, "Suggest rules").click()
    expect(page.locator(".tuner")).to_contain_text("already drop 1 logged event, including 1 marked real")
    page.get_by_label("Quiet time").press("Home")
    expect(page.locator(".apply-bar")).to_contain_text("Would have dropped none of 3 events, and split 1.")
