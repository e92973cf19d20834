"""What the browser tests do in a page."""

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True, "color_scheme": "dark"}
_SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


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


def swipe(page, start, end):
    """A real touch gesture, which the browser may take for a scroll."""
    session = page.context.new_cdp_session(page)
    for step in range(7):
        x, y = (a + (b - a) * step / 6 for a, b in zip(start, end, strict=True))
        touch = {"type": "touchMove" if step else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        session.send("Input.dispatchTouchEvent", touch)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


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
