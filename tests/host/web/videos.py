"""A clip that matches a logged path: a bright block that crosses a dark picture."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from stillwatch.imaging.frame import Frame
from stillwatch.video import VideoWriter
from tests.host.tuning.logs import visitor

WIDTH, HEIGHT, RATE = 320, 240, 10


def film(sightings):
    """It starts a second before the first sighting, as `Journal.clip` says."""
    with TemporaryDirectory() as folder:
        with VideoWriter(path := Path(folder, "clip.mp4"), RATE) as writer:
            for index in range(RATE + sightings[-1].ms * RATE // 1000 + 1):
                picture = np.full((HEIGHT, WIDTH), 30, np.uint8)
                for seen in sightings:
                    if seen.ms == (index - RATE) * 1000 // RATE:
                        left, top, right, bottom = (np.array(seen.box) * (WIDTH, HEIGHT, WIDTH, HEIGHT)).astype(int)
                        picture[top:bottom, left:right] = 230
                writer.write(Frame.from_grey(picture, index / RATE))
        return path.read_bytes()


CLIP = film(visitor())
