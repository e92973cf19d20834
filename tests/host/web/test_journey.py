"""From the first login to a tuned camera: Chromium, `stillwatch serve`, Mosquitto and the daemon."""

import re

from playwright.sync_api import expect

from tests.edge.running_daemon import RunningDaemon
from tests.host.web.sites import daemon_settings
from tests.rigs.waiting import wait_until

# Where the clip differs most from its first frame, and the box that is drawn over it, as fractions of the width.
VISITOR_AND_BOX = """async (seconds) => {
  const video = document.querySelector("video");
  const context = new OffscreenCanvas(80, 1).getContext("2d");
  context.imageSmoothingQuality = "high";
  async function columnsAt(time) {
    await new Promise((resolve) => Object.assign(video, { onseeked: resolve, currentTime: time }));
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    context.drawImage(video, 0, 0, 80, 1);
    return context.getImageData(0, 0, 80, 1).data;
  }
  const [empty, visited] = [await columnsAt(0), await columnsAt(seconds)];
  const change = [...visited].map((value, index) => Math.abs(value - empty[index]));
  const { x, width } = document.querySelector(".boxes rect").getBBox();
  return [x, (change.indexOf(Math.max(...change)) + 0.5) / change.length, x + width];
}"""


def draw_zone(page, kind, corners):
    page.get_by_role("button", name=f"{kind} zone").click()
    size = page.locator(".editor").bounding_box()
    for x, y in corners:
        page.locator(".editor").click(position={"x": x * size["width"], "y": y * size["height"]})
    page.get_by_role("button", name="Close the outline").click()


def apply(page):
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("porch confirmed its new settings")).to_be_visible()


def test_log_in_watch_mark_tune_and_see_the_camera_obey(broker, subscriber, launch, cleanup, tmp_path, open_page):
    serve = launch("stillwatch", "serve", "--data", tmp_path / "data", "--listen", "0", "--broker", broker.url)
    serve.wait_for_output("Dashboard:")
    password, url = (re.search(rf"{label}: (\S+)", serve.stdout)[1] for label in ("Password", "Dashboard"))

    page = open_page(base_url=url)
    page.goto("/")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Add your first camera")).to_be_visible()
    porch = cleanup.enter_context(RunningDaemon(daemon_settings("porch", broker, tmp_path, rate=10)))
    expect(page.locator(".camera .caption")).to_have_text("Live")

    page.get_by_role("link", name="Events", exact=True).click()
    expect(page.get_by_text("Nothing has moved yet", exact=True)).to_be_visible()
    porch.visit()
    page.locator(".event-card").click()

    video = page.locator(".player video")
    wait_until(lambda: video.evaluate("video => video.currentTime > 0"), "the clip to play")
    page.get_by_label("Speed").select_option("2")
    assert video.evaluate("video => (video.pause(), video.playbackRate)") == 2
    event = page.request.get(page.url.replace("/events/", "/api/events/")).json()
    for share in (0.35, 0.65):
        left, visitor, right = page.evaluate(VISITOR_AND_BOX, share * event["duration"] - event["clip_start"])
        assert left < visitor < right < left + 0.4
        expect(page.locator("canvas.mask")).to_be_visible()
    page.get_by_role("button", name="Real").click()
    expect(page.get_by_role("button", name="Real")).to_have_attribute("aria-pressed", "true")

    page.get_by_role("link", name="Settings").click()
    draw_zone(page, "Watch", [(0.05, 0.03), (0.95, 0.03), (0.5, 0.12)])  # the sky
    expect(page.locator(".apply-bar")).to_contain_text("Would have dropped 1 of 1 event, including 1 marked real")
    expect(page.locator(".tuner .event-card")).to_have_count(1)
    apply(page)
    subscriber.clear()
    porch.visit()

    draw_zone(page, "Watch", [(0.05, 0.2), (0.95, 0.2), (0.95, 0.98), (0.05, 0.98)])
    page.get_by_label("Zone name").last.fill("Allée Nord")
    page.keyboard.press("Tab")
    expect(page.locator(".apply-bar")).to_contain_text("Would have dropped none of 1 event")
    apply(page)
    assert not subscriber.on("stillwatch/porch/event")
    porch.visit()
    subscriber.wait_for("stillwatch/porch/zone/allee-nord/motion")
    page.get_by_role("link", name="Events", exact=True).click()
    expect(page.locator(".event-card .muted")).to_have_text(["porch · Allée Nord", "porch"])

    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Password")).to_be_visible()
    assert "Traceback" not in serve.output
