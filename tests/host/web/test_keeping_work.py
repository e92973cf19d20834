"""A draft survives everything but Discard, and never overwrites someone else's change."""

import time
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.host.tuning.logs import Log, bush, visitor
from tests.host.web.browsing import add_shape, apply, button, hold, point_in, until


@pytest.fixture
def visit(visit):
    return partial(visit, failing_requests=True)


@pytest.fixture(scope="module")
def daemon(site):
    return site.add_daemon("porch", clips=False, speed=0.2)


@pytest.fixture
def settings(site, daemon):
    """Reads the real camera's settings, which start as its file has them."""
    site.api.post("/api/cameras/porch/commands/reset").raise_for_status()
    return lambda: site.get("/api/cameras/porch")["settings"]


def another_tab(page):
    tab = page.context.new_page()
    tab.goto("/settings/porch")
    expect(tab.get_by_label("Sensitivity")).to_be_visible()
    return tab


def change_elsewhere(site, **changes):
    site.api.patch("/api/cameras/porch/settings", json=changes).raise_for_status()


def test_a_zone_from_each_of_two_tabs_gives_both(visit, settings):
    first = visit("/settings/porch")
    second = another_tab(first)
    add_shape(first, "Watch zone", (0.1, 0.3), (0.4, 0.6))
    add_shape(second, "Watch zone", (0.6, 0.3), (0.9, 0.6))
    apply(first)
    expect(second.get_by_label("Zone name")).to_have_count(2)
    apply(second)
    expect(first.get_by_label("Zone name")).to_have_count(2)
    assert sorted(round(zone["points"][0][0], 1) for zone in settings()["zones"]) == [0.1, 0.6]
    expect(first.get_by_text("confirmed")).to_have_count(0)


def test_a_draft_outlives_its_tab_until_it_is_discarded(site, visit, settings):
    closed = visit("/settings/porch")
    bystander = another_tab(closed)
    closed.get_by_label("Sensitivity").press("End")
    expect(button(closed, "Apply")).to_be_visible()
    closed.close()
    change_elsewhere(site, settle_time=90)
    expect(bystander.get_by_label("Settle time")).to_have_attribute("aria-valuetext", "1 min 30 s")

    reopened = another_tab(bystander)
    expect(reopened.get_by_label("Sensitivity")).to_have_attribute("aria-valuetext", "100%")
    expect(reopened.get_by_label("Settle time")).to_have_attribute("aria-valuetext", "1 min 30 s")
    button(reopened, "Discard").click()
    until(bystander, lambda: not bystander.evaluate("Object.keys(localStorage).some(key => key.includes('draft'))"))


def test_a_change_that_the_tab_has_not_heard_of_is_merged_and_not_overwritten(site, visit, settings):
    page = visit("/settings/porch")
    add_shape(page, "Ignore zone", (0.1, 0.3), (0.4, 0.6))
    held = hold(page, "**/api/cameras/porch/settings", "PATCH")
    button(page, "Apply").click()
    until(page, lambda: held)
    change_elsewhere(site, zones=[{"name": "gate", "points": [[0.5, 0.5], [0.9, 0.5], [0.9, 0.9]]}])
    page.unroute_all(behavior="ignoreErrors")
    expect(page.get_by_text("Not applied")).to_be_visible()
    apply(page)
    until(page, lambda: {zone["name"] for zone in settings()["zones"]} == {"gate", "ignore-1"})


def test_a_conflict_must_be_settled_first(site, visit, settings):
    page = visit("/settings/porch")
    page.get_by_label("Sensitivity").press("End")
    page.get_by_label("Quiet time").press("End")
    change_elsewhere(site, sensitivity=0.2, quiet_time=7)
    expect(page.get_by_text("Sensitivity was set to 20% elsewhere")).to_be_visible()
    expect(button(page, "Apply")).to_be_disabled()
    page.locator(".note", has_text="Sensitivity").get_by_text("Keep mine").press("Enter")
    button(page, "Take theirs").press("Enter")
    apply(page)
    until(page, lambda: (settings()["sensitivity"], settings()["quiet_time"]) == (1, 7))


def test_a_draft_and_a_half_drawn_outline_survive(site, visit, settings):
    log = Log(site.store, "porch")
    log.add(visitor(), "real")
    log.add(bush(size=0.002), "false")
    page = visit("/settings/porch")
    page.get_by_label("Sensitivity").press("End")
    button(page, "Watch zone").click()
    for corner in (0.2, 0.3), (0.6, 0.3):
        page.mouse.click(*point_in(page, *corner))

    button(page, "Suggest rules").click()
    expect(page.get_by_text("Raise the least size")).to_be_visible()
    change_elsewhere(site, settle_time=90)
    expect(page.get_by_label("Settle time")).to_have_attribute("aria-valuetext", "1 min 30 s")
    page.get_by_role("link", name="Health").click()
    page.get_by_role("link", name="Settings").click()
    page.reload()

    held = hold(page, "**/api/cameras/porch/settings", "PATCH")
    button(page, "Apply").click()
    until(page, lambda: held)
    page.get_by_label("Sensitivity").press("Home")
    held[0].continue_()
    expect(page.get_by_text("confirmed its new settings")).to_be_visible()
    until(page, lambda: (settings()["sensitivity"], settings()["least_size"]) == (1, 0.0022))
    expect(page.get_by_label("Sensitivity")).to_have_attribute("aria-valuetext", "0%")
    expect(button(page, "Apply")).to_be_enabled()
    expect(page.locator("span.corner")).to_have_count(2)

    button(page, "Discard").click()
    page.reload()
    expect(page.get_by_label("Sensitivity")).to_have_attribute("aria-valuetext", "100%")
    expect(page.locator(".corner")).to_have_count(0)


def test_a_command_that_is_held_up_on_its_way_to_the_host_never_takes_effect(site, visit, settings):
    page = visit("/cameras/porch")
    expect(page.locator(".stage .caption")).to_have_text("Live")  # so the stream has given the host's time
    held = hold(page, "**/commands/disarm", "POST")
    button(page, "Disarm").click()
    [route] = until(page, lambda: held)
    deadline = float(route.request.headers["stillwatch-deadline"])
    assert deadline < time.time() + 5
    route.continue_(headers=route.request.headers | {"stillwatch-deadline": str(deadline - 5)})  # as if 5 s had passed
    expect(page.get_by_text("nothing was changed")).to_be_visible()
    assert site.get("/api/cameras/porch")["status"]["armed"]
