"""One clip: packets queue up on the thread that reads them, and are muxed and journalled on a worker."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

import av

from stillwatch.system.units import MIB
from stillwatch.video.fragments import FragmentWriter
from stillwatch.video.packets import Packet
from stillwatch_edge.cameras.ring_buffer import MAX_BYTES
from stillwatch_edge.features.clips.encoder import Transcoder
from stillwatch_edge.features.clips.pieces import PieceWriter

MAX_WAITING = MAX_BYTES + 16 * MIB  # a whole lead-in, and more
TOO_SLOW = "the disk or the processor cannot keep up; use a faster card, or lower width or rate"


class Clip:
    def __init__(
        self,
        open_pieces: Callable[[float], PieceWriter],
        transcoder: Transcoder | None,
        *,
        not_before: float,
        rate: float,
        max_bytes: int,
    ) -> None:
        """`open_pieces` is given the time of the first frame. With a transcoder, no packet of video is copied."""
        self.fault: str | None = None
        """Why a part of it is missing."""
        self._cut_short = False
        self._open_pieces, self._transcoder = open_pieces, transcoder
        self._not_before, self._rate, self._max_bytes = not_before, rate, max_bytes
        self._waiting: deque[Packet] = deque()
        self._bytes_added = self._bytes_taken = 0  # one writer each
        self._needs_keyframe = True
        self._sound: Packet | None = None
        self._file: tuple[FragmentWriter, PieceWriter] | None = None

    def add(self, packet: Packet) -> None:
        """Once a packet is left out, those up to the next keyframe cannot be decoded."""
        if self._bytes_added - self._bytes_taken > MAX_WAITING:
            self._needs_keyframe, self.fault = True, TOO_SLOW
        elif packet.keyframe and packet.time >= self._not_before:
            self._needs_keyframe = False
        if not (self._needs_keyframe or self._cut_short):
            self._sound = packet if packet.track.is_sound else self._sound
            self._bytes_added += len(packet.data)
            self._waiting.append(packet)

    def write(self, *, last: bool = False) -> None:
        """Journal what is waiting. This waits for the disk."""
        try:
            self._write_waiting(last)
            if self._file and (last or self._cut_short):
                (muxer, pieces), self._file = self._file, None
                pieces.write(muxer.close(), last=True)
        except av.FFmpegError as error:  # the fragments so far still play
            if self._file:
                with suppress(av.FFmpegError):
                    self._file[0].close()  # left to the garbage collector, old PyAV crashes
            self._file, self._cut_short = None, True
            self.fault = f"FFmpeg cannot store this video ({error.strerror})"

    def _write_waiting(self, last: bool) -> None:
        packets = self._take_waiting()
        for packet in self._transcoder.convert(packets, last=last) if self._transcoder else packets:
            if self._cut_short:
                return
            if self._file is None and packet.keyframe:
                self._file = FragmentWriter(packet, self._sound, self._rate), self._open_pieces(packet.time)
            if self._file:
                muxer, pieces = self._file
                pieces.write(muxer.write(packet))
                if pieces.size > self._max_bytes:
                    self._cut_short, self.fault = True, "it was cut short; raise journal.clips"

    def _take_waiting(self) -> Iterator[Packet]:
        while self._waiting and not self._cut_short:
            packet = self._waiting.popleft()
            self._bytes_taken += len(packet.data)
            yield packet
