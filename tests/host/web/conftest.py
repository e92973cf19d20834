import math
import re

import pytest

from stillwatch_host.recorder import presence
from tests.host.web.browsing import chromium
from tests.host.web.sites import Site
from tests.rigs.waiting import TIMEOUT

REFUSED = "Failed to load resource: (?!.*status of 500)"
LOGGED_OUT = "Failed to load resource: .*status of 401"  # a page's requests race with its own logout


@pytest.fixture(scope="module", autouse=True)
def cameras_never_fall_silent():
    """A test's camera sends one status, so in a slow run the host would call it offline part-way through."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(presence, "SILENCE_SECONDS", math.inf)
        yield


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Shared by a module's tests, each of which keeps to cameras of its own."""
    with Site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture
def own_site(tmp_path, cleanup):
    return cleanup.enter_context(Site(tmp_path))


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser):
    """Takes the options of a browser context. Any error in a page's console fails the test.

    The browser also logs each request that fails, which some tests provoke: those pass `failing_requests=True`.
    An internal server error fails even those.
    """
    contexts, errors = [], []

    def open_page(*, failing_requests=False, **options):
        usual = {
            "viewport": {"width": 1280, "height": 900},
            "locale": "en-GB",
            "timezone_id": "UTC",
            "reduced_motion": "reduce",
        }
        contexts.append(context := browser.new_context(**usual | options))
        context.set_default_timeout(TIMEOUT * 1000)

        def note(line):
            if line.type == "error" and not re.match(REFUSED if failing_requests else LOGGED_OUT, line.text):
                errors.append(f"{line.text} {line.location}")

        context.on("console", note)
        context.on("weberror", lambda failure: errors.append(failure.error.stack))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def visit(site, open_page):
    """Open one of the site's pages, already logged in. With a `clock`, the test can move the page's time."""

    def visit(path, *, at=site, clock=None, **options):
        page = open_page(base_url=at.url, **options)
        page.context.add_cookies([at.cookie])
        if clock:
            page.clock.install(time=clock)
        page.goto(path)
        return page

    return visit
