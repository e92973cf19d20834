"""A clip and masks that match a logged path: a bright block that crosses a dark picture."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from stillwatch.imaging.frame import Frame
from stillwatch.video import VideoWriter
from tests.host.tuning.logs import visitor

WIDTH, HEIGHT, RATE = 320, 240, 10


def _picture(seen, dark, bright):
    picture = np.full((HEIGHT, WIDTH), dark, np.uint8)
    if seen:
        left, top, right, bottom = (np.array(seen.box) * (WIDTH, HEIGHT, WIDTH, HEIGHT)).astype(int)
        picture[top:bottom, left:right] = bright
    return picture


def mask_of(seen):
    Image.fromarray(_picture(seen, 0, 255)).save(png := BytesIO(), "PNG")
    return png.getvalue()


def film(sightings):
    """It starts a second before the first sighting, as `Journal.clip` says."""
    with TemporaryDirectory() as folder:
        with VideoWriter(path := Path(folder, "clip.mp4"), RATE) as writer:
            for index, seen in enumerate([None] * RATE + sightings):
                writer.write(Frame.from_grey(_picture(seen, 30, 230), index / RATE))
        return path.read_bytes()


CLIP = film(visitor())
