"""Writing frames as a video that browsers and phones play."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.reformatter import VideoReformatter

from stillwatch.errors import StorageError
from stillwatch.imaging.frame import Frame
from stillwatch.video.clock import FrameClock
from stillwatch.video.planes import to_picture
from stillwatch.video.source import DEFAULT_RATE

_TICK = Fraction(1, 90_000)
_MAX_SIDE = 3840  # few players go beyond 4K, and the encoder would need many gigabytes
_MAX_GAP = 60 * 90_000  # ticks; a longer pause is cut to this, since MP4 cannot hold one of hours


class VideoWriter:
    """H.264 in MP4, with each frame at its own time, counted from the first.

    The first frame sets the size, rounded down to even; later ones are scaled to it.
    `rate` is only a hint for players. With no frames, no file is made.
    """

    def __init__(
        self,
        path: str | Path,
        rate: float = DEFAULT_RATE,
        *,
        preset: str = "veryfast",
        sample_aspect_ratio: Fraction = Fraction(1),
    ) -> None:
        self.path = Path(path)
        self._clock = FrameClock(rate)
        self._reformatter = VideoReformatter()
        self._tick, self._ticks_cut = -1, 0
        with self._storage_errors():
            self._container = av.open(str(self.path.absolute()), "w", "mp4", options={"movflags": "+faststart"})
            self._stream = self._container.add_stream("libx264", Fraction(rate).limit_denominator(1001))
        self._codec = codec = self._stream.codec_context
        codec.options = {"preset": preset, "crf": "23"}
        codec.pix_fmt, codec.time_base, codec.sample_aspect_ratio = "yuv420p", _TICK, sample_aspect_ratio
        codec.thread_type = "AUTO"
        codec.gop_size = max(1, round(2 * rate))  # so that seeking is quick

    def write(self, frame: Frame) -> None:
        codec = self._codec
        if self._tick < 0:
            scale = min(1, _MAX_SIDE / max(frame.width, frame.height))
            codec.width, codec.height = (max(2, round(side * scale) & ~1) for side in (frame.width, frame.height))
        picture = self._reformatter.reformat(to_picture(frame), codec.width, codec.height)
        tick = round(self._clock.time_of(frame.time) / _TICK) - self._ticks_cut
        self._tick = min(max(self._tick + 1, tick), self._tick + _MAX_GAP)
        self._ticks_cut += max(tick - self._tick, 0)
        picture.pts, picture.time_base = self._tick, _TICK
        with self._storage_errors():
            self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        with self._storage_errors():
            try:
                if self._tick >= 0:
                    self._tick = -1
                    self._container.mux(self._stream.encode(None))
            finally:
                self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _storage_errors(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise StorageError(
                f"cannot write {self.path}: {error.strerror}; check that its folder exists, is writable and has room"
            ) from None
