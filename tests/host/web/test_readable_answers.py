"""What the page says is right, and can be read and used on a phone."""

import re
import shlex
import time
from datetime import UTC, datetime
from functools import partial

import pytest
from playwright.sync_api import expect

from stillwatch.protocol.records import MaskHeader
from stillwatch.protocol.topics import Subtopic
from stillwatch.system.services import HOST
from stillwatch_host.web.api.session import pair_command
from tests.host.cameras import Journal
from tests.host.tuning.logs import Log, visitor
from tests.host.web.browsing import PHONE, button, middle, point_in, swipe, until
from tests.host.web.videos import CLIP, mask_of


@pytest.fixture
def visit(visit):
    return partial(visit, failing_requests=True)


# For each frame that is drawn while the page is kept busy: how far the box and the mask are from the block in it.
MISALIGNMENTS = """() => new Promise((resolve) => {
  const [video, picture, errors] = [document.querySelector("video"), document.querySelector(".picture"), []];
  Object.assign(video, { currentTime: 1, playbackRate: 2, onended: () => resolve(errors) }).play();
  new MutationObserver(() => {
    const box = document.querySelector(".boxes rect")?.getBBox();
    if (!box) return;
    for (const [canvas, channel] of [[picture, 0], [document.querySelector(".mask:not([hidden])"), 3]]) {
      const row = canvas?.getContext("2d").getImageData(0, 0.7 * canvas.height, canvas.width, 1).data;
      const edge = row?.findIndex((value, at) => at % 4 === channel && value > 50);
      if (row) errors.push(Math.abs(edge / row.length - box.x));
    }
    for (const start = performance.now(); performance.now() - start < 80; );
  }).observe(document.querySelector(".boxes"), { childList: true });
})"""


def drafted(page):
    return page.evaluate("JSON.parse(Object.values(sessionStorage)[0]).values")


def test_the_welcome_page_names_the_broker_in_use(own_site, visit):
    page = visit("/", at=own_site)
    expect(page.locator(".welcome")).to_contain_text(own_site.broker.url)
    expect(page.locator(".welcome")).not_to_contain_text("stillwatch pair")


def test_the_welcome_page_gives_a_pair_command_that_works(launch, open_page, tmp_path):
    options = "--data", tmp_path / "my data", "--listen", "0", "--broker-listen", "127.0.0.1:0"
    serve = launch("stillwatch", "serve", *options)
    serve.wait_for_output("Dashboard:")
    password, url = (re.search(rf"{label}: (\S+)", serve.stdout)[1] for label in ("Password", "Dashboard"))
    page = open_page()
    page.goto(url)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    command = page.locator("pre", has_text="pair").text_content()
    launch(*shlex.split(command)).wait_for_output('username: "porch"')


def test_the_services_pair_command_needs_sudo():
    assert pair_command(HOST.state) == "sudo stillwatch pair porch"


