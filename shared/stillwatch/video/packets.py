"""Compressed video and sound, which outlive the connection that they came from."""

import os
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
_BEFORE_PYAV_14 = not hasattr(av.container.OutputContainer, "add_stream_from_template")
_LAYOUTS = "mono", "stereo"


class Track:
    """A stream's codec parameters: what a decoder or a muxer needs besides its packets."""

    def __init__(self, stream: Any) -> None:
        codec = stream.codec_context
        self.codec: str = codec.name
        self.is_sound: bool = stream.type == "audio"
        self.reorders = not self.is_sound and bool(codec.has_b_frames)
        self.header: bytes | None = codec.extradata
        if self.is_sound:
            self._shape = {"sample_rate": codec.sample_rate, "layout": _LAYOUTS[codec.channels > 1]}
        else:
            self._shape = {"width": codec.width, "height": codec.height}
        self._template = _hold(stream)

    @classmethod
    def of_h264(cls, keyframe: bytes) -> Self:
        """From a keyframe in Annex B form that carries its own headers."""
        with av.open(BytesIO(keyframe), "r", "h264") as bare:
            return cls(bare.streams.video[0])

    def matches(self, other: "Track") -> bool:
        """Whether the other's packets can follow this one's in a file, as after a reconnection they usually can."""
        return (self.codec, self.header, self._shape) == (other.codec, other.header, other._shape)

    def add_to(self, container: Any) -> Any:
        return copy_stream(container, self._template)

    def decoder(self) -> Any:
        """For video, a new one, since one that belongs to a container keeps its frames until garbage is collected."""
        if self.is_sound and not _BEFORE_PYAV_14:  # some, such as G.726, need parameters that PyAV cannot set
            return _hold(self._template).codec_context
        decoder = av.CodecContext.create(self.codec, "r")
        for name, value in (self._shape | ({"extradata": self.header} if self.header else {})).items():
            setattr(decoder, name, value)
        return decoder


class Packet(NamedTuple):
    time: float
    """When it is shown or heard, in seconds. With B-frames, that is not the order in which packets come."""
    data: bytes
    keyframe: bool
    """Video can be decoded from here on. Never true of sound."""
    track: Track

    def to_av(self, ticks: int = 0) -> Any:
        """`ticks` is its duration, which matters only for a file's last frame."""
        packet = av.Packet(len(self.data))  # with the padding that decoders read into
        packet.update(self.data)
        try:
            packet.is_keyframe, packet.duration = self.keyframe, ticks
        except AttributeError:  # the PyAV 10 of Debian 12
            packet = _flagged_as_keyframe(self.data) if self.keyframe else packet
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


def _hold(stream: Any) -> Any:
    """A stream in a container that is never written is PyAV's only way to keep a copy of codec parameters."""
    holder = av.open(os.devnull, "w", "null")
    copy = copy_stream(holder, stream)
    if _BEFORE_PYAV_14:
        holder.start_encoding()  # it stores the parameters only now
        holder.close()
    return copy


def copy_stream(container: Any, template: Any) -> Any:
    if not _BEFORE_PYAV_14:
        # Unless it is opaque, PyAV 14 opens an encoder, and writes that one's header in place of the stream's own.
        return container.add_stream_from_template(template, opaque=True)
    return container.add_stream(template=template)


def _flagged_as_keyframe(data: bytes) -> Any:
    """Old PyAV cannot set the flag, but FFmpeg sets it on whatever it reads as plain data."""
    with av.open(
        BytesIO(data), "r", "data", container_options={"raw_packet_size": str(len(data))}, buffer_size=len(data)
    ) as plain:
        packet = next(plain.demux())
    packet.dts = None
    return packet
