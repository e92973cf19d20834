"""Small videos in the formats that people have, made with FFmpeg's own encoders."""

import struct
from fractions import Fraction

import av
import numpy as np

RED, BLUE = (200, 40, 40), (40, 60, 190)
OPTIONS = {
    "libx264": {"preset": "superfast", "g": "10"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none"},
}


def card(width=96, height=64, index=0):
    """Blue, with a red top left quarter and some grain in the bottom right that changes with `index`."""
    picture = np.full((height, width, 3), BLUE, np.uint8)
    picture[: height // 2, : width // 2] = RED
    corner = picture[-height // 4 :, -width // 4 :]
    corner[:] = np.random.default_rng(index).integers(0, 255, (*corner.shape[:2], 1))
    return picture


def red_quarter(frame):
    rgb = frame.to_rgb().astype(int)
    places = {"top left": (3, 3), "top right": (3, 5), "bottom left": (5, 3), "bottom right": (5, 5)}
    colours = {name: rgb[frame.height * y // 8, frame.width * x // 8] for name, (y, x) in places.items()}
    (name,) = (name for name, colour in colours.items() if np.abs(colour - RED).max() < 9)
    return name


def record(
    path,
    codec="libx264",
    pixels="yuv420p",
    *,
    size=(96, 64),
    count=20,
    rate=10,
    stamps=None,
    sound=0,
    tuning=(),
    **muxer,
):
    """`stamps` are milliseconds, `sound` is seconds of silence, and `tuning` holds options for the encoder."""
    with av.open(str(path.absolute()), "w", options=muxer) as container:
        stream = container.add_stream(codec, rate, options=OPTIONS.get(codec, {}) | dict(tuning))
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = *size, pixels
        audio = container.add_stream("aac", 8000) if sound else None
        if stamps:
            encoder.time_base = Fraction(1, 1000)
        for index, stamp in enumerate(stamps or range(count)):
            picture = av.VideoFrame.from_ndarray(card(*size, index), "rgb24")
            picture.pts = stamp
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence) + audio.encode(None))
    return path


def mark_as_turned(path, clockwise):
    """Set an MP4's display matrix, as a phone does."""
    cosine, sine = {90: (0, 1), 180: (-1, 0), 270: (0, -1)}[clockwise]
    data = bytearray(path.read_bytes())
    matrix = (cosine << 16, sine << 16, 0, -sine << 16, cosine << 16, 0, 0, 0, 1 << 30)
    struct.pack_into(">9i", data, data.rindex(b"tkhd") + 44, *matrix)
    path.write_bytes(data)


def cut(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return path
