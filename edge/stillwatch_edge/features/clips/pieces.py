"""Splits a growing MP4 file into journal records. The file itself is never on the camera's disk."""

import hashlib

from stillwatch.protocol.records import CLIP_PIECE, ClipHeader
from stillwatch_edge.daemon.context import Context


class PieceWriter:
    def __init__(self, context: Context, event_id: str, offset: float) -> None:
        """The file begins `offset` seconds after its event's start."""
        self.size = 0
        self._context, self._stamp = context, context.stamp()
        self._fields = {"event": event_id, "offset": round(offset, 3)}
        self._digest = hashlib.sha256()

    def write(self, fragments: bytes, *, last: bool = False) -> None:
        """Record bytes that end with a whole fragment. This waits for the disk."""
        self._digest.update(fragments)
        for start in range(0, len(fragments) or last, CLIP_PIECE):
            piece, position = fragments[start : start + CLIP_PIECE], self.size
            self.size += len(piece)
            playable = start + CLIP_PIECE >= len(fragments)
            whole = {"total": self.size, "sha256": self._digest.hexdigest()} if last and playable else {}
            self._context.journal.wait_for_disk("clips")
            self._context.record(
                "clips", ClipHeader, self._stamp, piece, position=position, playable=playable, **self._fields, **whole
            )
