"""Muxes packets into fragmented MP4, which plays up to its last whole fragment and is never rewritten."""

import heapq
import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av

from stillwatch.video.packets import TICK, Packet, Track

FRAGMENT_SECONDS = 1.0
MAX_REORDER = 4  # frames by which decoding may run ahead of showing; x264 and x265 need 2
_AAC_RATES = 8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000
_OPTIONS = {
    # With delay_moov, the header has an edit list that puts the first frame at 0 in spite of B-frames.
    "movflags": "empty_moov+delay_moov+default_base_moof",
    "frag_duration": str(round(FRAGMENT_SECONDS * 1e6)),  # by time, not by keyframe, which may be many seconds apart
    "video_track_timescale": str(1 / TICK),
    "flush_packets": "1",
    "max_interleave_delta": "300000",  # microseconds that video waits for sound
}


class _Sink:
    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, chunk: bytes) -> None:
        self.chunks.append(bytes(chunk))

    def take(self) -> bytes:
        chunks, self.chunks = self.chunks, []
        return b"".join(chunks)


class FragmentWriter:
    """Video is copied. Sound is copied if it is AAC, and converted to that if not, since MP4 cannot hold G.711.

    The file's time starts at `first`, a keyframe. Packets that do not fit the tracks or their order are left out.
    `sound` is a sample. Without one that decodes, there is no such track, for which the muxer would wait for ever.
    """

    def __init__(self, first: Packet, sound: Packet | None, rate: float) -> None:
        self._sink = _Sink()
        self._container: Any = av.open(self._sink, "w", "mp4", options=dict(_OPTIONS))
        self._start, self._video_track = first.time, first.track
        self._video = first.track.add_to(self._container)
        self._frame_ticks = round(1 / rate / TICK)
        # RTP carries no decoding times. They are the presentation times in rising order, a few frames late.
        self._undecoded = [-self._frame_ticks * n for n in range(MAX_REORDER * first.track.reorders, 0, -1)]
        self._decoded_at = self._heard_at = -math.inf
        self._sound = (sound.track, self._add_sound(sound.track)) if sound and _decodes(sound) else None

    def write(self, packet: Packet) -> bytes:
        """Returns the fragments that this completes, the first with the file's header; mostly nothing."""
        packet = packet._replace(time=packet.time - self._start)
        if packet.time < 0:  # sound from before the start, or a frame that refers to the previous group
            return b""
        if packet.track.matches(self._video_track):
            self._write_video(packet)
        elif self._sound and packet.track.matches(self._sound[0]) and packet.time > self._heard_at + 0.001:
            self._heard_at = packet.time
            self._sound[1](packet)
        return self._sink.take()

    def close(self) -> bytes:
        """Returns the rest of the file."""
        self._container.close()
        return self._sink.take()

    def _write_video(self, packet: Packet) -> None:
        copy = packet.to_av(self._frame_ticks)
        self._decoded_at = max(heapq.heappushpop(self._undecoded, copy.pts), self._decoded_at + 1)
        copy.dts, copy.pts, copy.stream = self._decoded_at, max(copy.pts, self._decoded_at), self._video
        self._container.mux(copy)

    def _add_sound(self, track: Track) -> Callable[[Packet], None]:
        if track.codec != "aac" or not track.header:  # in MPEG-TS, each packet has a header that MP4 refuses
            return _AacEncoder(self._container, track).write
        stream = track.add_to(self._container)

        def write(packet: Packet) -> None:
            copy = packet.to_av()
            copy.dts, copy.stream = copy.pts, stream
            self._container.mux(copy)

        return write


def _decodes(sound: Packet) -> bool:
    try:
        return bool(sound.track.decoder().decode(sound.to_av()))
    except av.FFmpegError:
        return False


class _AacEncoder:
    def __init__(self, container: Any, track: Track) -> None:
        self._container, self._decoder = container, track.decoder()
        self._rate: int = self._decoder.sample_rate
        self._stream = container.add_stream("aac", self._rate if self._rate in _AAC_RATES else _AAC_RATES[-1])
        self._stream.codec_context.layout = "mono"
        self._next_sample = 0

    def write(self, packet: Packet) -> None:
        with suppress(av.error.InvalidDataError):
            for samples in self._decoder.decode(packet.to_av()):
                samples.pts = max(self._next_sample, round(packet.time * self._rate))
                samples.time_base, self._next_sample = Fraction(1, self._rate), samples.pts + samples.samples
                self._container.mux(self._stream.encode(samples))
