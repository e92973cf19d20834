"""Cropping a recorded event's objects from its clip, for events that came without crops."""

from collections import defaultdict
from pathlib import Path

from stillwatch.events.rules import motion_sightings
from stillwatch.events.types import Box
from stillwatch.protocol.crops import Crop, CropSchedule, cut
from stillwatch.settings.rules import Rules
from stillwatch.video import open_video
from stillwatch_host.store.tracks import Tracks

TOLERANCE = 0.01  # seconds by which rounding may put a frame before its sighting
MAX_LAG = 0.25  # seconds. A frame that is later than this, after a gap in the clip, no longer fits the box


def crops_from_clip(clip: Path, clip_start: float, tracks: Tracks) -> list[tuple[int, float, Crop]]:
    """The crops that the camera would have taken, each with its object and its offset from the event's start."""
    moments, found = _moments(tracks), list[tuple[int, float, Crop]]()
    with open_video(clip, threads=1) as video:
        zero = None
        for frame in video:
            zero = frame.time - clip_start if zero is None else zero
            while moments and moments[-1][0] <= frame.time - zero + TOLERANCE:
                offset, objects = moments.pop()
                if frame.time - zero - offset <= MAX_LAG:
                    found += [(id, offset, cut(frame, box)) for id, box in objects]
            if not moments:
                break
    return found


def _moments(tracks: Tracks) -> list[tuple[float, list[tuple[int, Box]]]]:
    """When to crop which objects, latest first."""
    frames: defaultdict[float, list[tuple[int, Box]]] = defaultdict(list)
    for sighting in motion_sightings(tracks, tracks.rules or Rules()):
        if sighting.ms >= 0:
            frames[sighting.ms / 1000].append((sighting.track, sighting.box))
    schedule = CropSchedule()
    return [(offset, due) for offset in sorted(frames) if (due := schedule.take(offset, frames[offset]))][::-1]
