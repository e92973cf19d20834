import time

from tests.rigs.waiting import TIMEOUT

TOP_LEFT = ((0, 0), (0.45, 0), (0.45, 0.45), (0, 0.45))


def corners(frame):
    return frame.luma[[0, 0, -1, -1], [0, -1, 0, -1]].tolist()


def read(camera, count=None):
    """The next captures; with no count, all of them."""
    captures, deadline = [], time.monotonic() + TIMEOUT
    while not camera.ended and len(captures) != count:
        assert time.monotonic() < deadline, f"only {len(captures)} frames: {camera.trouble}"
        if capture := camera.read(0.1):
            captures.append(capture)
    return captures
