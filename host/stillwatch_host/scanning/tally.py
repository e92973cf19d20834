"""Counts what a scan has seen, and says whether that was enough to call a source empty."""

from dataclasses import dataclass, field

from stillwatch.events.result import Result
from stillwatch_host.scanning.progress import clock

MIN_SECONDS = 2.0
"""In less, whoever moves may not have uncovered the view behind them."""
MAX_INTERVAL = 0.53
"""Seconds between frames. With more, a visitor moves too far to be tracked."""
_MIN_LEVEL = 0.0005  # of the frame: the default least_size


@dataclass
class Tally:
    frames: int = 0
    seconds: float = 0.0
    events: int = 0
    light_changes: int = 0
    tampers: list[str] = field(default_factory=list)
    _slow_frames: int = 0
    _foreground_at_end: bool = False
    _watched: float = 0.0  # seconds, less the gaps

    def add(self, result: Result) -> None:
        interval = result.time - self.seconds
        self.frames += 1
        self.seconds = result.time
        self._slow_frames += interval > MAX_INTERVAL
        self._watched += min(interval, MAX_INTERVAL)
        self._foreground_at_end = result.level >= _MIN_LEVEL
        self.events += sum(event.phase == "end" for event in result.events)
        for notice in result.notices:
            if notice.kind == "light":
                self.light_changes += 1
            else:
                self.tampers.append(f"the camera was {notice.kind} at {clock(notice.time)}")

    @property
    def doubt(self) -> str | None:
        """Why a visit may have been missed."""
        if self.frames > 1 and 2 * self._slow_frames >= self.frames - 1:  # most of them, and not a gap or two
            return "at under 2 frames a second, visits can be missed"
        if self._watched < MIN_SECONDS and not self.events:
            return "that is too short to tell a visitor from the view (pictures may need --rate)"
        if self._foreground_at_end and not self.events:
            return "something was moving as it ended"
        if self.light_changes and not self.events:
            return "a visitor may have switched the light"
        return None

    def __str__(self) -> str:
        summary = f"{counted(self.events, 'event')} in {clock(self.seconds)} ({counted(self.frames, 'frame')})"
        if self.light_changes:
            summary += f", and {counted(self.light_changes, 'change')} of light"
        return f"{summary}; {self.doubt}" if self.doubt else summary


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"
