"""What the browser tests do in a page."""

import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.rigs.waiting import TIMEOUT

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True, "color_scheme": "dark"}
_SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@contextmanager
def chromium():
    """The headless shell. The whole browser also builds a window for each context, which doubles a test's cost."""
    program = shutil.which("chromium-headless-shell")
    assert program, "chromium-headless-shell is not installed; `make test` installs it"
    expect.set_options(timeout=TIMEOUT * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def set_hidden(page, hidden):
    """A headless browser's tabs are always visible."""
    page.evaluate(_SET_HIDDEN, hidden)


def middle(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def point_in(page, x, y, surface=".editor"):
    """From fractions of the picture to the page's pixels."""
    page.locator(surface).scroll_into_view_if_needed()
    box = page.locator(surface).bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def _touch(page, steps):
    """Each step is a time, a kind and a point. With its own times, a gesture is the same on a busy machine."""
    session = page.context.new_cdp_session(page)
    for when, kind, point in steps:
        points = [{"x": point[0], "y": point[1]}] if point else []
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": when})


def swipe(page, start, end):
    """A real touch gesture, which the browser may take for a scroll. It rests before it lifts, so there is no fling."""
    now = time.time()
    points = [[a + (b - a) * step / 6 for a, b in zip(start, end, strict=True)] for step in range(7)]
    moves = [(now - 0.4 + step / 30, "touchMove" if step else "touchStart", at) for step, at in enumerate(points)]
    _touch(page, [*moves, (now, "touchEnd", None)])


def double_tap(page, point, between=lambda: None):
    """To the page the taps are a quarter of a second apart, however long `between` takes."""
    now = time.time()
    _touch(page, [(now - 0.25, "touchStart", point), (now - 0.25, "touchEnd", None)])
    between()
    _touch(page, [(now, "touchStart", point), (now, "touchEnd", None)])


def add_shape(page, kind, start, end):
    """A rectangle or a line, drawn with one drag."""
    button(page, kind).click()
    drag(page, point_in(page, *start), point_in(page, *end))


def apply(page):
    button(page, "Apply").click()
    expect(page.get_by_text("confirmed its new settings")).to_be_visible()


def hold(page, pattern, method="GET"):
    """Hold back matching requests. Returns the list of them, each of which goes on with `continue_()`."""
    held = []
    page.route(pattern, lambda route: held.append(route) if route.request.method == method else route.continue_())
    return held


def until(page, condition):
    """Like `wait_until`, but the page's routes and listeners run meanwhile."""
    for _ in range(3000):
        if value := condition():
            return value
        page.wait_for_timeout(20)
    raise TimeoutError(f"waited in vain for {condition}")
