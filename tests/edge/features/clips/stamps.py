"""Frames and videos that show their own time."""

from fractions import Fraction
from io import BytesIO

import av
import numpy as np

from stillwatch.imaging.frame import Frame
from stillwatch.video.planes import to_picture

RATE = 5
B_FRAMES = {
    "libx264": {"preset": "veryfast", "x264-params": "keyint=25:scenecut=0:bframes=3:b-adapt=0:qp=10"},
    "libx265": {
        "preset": "ultrafast",
        "x265-params": "keyint=25:scenecut=0:bframes=3:b-adapt=0:qp=10:log-level=none:pools=none",
    },
    "mpeg4": {"g": "25", "qmax": "2"},
}


def stamped(seconds, width=64, height=48):
    """Whole seconds in the left half's grey, and fifths in the right's."""
    whole, fifths = divmod(round(seconds * RATE), RATE)
    luma = np.full((height, width), 20 + 4 * (whole % 50), np.uint8)
    luma[:, width // 2 :] = 20 + 40 * fifths
    return Frame(seconds, luma)


def stamp_of(luma):
    row = luma[len(luma) * 3 // 4].astype(float)
    return round((row[len(row) // 4] - 20) / 4) + round((row[-len(row) // 4] - 20) / 40) / RATE


def write_stamped(path, seconds=20, codec="libx264", size=(64, 48), sound=None, options=None):
    """A video with B-frames and a keyframe every 5 s. Its sound, in the codec given, is a tone from 9 s to 10 s."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(codec, RATE, options=options or B_FRAMES[codec])
        video.codec_context.width, video.codec_context.height = size
        audio = sound and container.add_stream(sound, 8000, layout="mono")
        for index in range(seconds * RATE):
            picture = to_picture(stamped(index / RATE, *size))
            picture.pts = index
            container.mux(video.encode(picture))
            if audio:
                wave = np.sin(np.arange(8000 // RATE) * np.pi / 10) * 16000 * (index // RATE == 9)
                samples = av.AudioFrame.from_ndarray(wave[None].astype(np.int16), "s16", "mono")
                samples.sample_rate, samples.time_base, samples.pts = 8000, Fraction(1, 8000), index * len(wave)
                container.mux(audio.encode(samples))
        for stream in container.streams:
            container.mux(stream.encode(None))
    return path


def lumas(mp4):
    """Each frame's time in the clip, and its pixels."""
    with av.open(BytesIO(mp4)) as container:
        return [(frame.time, frame.to_ndarray()[: frame.height]) for frame in container.decode(video=0)]


def play(mp4):
    """For each frame, its time in the clip and the time that it shows."""
    return [(seconds, stamp_of(luma)) for seconds, luma in lumas(mp4)]


def tone(mp4):
    """When it begins and ends."""
    with av.open(BytesIO(mp4)) as container:
        loud = [
            samples.time + np.flatnonzero(np.abs(samples.to_ndarray()[0]) > 0.2) / samples.sample_rate
            for samples in container.decode(audio=0)
        ]
    return np.concatenate(loud)[[0, -1]].tolist()
