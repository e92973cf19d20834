"""The event state machine. Times are milliseconds that fit a small integer, so nothing is allocated."""

from micropython import const

START = "start"
UPDATE = "update"
END = "end"

_MAX_GAP = const(250)  # ms for which an object may go undetected and still count as the same one
_UPDATE_INTERVAL = const(1000)
_MAX_PART_DURATION = const(300_000)


class Events:
    """The public attributes describe the open event, or the one that has just ended."""

    def __init__(self, least_duration: int, quiet_time: int) -> None:
        self.open = False
        self.age = 0  # since the object first appeared
        self.duration = 0  # from the first appearance to the latest motion
        self.peak = 0  # from the first appearance to the frame with the largest area
        self.peak_area = 0
        self.box, self.peak_box = bytearray(4), bytearray(4)
        self.part = 1
        self.ending: str | None = None
        self._least_duration, self._quiet_time = least_duration, quiet_time
        self._seen_for = -1  # negative while there is no object
        self._unseen_for = self._reported = 0

    def advance(self, elapsed: int, area: int, box: bytearray) -> str | None:
        """Take in a frame, and return the phase to report, if any."""
        moving = self._has_lasted(elapsed, area)
        if not self.open:
            if not moving:
                return None
            self._begin(self._seen_for, 1)
            self._note_motion(area, box)
            return START
        self.age += elapsed
        if moving:
            self._note_motion(area, box)
            if self.age >= _MAX_PART_DURATION:
                self.ending = "continued"
                return END
        elif self.age - self.duration >= self._quiet_time and self._seen_for < 0:
            return self.close("quiet")
        if self.age - self._reported < _UPDATE_INTERVAL:
            return None
        self._reported = self.age
        return UPDATE

    def begin_next_part(self, area: int) -> str:
        self._begin(0, self.part + 1)
        self._note_motion(area, self.box)
        return START

    def close(self, ending: str) -> str:
        self.open = False
        self.ending = ending
        self._seen_for = -1
        return END

    def _has_lasted(self, elapsed: int, area: int) -> bool:
        self._unseen_for = 0 if area else min(self._unseen_for + elapsed, _MAX_PART_DURATION)
        if self._unseen_for > _MAX_GAP:
            self._seen_for = -1
        elif self._seen_for >= 0:
            self._seen_for = min(self._seen_for + elapsed, _MAX_PART_DURATION)
        elif area:
            self._seen_for = 0
        return area > 0 and self._seen_for >= self._least_duration

    def _begin(self, age: int, part: int) -> None:
        self.open = True
        self.ending = None
        self.part = part
        self.age = self._reported = age
        self.peak_area = 0

    def _note_motion(self, area: int, box: bytearray) -> None:
        self.duration = self.age
        _copy(box, self.box)
        if area > self.peak_area:
            self.peak = self.age
            self.peak_area = area
            _copy(box, self.peak_box)


def _copy(source: bytearray, target: bytearray) -> None:
    for side in range(4):  # a slice would be allocated
        target[side] = source[side]
