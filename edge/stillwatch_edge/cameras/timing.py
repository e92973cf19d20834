"""Measures how fast this machine decodes a camera's stream."""

import time
from collections.abc import Callable
from contextlib import closing
from itertools import dropwhile, islice
from typing import NamedTuple

from stillwatch.errors import SourceError
from stillwatch.settings.camera import CameraSettings
from stillwatch.video.decoded import DecodedVideo
from stillwatch.video.demuxer import Demuxer
from stillwatch.video.factory import open_source

SAMPLE_SECONDS, KEYFRAME_TIMEOUT = 2.0, 20.0


class Decoding(NamedTuple):
    codec: str
    width: int
    height: int
    rate: float
    """Frames a second that the camera sends."""
    possible_rate: float
    """Frames a second that this machine decodes, on all its cores."""


def time_decoding(
    address: str, settings: CameraSettings, timer: Callable[[], float] = time.perf_counter
) -> Decoding | None:
    """For the stream or video at `settings.source` or `settings.clip_source`. None for a folder of pictures."""
    with closing(open_source(address, certificate=settings.source_certificate)) as demuxer:
        if not isinstance(demuxer, Demuxer):
            return None
        video, codec = DecodedVideo(demuxer), demuxer.video.codec_context.name
        packets = islice(demuxer.packets(), round(demuxer.rate * (KEYFRAME_TIMEOUT + SAMPLE_SECONDS)))
        pictures = (packet for packet in packets if packet.stream is demuxer.video)
        count = max(2, round(demuxer.rate * SAMPLE_SECONDS))
        sample = list(islice(dropwhile(lambda packet: not packet.is_keyframe, pictures), count))
        if not sample:
            raise SourceError(f"{demuxer.name} sends no keyframe; set its keyframe interval to a few seconds")
        began = timer()  # only now, since reading goes at the camera's pace
        sizes = [(frame.width, frame.height) for frame in video.decode(sample)]
        return Decoding(codec, *sizes[-1], demuxer.rate, len(sizes) / (timer() - began))
