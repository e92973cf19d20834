"""Splits a finished clip into journal records."""

import hashlib
import logging
import os
from typing import BinaryIO

from stillwatch.protocol.records import CLIP_LIMIT, CLIP_PIECE, ClipHeader
from stillwatch_edge.daemon.context import Context

log = logging.getLogger(__name__)


def record_clip(context: Context, event_id: str, offset: float, mp4: BinaryIO) -> None:
    """Record an MP4 file that begins `offset` seconds after its event's start. This waits for the disk."""
    total = mp4.seek(0, os.SEEK_END)
    if total > min(CLIP_LIMIT, context.settings.journal.clips * 3 // 4):
        log.warning("A clip of %d bytes does not fit in the journal; raise journal.clips.", total)
        return
    mp4.seek(0)
    digest = hashlib.sha256()
    while piece := mp4.read(CLIP_PIECE):
        digest.update(piece)
    mp4.seek(0)
    stamp, fields = context.stamp(), {"event": event_id, "offset": offset, "total": total, "sha256": digest.hexdigest()}
    for position in range(0, total, CLIP_PIECE):
        context.journal.wait_for_disk("clips")
        context.record("clips", ClipHeader, stamp, mp4.read(CLIP_PIECE), position=position, **fields)
