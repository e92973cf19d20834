"""Tubes: each object's boxes over time, at the moments for which its event has a mask."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from io import BytesIO
from operator import attrgetter

from PIL import Image

from stillwatch.events.rules import motion_sightings
from stillwatch.events.types import Box, Sighting
from stillwatch.settings.rules import Rules
from stillwatch.video.stills import PICTURE_ERRORS
from stillwatch_host.store import Picture, Store, StoredEvent

RATE = 12
"""Frames a second. Each frame shows an object's next mask, and cameras send five a second, so objects move faster."""

MAX_FRAMES = 40
_MAX_MISMATCH_MS = 150  # between a mask and the sighting that gives its box


@dataclass(slots=True, eq=False)
class Tube:
    event: StoredEvent
    offsets: list[float]
    """For each frame, seconds from the event's start."""
    boxes: list[Box]
    start: int = 0
    """The frame of the summary at which it appears."""

    def __len__(self) -> int:
        return len(self.offsets)


def find_tubes(store: Store, event: StoredEvent) -> list[Tube]:
    """One for each object that counted as motion, or one for all that moved if the camera sends no tracks."""
    masks = store.pictures.masks(event)
    paths = [_path_of_track(track, masks) for track in _tracks_in_motion(store, event)] or [_path_of_masks(masks)]
    windows = [dict(_best_window(path)) for path in paths if path]
    tubes = [Tube(event, list(window), list(window.values())) for window in windows]
    return sorted(tubes, key=lambda tube: tube.offsets[0])


def decode_mask(png: bytes) -> Image.Image | None:
    try:
        return Image.open(BytesIO(png)).convert("L")
    except PICTURE_ERRORS:
        return None


def _tracks_in_motion(store: Store, event: StoredEvent) -> list[list[Sighting]]:
    if not (log := store.tracks.of(event)):
        return []
    tracks = defaultdict(list)
    for sighting in log:
        tracks[sighting.track].append(sighting)
    in_motion = {sighting.track for sighting in motion_sightings(log, log.rules or Rules())}
    return [tracks[id] for id in sorted(in_motion)]


def _path_of_track(track: list[Sighting], masks: list[Picture]) -> list[tuple[float, Box]]:
    path = []
    for mask in masks:
        ms = round(mask.offset * 1000)
        index = bisect_left(track, ms, key=attrgetter("ms"))
        mismatch, box = min((abs(near.ms - ms), near.box) for near in track[max(index - 1, 0) : index + 1])
        if mismatch <= _MAX_MISMATCH_MS:
            path.append((mask.offset, box))
    return path


def _path_of_masks(masks: list[Picture]) -> list[tuple[float, Box]]:
    path = []
    for offset, png in masks:
        if (mask := decode_mask(png)) and (bounds := mask.getbbox()):
            left, top, right, bottom = bounds
            path.append((offset, (left / mask.width, top / mask.height, right / mask.width, bottom / mask.height)))
    return path


def _best_window(path: list[tuple[float, Box]]) -> list[tuple[float, Box]]:
    """At most `MAX_FRAMES` of a path, around the moment at which the object is largest."""
    areas = [(right - left) * (bottom - top) for _, (left, top, right, bottom) in path]
    first = max(0, min(areas.index(max(areas)) - MAX_FRAMES // 2, len(path) - MAX_FRAMES))
    return path[first : first + MAX_FRAMES]
