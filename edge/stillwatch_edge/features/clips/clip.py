"""One clip: packets collected in a spooled file, then muxed into MP4 without re-encoding."""

from bisect import bisect_right
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

import av

from stillwatch_edge.cameras import Packet

SPOOL_MEMORY = 3 << 20  # a short clip reaches the card once, in the journal; a long one spills into a temporary file
_INDEX_BYTES, _INDEX_BYTES_PER_FRAME = 4096, 32


class Clip:
    def __init__(self, folder: Path, max_bytes: int, spool_memory: int) -> None:
        self.truncated = False
        self._folder, self._spool_memory = folder, spool_memory
        self._bytes_left = max_bytes
        self._spool = self._new_spool()
        self._times: list[float] = []

    @property
    def start(self) -> float | None:
        """The time of its first frame."""
        return self._times[0] if self._times else None

    def add(self, packet: Packet) -> None:
        self.truncated = self.truncated or len(packet.data) > self._bytes_left
        if not self.truncated and (packet.time > self._times[-1] if self._times else packet.keyframe):
            self._spool.write(packet.data)
            self._bytes_left -= len(packet.data) + _INDEX_BYTES_PER_FRAME
            self._times.append(packet.time)

    def to_mp4(self, until: float) -> BinaryIO:
        """The frames up to this time, and at least the first, as a file for the caller to close."""
        times = self._times[: max(1, bisect_right(self._times, until))]
        # With room kept for the index at the front, a browser plays the clip before it has all of it.
        options = {"moov_size": str(_INDEX_BYTES + _INDEX_BYTES_PER_FRAME * len(times))}
        file = self._new_spool()
        self._spool.seek(0)
        with (
            av.open(self._spool, "r", "h264", options={"probesize": "32"}) as bare,  # probe one frame only
            av.open(file, "w", "mp4", options=options) as mp4,
        ):
            stream = _copy_stream(mp4, bare.streams.video[0])
            for seconds, packet in zip(times, bare.demux(), strict=False):
                packet.pts = packet.dts = round((seconds - times[0]) / packet.time_base)
                packet.stream = stream
                mp4.mux(packet)
        return file

    def close(self) -> None:
        self._spool.close()

    def _new_spool(self) -> BinaryIO:
        return cast(BinaryIO, SpooledTemporaryFile(self._spool_memory, dir=str(self._folder)))


def _copy_stream(container: Any, template: Any) -> Any:
    if hasattr(container, "add_stream_from_template"):
        # Unless it is opaque, PyAV 14 opens an encoder, and writes that one's header in place of the stream's own.
        return container.add_stream_from_template(template, opaque=True)
    return container.add_stream(template=template)  # PyAV before 14
