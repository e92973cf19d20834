"""Abandoned and removed objects: which of the tracks that become background were things left or taken.

Whether a still blob is in the picture or in the background is told by its edge contrast. A change is reported once the
place has been clear for a moment, since a part of someone that was absorbed leaves a ghost when they move on.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np

from stillwatch.detection.segmentation.blobs import Rectangle, box_of, share_inside
from stillwatch.detection.tracking.lifecycle import is_carried, is_established, is_ghost, is_inanimate, is_upright
from stillwatch.detection.tracking.track import Track, Tracks
from stillwatch.detection.update_mask import Update
from stillwatch.events.types import Change, ChangeKind

CLEAR_SECONDS = 0.8  # for which no object may touch a place before its change is reported
MIN_AREA = 20.0  # pixels
MIN_OPACITY, MAX_TEXTURE_MATCH = 0.3, 0.6  # beyond these, a blob is the background under other light
MIN_HISTORY = 3.0  # seconds: an earlier ghost is of something that was already moving when the view was learned
SAME_PLACE = 0.5  # the share of a box that lies in another


@dataclass(slots=True)
class _Pending:
    kind: ChangeKind
    time: float
    box: Rectangle
    touched: float


def _same_place(one: Rectangle, other: Rectangle) -> bool:
    return max(share_inside(one, other), share_inside(other, one)) > SAME_PLACE


class ChangeDetector:
    def __init__(self, shape: tuple[int, int], time: float) -> None:
        self._shape, self._began = shape, time
        self._pending: list[_Pending] = []
        self._handled: deque[int] = deque(maxlen=64)
        self._settled: deque[Rectangle] = deque(maxlen=32)  # where someone standing still became background

    def observe(self, tracks: Tracks, absorbing: bool, time: float) -> tuple[Change, ...]:
        if not (absorbing or self._pending):
            return ()
        records = tracks.view(np.recarray)
        for track in records[tracks["update"] == Update.ABSORB] if absorbing else ():
            if track.number not in self._handled:
                self._handled.append(track.number)
                self._absorb(track, time)
        objects = [box_of(track.blob) for track in records if is_established(track) and track.update == Update.FREEZE]
        for pending in self._pending:
            if any(share_inside(pending.box, box) > 0 for box in objects):
                pending.touched = time
        ready = [pending for pending in self._pending if time - pending.touched >= CLEAR_SECONDS]
        self._pending = [pending for pending in self._pending if pending not in ready]
        return tuple(self._as_change(pending) for pending in ready)

    def pending(self) -> tuple[Change, ...]:
        """Those whose place is not yet clear."""
        return tuple(map(self._as_change, self._pending))

    def _absorb(self, track: Track, time: float) -> None:
        box, look = box_of(track.blob), track.look
        if is_ghost(track) and self._undoes(box):
            return
        solid = look.opacity > MIN_OPACITY and look.texture_match < MAX_TEXTURE_MATCH and not track.after_switch
        if not (solid and track.blob.area >= MIN_AREA and (is_established(track) or track.parent)):
            return
        if not is_ghost(track) and not is_inanimate(track):
            self._settled.append(box)
        elif not is_ghost(track) and (track.arrived or track.parent) and track.shifted - self._began > MIN_HISTORY:
            self._pending.append(_Pending("left", float(track.shifted), box, time))
        elif (
            is_ghost(track) and (is_carried(track) or not is_upright(track)) and track.born - self._began > MIN_HISTORY
        ):
            inherited = not _same_place(box_of(track.first), box)  # from whoever came for it
            self._pending.append(_Pending("taken", float(track.shifted if inherited else track.born), box, time))

    def _undoes(self, ghost: Rectangle) -> bool:
        """Whether a ghost is of someone who stood there, or of something not yet reported as left. Forgets those."""
        settled = [box for box in self._settled if _same_place(box, ghost)]
        left = [pending for pending in self._pending if pending.kind == "left" and _same_place(pending.box, ghost)]
        for box in settled:
            self._settled.remove(box)
        self._pending = [pending for pending in self._pending if pending not in left]
        return bool(settled or left)

    def _as_change(self, pending: _Pending) -> Change:
        (height, width), (left, top, right, bottom) = self._shape, map(float, pending.box)
        return Change(pending.kind, pending.time, (left / width, top / height, right / width, bottom / height))
