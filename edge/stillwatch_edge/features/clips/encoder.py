"""H.264 in software, for sources that have no encoder of their own, and for video that may not be copied."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from stillwatch.imaging.frame import Frame
from stillwatch.imaging.throttle import Throttle
from stillwatch.settings.camera import CameraSettings
from stillwatch.video.packets import Packet, PacketDecoder, Track
from stillwatch.video.planes import to_picture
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
        self._track: Track | None = None

    def encode(self, frame: Frame) -> Iterator[Packet]:
        picture = self._reformatter.reformat(to_picture(frame.in_video_range()), self._codec.width, self._codec.height)
        picture.pts, picture.time_base = round(frame.time / _TICK), _TICK
        if frame.time >= self._keyframe_due:  # by time, as a source may be far slower than its nominal rate
            picture.pict_type, self._keyframe_due = PictureType.I, frame.time + KEYFRAME_SECONDS
        for packet in self._codec.encode(picture):
            self._track = self._track or Track.of_h264(bytes(packet))
            yield Packet(frame.time, bytes(packet), packet.is_keyframe, self._track)


class Transcoder:
    """Decodes a camera's packets, turns and blacks out the frames, and encodes them. It runs only during an event."""

    def __init__(self, alter: Callable[[Frame], Frame] | None, settings: CameraSettings, start: float) -> None:
        """Frames before `start` are only decoded."""
        self._alter, self._settings, self._start = alter, settings, start
        self._throttle = Throttle(settings.rate)
        self._track: Track | None = None
        self._decoder: PacketDecoder | None = None
        self._encoder: SoftwareEncoder | None = None

    def convert(self, packets: Iterable[Packet], *, last: bool) -> Iterator[Packet]:
        for packet in packets:
            if packet.track.is_sound:
                yield packet
                continue
            if packet.track is not self._track:  # the camera has reconnected, perhaps with another size
                yield from self._encode(None)
                self._track, self._decoder = packet.track, PacketDecoder(packet.track)
            yield from self._encode(packet)
        if last:
            yield from self._encode(None)

    def _encode(self, packet: Packet | None) -> Iterator[Packet]:
        for frame in self._decoder.decode(packet) if self._decoder else ():
            if frame.time >= self._start and self._throttle.admits(frame.time):
                shown = self._alter(frame) if self._alter else frame
                self._encoder = self._encoder or SoftwareEncoder(shown, self._settings.width, self._settings.rate)
                yield from self._encoder.encode(shown)
