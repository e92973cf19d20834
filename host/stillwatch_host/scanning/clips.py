"""A clip of each event.

An event's start is dated back by seconds, and holding that many large frames would take gigabytes. So clips are cut
on a second reading, once the events are known.
"""

from collections import deque
from collections.abc import Iterable
from pathlib import Path

from stillwatch.events.types import Event
from stillwatch.imaging.frame import Frame
from stillwatch.privacy import Blackout
from stillwatch.video import Video, VideoWriter

MARGIN = 2.0
"""Seconds shown before and after the motion."""


def cut_clips(
    frames: Iterable[Frame], video: Video, blackout: Blackout, events: Iterable[Event], folder: Path
) -> dict[int, Path]:
    """Write them from the `frames` of `video`, and return their paths by event number."""
    waiting = deque(sorted(events, key=lambda event: event.started))
    writing: dict[VideoWriter, float] = {}  # until when; the margins of close events overlap
    paths: dict[int, Path] = {}
    try:
        for frame in frames:
            for writer in [writer for writer, end in writing.items() if frame.time > end]:
                del writing[writer]
                writer.close()
            while waiting and frame.time >= waiting[0].started - MARGIN:
                event = waiting.popleft()
                paths[event.number] = folder / f"event-{event.number:03}.mp4"
                writer = VideoWriter(paths[event.number], video.rate, sample_aspect_ratio=video.sample_aspect_ratio)
                writing[writer] = event.started + event.duration + MARGIN
            if not waiting and not writing:
                break
            for writer in writing:
                writer.write(blackout.apply(frame))
    finally:
        for writer in writing:
            writer.close()
    return paths
