"""A clip of each event, cut on a second reading of the source, once the events are known."""

from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from stillwatch.imaging.frame import Frame
from stillwatch.video import Video, VideoWriter
from stillwatch_host.scanning.outcomes import Finding
from stillwatch_host.scanning.outputs import writer_for

MARGIN = 2.0
"""Seconds shown before and after the motion."""


class Cut(NamedTuple):
    start: float
    end: float
    stem: Path
    """The clip's path, less its suffix."""


def plan_cuts(findings: Iterable[Finding], folder: Path, source_stem: str) -> list[Cut]:
    """In order of start. Each is named by its source, and by its date and time or else its place in the source."""
    cuts: dict[Path, Cut] = {}
    for finding in findings:
        event = finding.event
        minutes, seconds = divmod(int(event.started), 60)
        when = (
            f"{finding.time:%Y-%m-%d_%H-%M-%S}" if finding.time else f"{minutes // 60}h{minutes % 60:02}m{seconds:02}s"
        )
        stem = folder / f"{source_stem}_{when}"
        stem = folder / f"{stem.name}_{event.number}" if stem in cuts else stem
        cuts[stem] = Cut(event.started - MARGIN, event.started + event.duration + MARGIN, stem)
    return list(cuts.values())


def encode_clips(frames: Iterable[Frame], video: Video, cuts: list[Cut]) -> dict[Cut, Path]:
    """For pictures that cannot be copied: photos, and those that are turned or have privacy zones."""
    waiting = deque(sorted(cuts))
    writing: dict[Cut, VideoWriter] = {}  # the margins of close events overlap
    paths = {}
    try:
        for frame in frames:
            for cut in [cut for cut in writing if frame.time > cut.end]:
                writing.pop(cut).close()
            while waiting and frame.time >= waiting[0].start:
                cut = waiting.popleft()
                paths[cut] = Path(f"{cut.stem}.mp4")
                writing[cut] = writer_for(video, paths[cut])
            if not waiting and not writing:
                break
            for writer in writing.values():
                writer.write(frame)
    finally:
        for writer in writing.values():
            writer.close()
    return paths
