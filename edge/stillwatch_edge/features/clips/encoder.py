"""H.264 in software, for sources that have no encoder of their own."""

from fractions import Fraction
from typing import Any

import av
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from stillwatch.imaging.frame import Frame
from stillwatch.video.planes import to_picture
from stillwatch_edge.cameras import Packet
from stillwatch_edge.cameras.source import KEYFRAME_SECONDS, bit_rate

_TICK = Fraction(1, 1_000_000)


class SoftwareEncoder:
    """The first frame sets the size, with at most `longest_side` pixels either way; later ones are scaled to it."""

    def __init__(self, first: Frame, longest_side: int, rate: float) -> None:
        scale = min(1, longest_side / max(first.width, first.height))
        width, height = (max(2, round(side * scale) & ~1) for side in (first.width, first.height))
        max_bit_rate = str(bit_rate(width, height, rate))
        self._codec: Any = av.CodecContext.create("libx264", "w")
        self._codec.width, self._codec.height, self._codec.pix_fmt = width, height, "yuv420p"
        self._codec.time_base, self._codec.framerate = _TICK, Fraction(round(rate))
        self._codec.thread_count = 1
        # It runs all day, so it has to be cheap. Without latency, each frame comes out as it goes in.
        self._codec.options = {
            "preset": "ultrafast",
            "tune": "zerolatency",
            "deblock": "0:0",
            "crf": "25",
            "maxrate": max_bit_rate,
            "bufsize": max_bit_rate,
            "colorspace": "smpte170m",
        }
        self._reformatter = VideoReformatter()
        self._keyframe_due = first.time

    def encode(self, frame: Frame) -> list[Packet]:
        picture = self._reformatter.reformat(to_picture(frame.in_video_range()), self._codec.width, self._codec.height)
        picture.pts, picture.time_base = round(frame.time / _TICK), _TICK
        if frame.time >= self._keyframe_due:  # by time, as a source may be far slower than its nominal rate
            picture.pict_type, self._keyframe_due = PictureType.I, frame.time + KEYFRAME_SECONDS
        return [Packet(frame.time, bytes(packet), packet.is_keyframe) for packet in self._codec.encode(picture)]