def test_six_cameras_fit_a_phone_and_motion_is_at_the_top(site, visit):
    *_, last = (site.add_camera(f"camera-{number}") for number in range(6))
    page = visit("/", **PHONE)
    last.publish(Subtopic.MOTION, b"ON")
    expect(page.get_by_role("link", name="Motion at camera-5")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Open camera-5")).to_be_in_viewport(ratio=1)
    page.get_by_role("heading", name="camera-5").tap()
    expect(page.locator("h1")).to_have_text("camera-5")


def test_box_and_mask_are_drawn_on_their_own_frame_when_the_page_is_busy(site, visit):
    log = Log(site.store, "synchronised")
    id = log.add(visitor())
    masks = [
        log.journal.add(MaskHeader, time.time(), mask_of(seen), event=id, offset=seen.ms / 1000)
        for seen in visitor()[1::2]
    ]
    site.ingester.write(masks + log.journal.clip(id, CLIP), "synchronised")
    page = visit(f"/events/{id}")
    expect(button(page, "Tracks")).to_be_visible()
    until(page, lambda: page.locator("video").evaluate("video => video.readyState >= 2"))
    errors = page.evaluate(MISALIGNMENTS)
    assert errors
    assert max(errors) < 0.013  # half of what the block moves in a frame


def test_activity_gives_its_figures_for_one_camera_or_all(site, visit):
    site.add_camera("drive", zones=[{"name": "gate", "points": [[0, 0], [1, 0], [1, 1]]}])
    noon = datetime.now(UTC).replace(hour=12, minute=30).timestamp()
    log = Log(site.store, "drive")
    for number in range(8):
        log.add(visitor(seconds=1), ago=time.time() - noon + 86_400 * (1 + number % 2))
    page = visit("/activity?camera=drive", **PHONE)
    expect(page.locator(".legend")).to_contain_text("8 passed")
    expect(page.locator(".bars b")).to_have_text(["4", "4"])
    expect(page.locator(".charts dd").last).to_have_text("12:00")
    expect(page.get_by_text("That hour had 8 events, summed over all 7 days")).to_be_visible()
    page.get_by_label("Zone").select_option("gate")
    expect(page.locator(".charts dd").first).to_have_text("0")
    page.get_by_label("Camera").select_option(label="All cameras")
    expect(page).to_have_url(re.compile("/activity$"))
    expect(page.locator(".heat-map", has_text="drive")).to_contain_text("8 events")


def test_an_evening_can_be_chosen_on_a_phone(site, visit):
    journal, midnight = Journal("evening"), datetime(2026, 6, 20, tzinfo=UTC).timestamp()
    for hour in 9, 18, 22:
        site.ingester.add(journal, midnight + 3600 * hour + 60)
    page = visit("/events?camera=evening&since=2026-06-20T00:00:00Z&until=2026-06-21T00:00:00Z", **PHONE)
    expect(page.locator(".event-card")).to_have_count(3)
    assert page.locator(".hour").first.bounding_box()["width"] >= 36
    page.get_by_label("From").select_option(label="18:00")
    expect(page.locator(".event-card strong")).to_have_text(["22:01:00", "18:01:00"])


def test_small_and_thin_zones_can_be_edited_by_touch_and_named_in_any_script(site, visit):
    site.add_camera("touched")
    page = visit("/settings/touched", **PHONE)
    button(page, "Watch zone").tap()
    for corner in (0.4, 0.5), (0.5, 0.5), (0.5, 0.54), (0.4, 0.54):
        page.touchscreen.tap(*point_in(page, *corner))
    button(page, "Finish").tap()
    assert len(drafted(page)["zones"][0]["points"]) == 4

    x, y = middle(button(page, "Move watch-1"))
    swipe(page, (x, y), (x - 72, y))
    [zone] = drafted(page)["zones"]
    assert [x for x, _ in zone["points"]] == pytest.approx([0.2, 0.3, 0.3, 0.2], abs=0.02)
    page.touchscreen.tap(*middle(button(page, "Corner 4 of watch-1")))
    button(page, "Remove corner").tap()
    expect(page.locator("button.corner")).to_have_count(3)

    page.locator(".zone-row").get_by_label("Least size").select_option(label="1%")
    for typed, name in ("Двор", "dvor"), ("Straße", "strasse"), ("庭", "strasse"):
        page.get_by_label("Zone name").fill(typed)
        page.get_by_label("Zone name").press("Enter")
        [zone] = drafted(page)["zones"]
        assert (zone["title"], zone["name"], zone["least_size"]) == (typed, name, 0.01)
        expect(page.locator(".zone-name")).to_have_text(typed)


def test_the_back_arrow_returns_to_the_card(site, visit):
    log = Log(site.store, "returned")
    ids = [log.add(visitor(seconds=0.5)) for _ in range(40)]
    page = visit("/events?camera=returned", **PHONE)
    page.locator(f"[href*='{ids[5]}?']").tap()
    page.get_by_role("link", name="older event").tap()
    expect(page).to_have_url(re.compile(f"{ids[4]}\\?"))
    page.get_by_role("link", name="Back", exact=True).tap()
    expect(page.locator(f".event-card[href*='{ids[4]}?']")).to_be_in_viewport()


def test_downloads_are_named_in_local_time_and_a_missing_clip_is_called_that(site, visit):
    id = site.ingester.add(
        Journal("named"), datetime(2026, 6, 20, 22, tzinfo=UTC).timestamp(), snapshot=True, clip=CLIP
    )
    page = visit(f"/events/{id}", timezone_id="Asia/Tokyo")
    for link, ending in ("Download", "mp4"), ("With boxes", "boxes.mp4"):
        with page.expect_download() as download:
            page.get_by_role("link", name=link).click()
        assert download.value.suggested_filename == f"named-2026-06-21-070000.{ending}"
        assert (download.value.path().read_bytes() == CLIP) == (link == "Download")
    site.store.pictures.clip(site.store.events.get(id)).unlink()
    page.reload()
    expect(page.locator(".stage .caption")).to_contain_text("The clip's file is gone")


def test_an_unknown_address_gets_a_page_and_a_program_gets_json(site, visit):
    expect(visit("/no/such/place").get_by_text("The dashboard has no page at this address")).to_be_visible()
    assert site.api.get("/no/such/place").json() == {"detail": "Not Found"}
