"""Composites the scheduled tubes over the background, and writes the video. Only nearby tubes are in memory."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from stillwatch.errors import StillwatchError
from stillwatch.events.types import Box
from stillwatch.imaging.frame import Frame
from stillwatch.video import VideoWriter
from stillwatch_host.export.summary.cutouts import Cutout, cut_out
from stillwatch_host.export.summary.footage import Size, background, view_size
from stillwatch_host.export.summary.schedule import schedule
from stillwatch_host.export.summary.tubes import RATE, Tube, find_tubes
from stillwatch_host.store import EventFilter, Store

MAX_EVENTS = 5000
_LONGER_SIDE = 960
_BACKGROUND_FRAMES = 8 * RATE  # how often the background is renewed, so that it follows the daylight
_LOOK_AHEAD = 2 * RATE  # frames by which cutting runs ahead of compositing
_BATCH = 4  # tubes of one event that share a reading of its clip
_DAY = 86_400
_BLACK = 0, 128, 128


class Appearance(NamedTuple):
    """Where one object is in the summary, so that a click can open its event."""

    event: str
    start: float
    """Seconds into the summary."""
    boxes: list[Box]
    """One for each frame from then on, in fractions of the summary's picture."""


class Summary(NamedTuple):
    duration: float
    events: int
    appearances: list[Appearance]


def write_summary(
    store: Store,
    where: EventFilter,
    path: Path,
    progress: Callable[[float], object] = lambda share: None,
    timezone: tzinfo | None = None,
) -> Summary:
    """Write an MP4 of the matching motion events. Cameras play in turn, each fitted into the first one's picture.

    `progress` gets the share that is done, and may raise to cancel. Times are local unless `timezone` is given.
    Raises StillwatchError if there is nothing to show, or too much, or if an event is deleted meanwhile.
    """
    sections = [(tubes, schedule(tubes)) for tubes in _tubes_by_camera(store, where)]
    total, written, appearances = sum(length for _, length in sections), 0, []
    canvas = _fitted(view_size(store, sections[0][0][0].event), (_LONGER_SIDE, _LONGER_SIDE))
    with ThreadPoolExecutor(os.cpu_count(), "summary") as pool, VideoWriter(path, RATE) as writer:
        for tubes, length in sections:
            size = _fitted(view_size(store, tubes[0].event), canvas)
            for tube in tubes:
                boxes = [_centred(box, size, canvas) for box in tube.boxes]
                appearances.append(Appearance(tube.event.id, (written + tube.start) / RATE, boxes))
            for image in _composites(store, tubes, length, size, pool, timezone):
                luma, u, v = (image if size == canvas else ImageOps.pad(image, canvas, color=_BLACK)).split()
                chroma = np.asarray(u.reduce(2)), np.asarray(v.reduce(2))
                writer.write(Frame(written / RATE, np.asarray(luma), chroma, full_range=True))
                written += 1
                progress(written / total)
    shown = {appearance.event for appearance in appearances}
    if not all(map(store.events.get, shown)):
        raise StillwatchError("an event was deleted while the summary was being made; make it again")
    return Summary(total / RATE, len(shown), appearances)


def _tubes_by_camera(store: Store, where: EventFilter) -> list[list[Tube]]:
    events = list(islice(store.events.each(replace(where, kind="motion")), MAX_EVENTS + 1))
    if len(events) > MAX_EVENTS:
        raise StillwatchError(f"a summary takes at most {MAX_EVENTS:,} events; choose a shorter time or one camera")
    by_camera: dict[str, list[Tube]] = defaultdict(list)
    for event in events:
        by_camera[event.camera] += find_tubes(store, event)
    if not any(by_camera.values()):
        raise StillwatchError("no motion event with masks matches, so there is nothing to summarise")
    return [tubes for _, tubes in sorted(by_camera.items()) if tubes]


def _fitted(size: Size, limit: Size) -> Size:
    """The largest even size of this shape within the limit."""
    scale = min(limit[0] / size[0], limit[1] / size[1])
    width, height = (max(2, round(side * scale / 2) * 2) for side in size)
    return width, height


def _centred(box: Box, size: Size, canvas: Size) -> Box:
    """From fractions of a view to fractions of the canvas, in whose middle the view lies."""
    shares = size[0] / canvas[0], size[1] / canvas[1]
    left, top, right, bottom = (side * share + (1 - share) / 2 for side, share in zip(box, shares * 2, strict=True))
    return left, top, right, bottom


def _composites(
    store: Store, tubes: list[Tube], length: int, size: Size, pool: Executor, timezone: tzinfo | None
) -> Iterator[Image.Image]:
    by_event = [list(group) for _, group in groupby(tubes, lambda tube: tube.event.id)]
    batches = [group[at : at + _BATCH] for group in by_event for at in range(0, len(group), _BATCH)]
    waiting = deque(sorted(batches, key=_first_frame))
    cutting: deque[tuple[int, Future[dict[Tube, list[Cutout]]]]] = deque()
    showing: dict[Tube, tuple[list[Cutout], Image.Image]] = {}
    time_format = "%H:%M" if tubes[-1].event.started - tubes[0].event.started < _DAY else "%d %b %H:%M"
    for now in range(length):
        while waiting and (first := _first_frame(waiting[0])) <= now + _LOOK_AHEAD:
            cutting.append((first, pool.submit(cut_out, store, waiting.popleft(), size)))
        while cutting and cutting[0][0] <= now:
            for tube, cutouts in cutting.popleft()[1].result().items():
                seen = datetime.fromtimestamp(tube.event.started + tube.offsets[0], timezone)
                showing[tube] = cutouts, _caption(seen.strftime(time_format))
        if now % _BACKGROUND_FRAMES == 0:
            nearby = [tube.event for tube in tubes if now - len(tube) < tube.start < now + _BACKGROUND_FRAMES]
            view = background(store, nearby or [tubes[0].event], size)
        showing = {tube: parts for tube, parts in showing.items() if now < tube.start + len(tube)}
        visible = [
            (parts[now - tube.start], caption) for tube, (parts, caption) in showing.items() if tube.start <= now
        ]
        yield _composite(view, visible)


def _first_frame(tubes: Sequence[Tube]) -> int:
    return min(tube.start for tube in tubes)


def _composite(view: Image.Image, visible: list[tuple[Cutout, Image.Image]]) -> Image.Image:
    image = view.copy()
    visible.sort(key=lambda pair: pair[0].corner[1] + pair[0].picture.height)  # lower in the view is nearer
    for cutout, _ in visible:
        image.paste(cutout.picture, cutout.corner, cutout.alpha)
    for ((left, top), picture, _), caption in visible:
        middle = left + (picture.width - caption.width) // 2
        image.paste(caption, (min(max(middle, 0), image.width - caption.width), max(top - caption.height // 2, 0)))
    return image


def _caption(text: str) -> Image.Image:
    font = ImageFont.load_default(15)
    caption = Image.new("L", (round(font.getlength(text)) + 8, 20), 20)
    ImageDraw.Draw(caption).text((4, 1), text, 255, font)
    return caption.convert("YCbCr")
