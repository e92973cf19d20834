"""Cuts clips by stream copy: the source's own packets, sound included, from the keyframe before each start."""

from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import av

from stillwatch.errors import StorageError
from stillwatch.video.clock import FrameClock
from stillwatch.video.demuxer import Demuxer
from stillwatch.video.factory import open_source
from stillwatch.video.packets import copy_stream
from stillwatch_host.scanning.clips import Cut

_MP4_CODECS = {"h264", "hevc", "av1", "aac", "mp3", "mp3float"}  # what players expect in an MP4
_MAX_GROUP_BYTES = 256 << 20  # from one keyframe to the next


class _Packet(NamedTuple):
    packet: Any
    time: float
    """When it is decoded, on the same clock as the frames that were scanned."""
    delay: float
    """From then until it is shown."""


class NotCopyableError(Exception):
    """The source's packets cannot be copied, so its clips have to be encoded."""


def copy_clips(address: str, rate: float, cuts: list[Cut], stopped: Callable[[], bool]) -> dict[Cut, Path]:
    """Raises NotCopyableError, and then leaves no file."""
    paths: dict[Cut, Path] = {}
    try:
        _copy(address, rate, cuts, stopped, paths)
    except (av.FFmpegError, ValueError, NotCopyableError) as error:
        for path in paths.values():
            path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise StorageError(f"cannot write in {cuts[0].stem.parent}: {error.strerror}") from None
        raise NotCopyableError from None
    return paths


def _copy(address: str, rate: float, cuts: list[Cut], stopped: Callable[[], bool], paths: dict[Cut, Path]) -> None:
    source = open_source(address, sound=True)
    assert isinstance(source, Demuxer)
    container, video, stamped = source.container, source.video, source.has_timestamps
    with closing(source), ExitStack() as outputs:
        if not stamped and video.codec_context.has_b_frames:
            raise NotCopyableError  # only a decoder knows the order in which its frames are shown
        streams = [video, *(stream for stream in container.streams.audio if stream.codec_context)]
        suffix, clock = _suffix(container, streams), FrameClock(rate)
        waiting, writing = deque(sorted(cuts)), dict[Cut, _Clip]()
        group, group_bytes, shift = list[_Packet](), 0, None
        for packet in source.packets():
            if stopped() or not (waiting or writing):
                break
            stamp = packet.pts if packet.dts is None else packet.dts
            seconds = float(stamp * packet.time_base) if stamped and stamp is not None else None
            if packet.stream is video:
                now = clock.time_of(seconds)
                shift = now - (seconds or 0)
                if packet.is_keyframe:
                    group, group_bytes = [], 0
                for cut in [cut for cut in writing if now > cut.end]:
                    writing.pop(cut).close()
                while waiting and now >= waiting[0].start - 1 / rate:
                    cut = waiting.popleft()
                    paths[cut] = Path(f"{cut.stem}{suffix}")
                    writing[cut] = outputs.enter_context(closing(_Clip(paths[cut], streams, group)))
            elif packet.stream in streams and seconds is not None and shift is not None:
                now = seconds + shift
            else:
                continue
            delay = 0 if seconds is None or packet.pts is None else float(packet.pts * packet.time_base) - seconds
            group.append(_Packet(packet, now, delay))
            if (group_bytes := group_bytes + packet.size) > _MAX_GROUP_BYTES:
                raise NotCopyableError
            for clip in writing.values():
                clip.add(group[-1])


def _suffix(container: Any, streams: list[Any]) -> str:
    if container.format.name == "avi":  # it has no presentation times, which the other formats need
        return ".avi"
    return ".mp4" if all(stream.codec_context.name in _MP4_CODECS for stream in streams) else ".mkv"


class _Clip:
    def __init__(self, path: Path, streams: list[Any], lead_in: list[_Packet]) -> None:
        options = {"movflags": "+faststart"} if path.suffix == ".mp4" else {}
        self._container = av.open(str(path.absolute()), "w", options=options)
        self._streams = {stream.index: copy_stream(self._container, stream) for stream in streams}
        self._origin: float | None = None
        self._last_dts: dict[int, int] = {}
        for packet in lead_in:
            self.add(packet)

    def add(self, timed: _Packet) -> None:
        original, index = timed.packet, timed.packet.stream.index
        self._origin = timed.time if self._origin is None else self._origin
        packet: Any = av.Packet(bytes(original))  # muxing consumes a packet, and clips can overlap
        packet.stream, packet.time_base, packet.is_keyframe = (
            self._streams[index],
            original.time_base,
            original.is_keyframe,
        )
        dts = max(round((timed.time - self._origin) / original.time_base), self._last_dts.get(index, -1) + 1)
        packet.dts, packet.pts = dts, dts + max(round(timed.delay / original.time_base), 0)
        self._last_dts[index] = dts
        self._container.mux(packet)

    def close(self) -> None:
        self._container.close()
