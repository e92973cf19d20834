import time

from tests.rigs.waiting import PATIENCE


def read(camera, count=None):
    """The next captures; with no count, all of them."""
    captures, deadline = [], time.monotonic() + PATIENCE
    while not camera.ended and len(captures) != count:
        assert time.monotonic() < deadline, f"only {len(captures)} frames: {camera.trouble}"
        if capture := camera.read(0.1):
            captures.append(capture)
    return captures
