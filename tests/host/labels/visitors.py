"""Crops of simulated visitors, and records that carry them."""

import time
from functools import cache

import numpy as np

from stillwatch.protocol.crops import cut
from stillwatch.protocol.records import CropHeader
from stillwatch.simulation import Car, Scene, Walker, crossing

ACTORS = {"person": Walker, "vehicle": Car}


@cache
def view(kind):
    """A frame with the visitor in the middle, and its true box."""
    scene = Scene([ACTORS[kind](crossing(0, 4))], width=640, height=360)
    rows, columns = np.nonzero(scene.mask(2))
    box = columns.min() / 640, rows.min() / 360, columns.max() / 640, rows.max() / 360
    return scene.frame(2), tuple(map(float, box))


@cache
def crop_of(kind):
    return cut(*view(kind))


def crop_record(journal, event, kind, object=1, offset=0.0):
    jpeg, box, region = crop_of(kind)
    return journal.add(CropHeader, time.time(), jpeg, event=event, object=object, offset=offset, box=box, region=region)
