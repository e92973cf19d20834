"""Converts a clip, when it is asked for, into one that every browser plays and seeks in: H.264 and AAC in plain MP4."""

import shutil
import threading
from fractions import Fraction
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

import av

from stillwatch.errors import StorageError
from stillwatch.system.units import MIB
from stillwatch.video.packets import copy_stream

MAX_CACHE = 1024 * MIB
MAX_FRAGMENTED = 32 * MIB  # a browser reads every fragment's header before it plays, so a larger clip gets an index
MAX_SIDE = 1920
_BROWSER_PIXELS = "yuv420p", "yuvj420p"


class _Entry(NamedTuple):
    clip_size: int
    path: Path
    size: int


class PlayableClips:
    """A cache of converted clips, of which the least recently used go first. Any thread may use it."""

    def __init__(self, folder: Path, max_bytes: int = MAX_CACHE) -> None:
        """The folder is this cache's alone, and is emptied."""
        self._folder, self._max_bytes = folder, max_bytes
        self._entries: dict[Path, _Entry] = {}
        self._lock, self._converting = threading.Lock(), threading.Lock()
        shutil.rmtree(folder, ignore_errors=True)

    def get(self, clip: Path) -> Path:
        """The clip itself if that will do, or else a copy with the same times, which may take a while to make."""
        try:
            size = clip.stat().st_size
            if cached := self._cached(clip, size):
                return cached
            with av.open(str(clip), "r", "mp4") as source:
                if not source.streams.video:
                    raise StorageError(f"the clip {clip.name} holds no video")
                if size <= MAX_FRAGMENTED and all(map(_plays, (*source.streams.video, *source.streams.audio))):
                    return clip
                with self._converting:  # one at a time, so that the recorder keeps a core
                    return self._cached(clip, size) or self._add(clip, size, source)
        except (OSError, av.FFmpegError) as error:
            raise StorageError(f"cannot convert the clip {clip.name}: {error.strerror}; download it instead") from None

    def prune(self) -> None:
        """Delete the copies of clips that have been deleted, and any beyond the limit. The newest always stays."""
        with self._lock:
            total = 0
            for clip, entry in reversed(list(self._entries.items())):
                if clip.exists() and (not total or total + entry.size <= self._max_bytes):
                    total += entry.size
                else:
                    self._entries.pop(clip).path.unlink(missing_ok=True)

    def _cached(self, clip: Path, size: int) -> Path | None:
        with self._lock:
            if entry := self._entries.pop(clip, None):
                if entry.clip_size == size and entry.path.exists():
                    self._entries[clip] = entry
                    return entry.path
                entry.path.unlink(missing_ok=True)  # the clip has grown
        return None

    def _add(self, clip: Path, size: int, source: Any) -> Path:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self._folder / f"{token_hex(8)}.mp4"
        try:
            _convert(source, path)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        with self._lock:
            self._entries[clip] = _Entry(size, path, path.stat().st_size)
        self.prune()
        return path


def _plays(stream: Any) -> bool:
    codec = stream.codec_context
    if stream.type == "audio":
        return codec is not None and codec.name == "aac"
    return codec is not None and codec.name == "h264" and codec.pix_fmt in _BROWSER_PIXELS


def _convert(source: Any, path: Path) -> None:
    """The camera has made any sound AAC already, so other sound is left out."""
    video = source.streams.video[0]
    copied = [stream for stream in (video, *source.streams.audio[:1]) if _plays(stream)]
    if video.codec_context is None:
        raise StorageError("the clip's video is of a kind that FFmpeg cannot decode")
    with av.open(str(path.absolute()), "w", "mp4", options={"movflags": "+faststart"}) as target:
        encoded = None if _plays(video) else _add_h264(target, video)
        copies = {stream.index: copy_stream(target, stream) for stream in copied}
        for packet in source.demux(*{video, *copied}):
            if packet.stream.index not in copies:
                _transcode(packet, encoded, target)
            elif packet.size:
                packet.stream = copies[packet.stream.index]
                target.mux(packet)
        if encoded:
            target.mux(encoded.encode(None))


def _add_h264(target: Any, video: Any) -> Any:
    decoder = video.codec_context
    decoder.thread_type = "AUTO"
    scale = min(1, MAX_SIDE / max(decoder.width, decoder.height, 1))
    # Somebody is waiting, and the copy is thrown away, so speed counts for more than size.
    stream = target.add_stream("libx264", Fraction(video.average_rate or 15), options={"preset": "ultrafast"})
    codec = stream.codec_context
    codec.width, codec.height = (max(2, round(side * scale) & ~1) for side in (decoder.width, decoder.height))
    codec.pix_fmt, codec.time_base, codec.gop_size, codec.thread_type = "yuv420p", video.time_base, 30, "AUTO"
    if video.sample_aspect_ratio:
        codec.sample_aspect_ratio = video.sample_aspect_ratio
    return stream


def _transcode(packet: Any, encoded: Any, target: Any) -> None:
    try:
        pictures = packet.decode()
    except av.error.InvalidDataError:  # damaged on its way from the camera
        return
    for picture in pictures:
        picture.pict_type = av.video.frame.PictureType.NONE  # or the encoder would repeat the camera's choices
        target.mux(encoded.encode(picture))
