"""Events as MP4: with their masks and boxes drawn in, or clean."""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from io import BytesIO
from itertools import chain, islice
from pathlib import Path

import numpy as np
from PIL import Image

from stillwatch.errors import SourceError, StillwatchError
from stillwatch.imaging import overlay
from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels
from stillwatch.video import VideoWriter, open_video
from stillwatch_host.playback import Playback
from stillwatch_host.store import Store, StoredEvent

log = logging.getLogger(__name__)

RATE = 10  # frames a second where there is no clip
MAX_SECONDS = 600  # seconds: above any event that a camera makes
_BACKGROUND_WIDTH, _BACKGROUND_GREY = 640, 40


def write_video(store: Store, events: Iterable[StoredEvent], path: Path, *, overlays: bool = True) -> None:
    """One event after another, at the size of the first."""
    with VideoWriter(path, RATE) as writer:
        start = 0.0
        for event in events:
            playback, end = Playback(store, event), start
            for offset, frame in _scene(store, event, playback):
                end = start + frame.time
                shown = replace(frame, time=end)
                if overlays:
                    mask = _decode(png) if (png := playback.mask_at(offset)) else None
                    shown = overlay.draw(shown, mask, playback.boxes_at(offset))
                writer.write(shown)
            start = end + 1 / RATE


def write_clean(store: Store, events: Iterable[StoredEvent], path: Path) -> None:
    """One event's clip is copied, with its sound. Several are joined by encoding them again, without it."""
    events = iter(events)
    first = list(islice(events, 2))
    if len(first) > 1:
        write_video(store, chain(first, events), path, overlays=False)
    elif first and (clip := store.pictures.clip(first[0])):
        shutil.copyfile(clip, path)
        os.truncate(path, min(first[0].clip_bytes, path.stat().st_size))  # it may have been growing
    else:
        raise StillwatchError("none of these events has a clip; leave out --clean for their snapshots and masks")


def _scene(store: Store, event: StoredEvent, playback: Playback) -> Iterator[tuple[float, Frame]]:
    """The clip, or else a still, with each frame's offset from the event's start."""
    if clip := store.pictures.clip(event):
        try:
            with open_video(clip) as video:
                yield from (((event.clip_start or 0) + frame.time, frame) for frame in video)
            return
        except SourceError:
            log.warning("The clip of event %s cannot be read, so its masks play alone.", event.id)
    still = _background(store, event, playback)
    for index in range(int(min(playback.length, MAX_SECONDS) * RATE) + 1):
        yield index / RATE, replace(still, time=index / RATE)


def _background(store: Store, event: StoredEvent, playback: Playback) -> Frame:
    if snapshot := store.pictures.snapshot(event):
        try:
            return Frame.from_rgb(np.asarray(Image.open(BytesIO(snapshot.data)).convert("RGB")), 0)
        except OSError:
            log.warning("The snapshot of event %s cannot be read.", event.id)
    width, height = Image.open(BytesIO(playback.masks[0].data)).size if playback.masks else (4, 3)
    rows = min(max(_BACKGROUND_WIDTH * height // width, 2), 4 * _BACKGROUND_WIDTH)
    return Frame.from_grey(np.full((rows, _BACKGROUND_WIDTH), _BACKGROUND_GREY, np.uint8), 0)


@lru_cache(maxsize=1)  # a mask serves several frames in a row
def _decode(png: bytes) -> Pixels | None:
    try:
        return np.asarray(Image.open(BytesIO(png)).convert("L"))
    except OSError:
        return None
