"""Follows blobs from frame to frame, and judges each by how it behaves."""

import numpy as np
from numpy import float32 as f32

from stillwatch.detection.background import ABSORB, FREE, HELD, SUSPECT
from stillwatch.detection.blobs import BLOB, MOST_BLOBS, OWNER, ROW, START, STOP
from stillwatch.detection.canvas import canvas
from stillwatch.jit import inlined, kernel

TRACK = np.dtype(
    [
        ("blob", BLOB),
        *[(n, np.float64) for n in "born seen settled stirred x0 y0 ax ay sx sy vx vy novelty unrest path".split()],
        ("number", np.int64),
        ("hits", np.int64),
        ("moving", np.int64),
        ("match", np.int64),
    ]
)
MOST_TRACKS = 64
COAST = 0.25
COAST_MOVING = 0.6
TRAVEL = 3.0
TRAVEL_UNREST = 60.0
NOVEL = 0.15
GHOST = -0.1
GHOST_TIME = 0.6
HOLD_GROW = 1


class Tracker:
    def __init__(self, shape):
        self.claims = canvas(*shape, dtype=np.uint8)
        self._shape = shape
        self.tracks = np.zeros(MOST_TRACKS, TRACK)
        self._verdicts = np.zeros(MOST_BLOBS, np.int64)
        self.count = 0
        self._next = np.ones(1, np.int64)

    def follow(self, runs, blobs, time, settle):
        self.count = _follow(self.tracks, self.count, blobs, time, settle, self._next, self._verdicts)
        mask = np.zeros(self._shape, np.uint8)
        _paint(runs, self._verdicts, mask, self.claims)
        return mask


@inlined
def _affinity(track, blob, time) -> float:
    last, gap = track.blob, time - track.seen
    dx, dy = track.vx * gap, track.vy * gap
    across = min(last.right + dx, blob.right) - max(last.left + dx, blob.left)
    down = min(last.bottom + dy, blob.bottom) - max(last.top + dy, blob.top)
    alike = min(last.area, blob.area) / max(last.area, blob.area)
    if across > 0 and down > 0:
        shared = across * down
        return alike + shared / (
            (last.right - last.left) * (last.bottom - last.top)
            + (blob.right - blob.left) * (blob.bottom - blob.top)
            - shared
        )
    reach = 1 + np.sqrt(min(last.area, blob.area)) * (0.3 + (12 if track.hits == 1 else 3) * gap)
    apart = np.hypot(max(-across, 0), max(-down, 0))
    return 0.5 * alike * (1 - apart / reach) if alike > 0.25 else 0.0


@inlined
def _novelty(blob) -> float:
    return (blob.frame_edge - blob.backdrop_edge) / (blob.frame_edge + blob.backdrop_edge + 10)


@kernel
def _follow(tracks, count, blobs, time, settle, next_number, verdicts) -> int:
    verdicts[:] = -1
    for track in tracks[:count]:
        track.match = -1
    for rank in (1, 0):
        while True:
            best, who, what = 0.0, -1, -1
            for t in range(count):
                if tracks[t].match < 0 and tracks[t].moving == rank:
                    for b in range(len(blobs)):
                        affinity = _affinity(tracks[t], blobs[b], time) if verdicts[b] < 0 else 0.0
                        if affinity > best:
                            best, who, what = affinity, t, b
            if who < 0:
                break
            tracks[who].match, verdicts[what] = what, 0
    before = count
    for b in range(len(blobs)):
        if verdicts[b] < 0 and count < MOST_TRACKS:
            track, blob = tracks[count], blobs[b]
            track.number, track.match, track.hits, track.moving = next_number[0], b, 0, 0
            track.born = track.seen = track.settled = track.stirred = time
            track.x0 = track.ax = track.sx = blob.x
            track.y0 = track.ay = track.sy = blob.y
            track.vx = track.vy = track.path = 0.0
            track.blob = blob
            for parent in tracks[:before]:
                last = parent.blob
                if (
                    parent.moving
                    and last.left <= blob.x <= last.right
                    and last.top <= blob.y <= last.bottom
                    and _novelty(blob) > NOVEL
                    and blob.area > 0.1 * last.area
                ):
                    track.moving, track.settled = 1, parent.settled
            next_number[0] += 1
            count += 1
    alive = 0
    for track in tracks[:count]:
        if track.match >= 0:
            blob = blobs[track.match]
            gap = time - track.seen
            track.hits += 1
            blend = max(1 / track.hits, min(gap / 0.5, 1.0))
            if gap > 0:
                pace = max(1 / max(track.hits - 1, 1), min(gap / 0.3, 1.0))
                limit = 1.0 if min(blob.area, track.blob.area) > 0.5 * max(blob.area, track.blob.area) else 0.0
                track.vx += limit * pace * ((blob.x - track.blob.x) / gap - track.vx)
                track.vy += limit * pace * ((blob.y - track.blob.y) / gap - track.vy)
            track.novelty += blend * (_novelty(blob) - track.novelty)
            track.unrest += blend * (blob.unrest - track.unrest)
            track.path += np.hypot(blob.x - track.blob.x, blob.y - track.blob.y)
            track.blob, track.seen = blob, time
            size = np.sqrt(blob.area)
            if np.hypot(blob.x - track.ax, blob.y - track.ay) > max(3.0, 0.3 * size):
                track.ax, track.ay, track.settled = blob.x, blob.y, time
            if np.hypot(blob.x - track.sx, blob.y - track.sy) > max(1.5, 0.1 * size):
                track.sx, track.sy, track.stirred = blob.x, blob.y, time
            travel = np.hypot(blob.x - track.x0, blob.y - track.y0)
            if (
                track.hits >= 3
                and time - track.born > 0.25
                and track.novelty > NOVEL
                and travel > TRAVEL + TRAVEL_UNREST * track.unrest
                and travel > 0.6 * track.path
            ):
                track.moving = 1
            ghost = track.novelty < GHOST and time - track.stirred > GHOST_TIME
            if ghost or time - track.settled > settle:
                verdict, track.moving = ABSORB, 0
            elif track.moving:
                verdict = HELD
            else:
                verdict = SUSPECT if track.novelty > NOVEL else FREE
            verdicts[track.match] = verdict
        if time - track.seen <= (COAST_MOVING if track.moving else COAST):
            tracks[alive] = track
            alive += 1
    return alive


@kernel
def _paint(runs, verdicts, mask, claims) -> None:
    claims[:] = FREE
    height, width = claims.shape
    for n in range(len(runs)):
        y, start, stop, verdict = runs[n, ROW], runs[n, START], runs[n, STOP], max(verdicts[runs[n, OWNER]], 0)
        if verdict != ABSORB:
            mask[y, start:stop] = 255
        for row in range(max(y - HOLD_GROW, 0), min(y + HOLD_GROW + 1, height)):
            line = claims[row, max(start - HOLD_GROW, 0) : stop + HOLD_GROW]
            for x in range(len(line)):
                line[x] = max(line[x], verdict)
