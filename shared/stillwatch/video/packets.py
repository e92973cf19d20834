"""Compressed video and sound, which outlive the connection that they came from."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from io import BytesIO
from typing import Any, NamedTuple, Self

import av

from stillwatch.imaging.frame import Frame
from stillwatch.video.conversion import Converter
from stillwatch.video.planes import to_frame
from stillwatch.video.rotation import quarter_turns

TICK = Fraction(1, 90_000)
COPIED_CODECS = ("h264", "hevc")


class Track:
    """A stream's codec parameters: what a decoder or a muxer needs besides its packets."""

    def __init__(self, stream: Any) -> None:
        codec = stream.codec_context
        self.codec: str = codec.name
        self.is_sound: bool = stream.type == "audio"
        self.reorders = not self.is_sound and bool(codec.has_b_frames)
        self.has_header = bool(codec.extradata)
        shape = codec.sample_rate if self.is_sound else (codec.width, codec.height)
        self._identity = self.codec, shape, codec.extradata
        self._template = _detached(stream)

    @classmethod
    def of_h264(cls, keyframe: bytes) -> Self:
        """From a keyframe in Annex B form that carries its own headers."""
        with av.open(BytesIO(keyframe), "r", "h264") as bare:
            return cls(bare.streams.video[0])

    def matches(self, other: "Track") -> bool:
        """Whether the other's packets can follow this one's in a file, as after a reconnection they usually can."""
        return self._identity == other._identity

    def add_to(self, container: Any) -> Any:
        return copy_stream(container, self._template)

    def decoder(self) -> Any:
        return _detached(self._template).codec_context


class Packet(NamedTuple):
    time: float
    """When it is shown or heard, in seconds. With B-frames, that is not the order in which packets come."""
    data: bytes
    keyframe: bool
    """Video can be decoded from here on. Never true of sound."""
    track: Track

    def to_av(self) -> Any:
        packet = av.Packet(len(self.data))  # with the padding that decoders read into
        packet.update(self.data)
        packet.pts, packet.time_base = round(self.time / TICK), TICK
        return packet


class PacketDecoder:
    """Decodes one track's packets, from a keyframe on. Damaged ones are passed over."""

    def __init__(self, track: Track) -> None:
        self._codec, self._converter = track.decoder(), Converter()
        self._codec.thread_count = 1  # each further thread holds frames of its own

    def decode(self, packet: Packet | None) -> Iterator[Frame]:
        """The frames that are now ready. None gives those that are left."""
        try:
            pictures = self._codec.decode(packet and packet.to_av())
        except av.FFmpegError:
            return
        for picture in pictures:
            if picture.pts is not None:
                upright = self._converter.convert(picture, quarter_turns(picture, None))
                yield to_frame(upright, float(picture.pts * TICK))

    def decode_all(self, packets: Iterable[Packet]) -> Iterator[Frame]:
        for packet in (*packets, None):
            yield from self.decode(packet)


def copy_stream(container: Any, template: Any) -> Any:
    if hasattr(container, "add_stream_from_template"):
        # Unless it is opaque, PyAV 14 opens an encoder, and writes that one's header in place of the stream's own.
        return container.add_stream_from_template(template, opaque=True)
    return container.add_stream(template=template)  # PyAV before 14


def _detached(stream: Any) -> Any:
    """A copy in a container that is never written, which is PyAV's only way to copy codec parameters."""
    return copy_stream(av.open(BytesIO(), "w", "null"), stream)
