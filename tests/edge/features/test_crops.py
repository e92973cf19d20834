import threading
from io import BytesIO

import numpy as np
from PIL import Image

from tests.edge.running_daemon import records
from tests.rigs.waiting import wait_until

LABELLING = "stillwatch/porch/labelling"
LEFT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]


def crops_of_a_visit(daemon, subscriber):
    subscriber.wait_for("stillwatch/porch/status")
    subscriber.clear()
    daemon.visit()
    daemon.stop()
    subscriber.wait_for("stillwatch/porch/availability", b"offline")
    crops = [record for record in records(subscriber) if record.header.kind == "crop"]
    subscriber.clear()
    return crops


def test_without_a_host_that_labels_there_is_no_crop_and_no_thread(porch, subscriber):
    porch.visit()
    assert "crops" not in [thread.name for thread in threading.enumerate()]
    assert crops_of_a_visit(porch, subscriber) == []


def test_a_camera_remembers_that_a_host_labels_until_it_is_told_otherwise(start_daemon, subscriber):
    for said, wanted in (b"ON", True), (b"", True), (b"OFF", False), (b"", False):
        subscriber.publish(LABELLING, said, retain=True)
        porch = start_daemon()
        wait_until(lambda: porch.context.labelling == wanted)  # noqa: B023
        assert bool(crops_of_a_visit(porch, subscriber)) == wanted


def test_a_crop_shows_its_object_and_nothing_of_a_privacy_zone(start_daemon, subscriber):
    subscriber.publish(LABELLING, b"ON", retain=True)
    porch = start_daemon(privacy=[LEFT])
    wait_until(lambda: porch.context.labelling)
    hidden = []
    for header, jpeg in crops_of_a_visit(porch, subscriber):
        left, top, right, bottom = header.region
        assert left <= header.box[0] < header.box[2] <= right
        assert top <= header.box[1] < header.box[3] <= bottom
        pixels = np.asarray(Image.open(BytesIO(jpeg)).convert("L"))
        hidden += pixels[:, : max(int((0.5 - left) / (right - left) * pixels.shape[1]) - 1, 0)].ravel().tolist()
    assert max(hidden) < 30


def test_with_pictures_off_there_are_no_crops(start_daemon, subscriber):
    subscriber.publish(LABELLING, b"ON", retain=True)
    assert crops_of_a_visit(start_daemon(pictures=False), subscriber) == []
