"""The pictures behind a summary: chosen frames of clips, and the background."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO

import av
import numpy as np
from PIL import Image

from stillwatch.imaging.encoding import to_image
from stillwatch.imaging.frame import Frame
from stillwatch.video.planes import to_frame
from stillwatch_host.export.summary.tubes import decode_mask
from stillwatch_host.store import Store, StoredEvent

log = logging.getLogger(__name__)

Size = tuple[int, int]

_MIN_SEEK = 2.0  # seconds; a shorter gap is decoded, since a seek goes back to a keyframe
_TOLERANCE = 0.02  # seconds by which a frame may precede its mask's rounded time
_MAX_LAG = 0.5  # seconds. A frame that is later than this, after a gap in the clip, shows another moment
_BACKGROUND_SAMPLES = 5
_GREY = 40, 128, 128


def clip_frames(store: Store, event: StoredEvent, offsets: Sequence[float]) -> Iterator[Frame]:
    """The frames at those of these rising offsets that the clip covers. Each has its offset as its time."""
    if not (clip := store.pictures.clip(event)):
        return
    try:
        with av.open(str(clip)) as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_count = 1  # clips are decoded side by side
            stream.codec_context.options = {"skip_loop_filter": "all"}  # unseen once the picture is scaled down
            tick = float(stream.time_base or 0)
            origin = (stream.start_time or 0) * tick - (event.clip_start or 0)
            pictures = container.decode(stream)
            picture = next(pictures, None)
            for offset in offsets:
                wanted = origin + offset - _TOLERANCE
                if picture and wanted - (picture.time or 0) > _MIN_SEEK:
                    container.seek(int(wanted / tick), stream=stream)
                    pictures = container.decode(stream)
                while picture and (picture.time or 0) < wanted:
                    picture = next(pictures, None)
                if not picture:
                    return
                if (picture.time or 0) - wanted > _MAX_LAG:
                    continue
                usable = picture.format.name in ("yuv420p", "yuvj420p")
                yield to_frame(picture if usable else picture.reformat(format="yuv420p"), offset)
    except (av.FFmpegError, IndexError):
        log.warning("The clip of event %s cannot be read, so its objects show as silhouettes.", event.id)


def view_size(store: Store, event: StoredEvent) -> Size:
    """The size of the camera's pictures, or else of its masks."""
    peak = store.pictures.peak_mask(event)
    image = _empty_view(store, event) or (peak and decode_mask(peak.data))
    return image.size if image else (4, 3)


def background(store: Store, events: Sequence[StoredEvent], size: Size) -> Image.Image:
    """The temporal median of a few of these events' views, which removes whoever was in one of them."""
    distinct = list({event.id: event for event in events}.values())
    sampled = distinct[:: max(len(distinct) // _BACKGROUND_SAMPLES, 1)][:_BACKGROUND_SAMPLES]
    views = [view.resize(size, Image.Resampling.BILINEAR) for event in sampled if (view := _empty_view(store, event))]
    if not views:
        return Image.new("YCbCr", size, _GREY)
    return Image.frombytes(
        "YCbCr", size, np.sort([np.asarray(view) for view in views], axis=0)[len(views) // 2].tobytes()
    )


def _empty_view(store: Store, event: StoredEvent) -> Image.Image | None:
    """The first frame of the clip's lead-in, or else a snapshot."""
    for frame in clip_frames(store, event, [event.clip_start or 0]):
        return to_image(frame).convert("YCbCr")
    if snapshot := store.pictures.snapshot(event, "start"):
        with suppress(OSError):
            return Image.open(BytesIO(snapshot.data)).convert("YCbCr")
    return None
