"""A click, a tap or a key acts on what the user sees, and only once."""

import re
import time

from playwright.sync_api import expect

from stillwatch.protocol.topics import Subtopic
from tests.host.cameras import Journal
from tests.host.web.browsing import PHONE, button, double_tap, hold, middle, swipe, until

TRIANGLE = [[0.2, 0.2], [0.8, 0.2], [0.5, 0.8]]


def add_events(site, camera, number):
    """Their ids, newest first."""
    journal = Journal(camera)
    return [site.ingester.add(journal, time.time() - 100 - age, seconds=30) for age in range(number)]


def test_no_card_moves_when_events_come_and_go(site, visit):
    first, second, third = add_events(site, "steady", 3)
    page = visit("/events?camera=steady", failing_requests=True)  # a picture may be fetched after its event is deleted
    target = middle(page.locator(f"[href*='{third}']"))
    newest = site.ingester.add(Journal("steady"), zones=["gate"])
    site.api.delete(f"/api/events/{first}")
    site.api.delete(f"/api/events/{second}")
    expect(page.locator(".event-gap")).to_have_count(2)
    assert middle(page.locator(f"[href*='{third}']")) == target
    button(page, "1 new event").click()
    expect(page.locator(".event-grid > *")).to_have_count(2)
    expect(page.locator(".event-card").first).to_have_attribute("href", re.compile(newest))


def test_going_back_cancels_the_question_about_another_event(site, visit):
    newer, older = add_events(site, "asked", 2)
    page = visit(f"/events/{newer}?camera=asked")
    heading = page.locator("h1").text_content()
    page.keyboard.press("ArrowRight")
    expect(page.locator("h1")).not_to_have_text(heading)
    page.keyboard.press("Delete")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator("h1")).to_have_text(heading)
    assert site.store.events.get(older)


def test_a_key_during_a_slow_step_marks_the_event_that_is_shown(site, visit):
    newer, older = add_events(site, "stepped", 2)
    page = visit("/health")
    held = hold(page, f"**/api/events/{older}")
    page.goto(f"/events/{newer}?camera=stepped")
    page.get_by_role("link", name="older event").click()
    page.keyboard.press("r")
    expect(button(page, "Real")).to_have_attribute("aria-pressed", "true")
    assert held
    page.unroute_all(behavior="ignoreErrors")
    expect(button(page, "Real")).to_have_attribute("aria-pressed", "false")
    assert [site.store.events.get(id).mark for id in (newer, older)] == ["real", None]


def test_keys_work_after_a_click_in_capitals_and_from_a_menu(site, visit):
    page = visit(f"/events/{add_events(site, 'keyed', 1)[0]}")
    expect(button(page, "Pause")).to_be_visible()
    button(page, "Real").click()
    page.keyboard.press("Space")
    expect(button(page, "Play")).to_be_visible()
    expect(button(page, "Real")).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Speed").focus()
    page.keyboard.press("Shift+F")
    expect(button(page, "False")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("u")
    expect(button(page, "False")).to_have_attribute("aria-pressed", "false")


def test_a_double_tap_counts_once_and_scrolling_moves_no_slider(site, visit):
    site.add_camera("tapped", zones=[{"name": name, "kind": "ignore", "points": TRIANGLE} for name in "abc"])
    page = visit("/settings/tapped", **PHONE)
    double_tap(page, middle(button(page, "Remove zone").first))
    expect(page.get_by_label("Zone name")).to_have_count(2)

    slider = page.get_by_label("Least duration")
    before, (x, y) = slider.input_value(), middle(slider)
    scrolled = page.evaluate("scrollY")
    swipe(page, (x + 100, y), (x + 103, y - 120))
    until(page, lambda: page.evaluate("scrollY") > scrolled)
    assert slider.input_value() == before
    x, y = middle(slider)
    swipe(page, (x, y), (x + 150, y + 3))
    expect(slider).not_to_have_value(before)


def test_a_double_tap_on_disarm_sends_one_command(site, visit):
    camera = site.add_camera("armed", can=["arm", "disarm", "relearn"])
    page, sent = visit("/cameras/armed", **PHONE), []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url.split("/")[-1]))

    def obey():
        status = site.recorder.camera("armed").status.model_copy(update={"armed": False})
        camera.publish(Subtopic.STATUS, status.encode())
        expect(button(page, "Arm")).to_be_visible()

    double_tap(page, middle(button(page, "Disarm")), between=obey)
    button(page, "Relearn").press("Enter")
    until(page, lambda: "relearn" in sent)
    assert sent == ["disarm", "relearn"]


def test_a_typed_date_counts_only_once_it_is_whole(visit):
    page = visit("/events?since=2026-06-20T00:00:00Z&until=2026-06-21T00:00:00Z")
    page.get_by_label("Day", exact=True).focus()
    page.keyboard.type("12122025", delay=30)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("since=2025-12-12"))
    page.go_back()
    expect(page).to_have_url(re.compile("since=2026-06-20"))
