from playwright.sync_api import expect

from tests.host.web.browsing import chromium
from tests.host.web.sites import Site
from tests.rigs.waiting import wait_until


def test_the_dashboard_shows_the_node_without_controls(start_node, cleanup, tmp_path):
    site = cleanup.enter_context(Site(tmp_path))
    node = start_node(site.broker)
    wait_until(lambda: (camera := site.recorder.camera("shed")) and camera.status)
    node.command("visit", "skip")
    (event,) = wait_until(lambda: [each for each in site.get("/api/events")["events"] if each["ending"]])

    browser = cleanup.enter_context(chromium())
    page = browser.new_page(base_url=site.url, extra_http_headers={"Authorization": f"Bearer {site.token}"})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))

    page.goto("/cameras/shed")
    expect(page.get_by_role("heading", name="shed", exact=True)).to_be_visible()
    expect(page.locator(".actions > *")).to_have_count(0)
    page.locator(f"a[href^='events/{event['id']}']").first.click()
    expect(page.locator(".stage .caption")).to_have_text("Masks only")
    expect(page.locator("canvas.mask")).to_be_visible()
    assert errors == []
