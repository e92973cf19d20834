"""The dashboard under a sub-path, behind a real nginx with HTTPS, configured as the manual says."""

import os
import shutil

import pytest
from playwright.sync_api import expect

from tests.host.web.browsing import button
from tests.host.web.videos import CLIP
from tests.rigs.certificates import Certificates
from tests.rigs.manual import examples
from tests.rigs.processes import Process, free_port
from tests.rigs.waiting import wait_until

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate {certificate}; ssl_certificate_key {key};
    {location}
  }}
}}
"""


@pytest.fixture
def proxy(site, tmp_path, cleanup):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    assert nginx, "nginx is not installed; `make test` installs it"
    port, certificates = free_port(), Certificates(tmp_path)
    [location] = examples("dashboard.md", "nginx")
    location = location.replace("http://127.0.0.1:8480", site.url)
    fields = {"port": port, "certificate": certificates.server, "key": certificates.server_key, "location": location}
    (tmp_path / "nginx.conf").write_text(CONFIGURATION.format(**fields))
    cleanup.enter_context(Process(nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"))
    wait_until((tmp_path / "nginx.pid").exists, "nginx to listen")
    return f"https://127.0.0.1:{port}/cams/"


def test_everything_stays_under_the_sub_path(site, proxy, open_page):
    camera = site.add_camera("porch")
    page, requested = open_page(ignore_https_errors=True), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{proxy}events?camera=porch")
    page.get_by_label("Password").fill(site.access.reset_password())
    page.keyboard.press("Enter")
    expect(page.get_by_text("No events match")).to_be_visible()
    [cookie] = page.context.cookies()
    assert (cookie["path"], cookie["secure"]) == ("/cams", True)

    id = site.ingester.add(camera, snapshot=True, clip=CLIP)
    page.locator(".event-card").click()
    page.reload()
    button(page, "Real").click()
    expect(button(page, "Real")).to_have_attribute("aria-pressed", "true")
    expect(page).to_have_url(f"{proxy}events/{id}?camera=porch")
    wait_until(lambda: page.locator("video").evaluate("video => video.currentTime > 0"), "the clip to play")
    for view in "Activity", "Settings", "Health", "Cameras":
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator("h1")).to_have_text(view)
        requested += page.locator("a[href]").evaluate_all("links => links.map(link => link.href)")
    button(page, "Log out").click()
    expect(page).to_have_url(f"{proxy}login")
    assert [url for url in requested if not url.startswith((proxy, "data:"))] == []


@pytest.mark.parametrize("prefix", ["cams", "//elsewhere.invalid", '/a"b', "/a/../b", "/a;b"])
def test_a_prefix_that_is_no_plain_path_is_refused(site, prefix):
    assert site.api.get("/", headers={"X-Forwarded-Prefix": prefix}).status_code == 400
