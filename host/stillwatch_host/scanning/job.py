"""Scanning one source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from stillwatch.errors import ImageError, SettingsError
from stillwatch.events.result import Result
from stillwatch.privacy import Blackout
from stillwatch.settings.detector import DetectorSettings
from stillwatch.system.command_line import loading
from stillwatch.video import Video, open_video
from stillwatch_host.scanning.clips import cut_clips
from stillwatch_host.scanning.interruption import Interruption
from stillwatch_host.scanning.listing import Finding
from stillwatch_host.scanning.outputs import Outputs, Wanted
from stillwatch_host.scanning.progress import clock, progress_bar, tell

_MIN_SECONDS = 2.0  # seconds; in less, a moving object may not uncover the background
_MIN_RATE = 1.9  # frames a second; below this, objects move too far between frames to be tracked


@dataclass
class Tally:
    frames: int = 0
    seconds: float = 0.0
    events: int = 0
    light_changes: int = 0

    def add(self, result: Result) -> None:
        self.frames += 1
        self.seconds = result.time
        self.events += sum(event.phase == "end" for event in result.events)
        self.light_changes += sum(notice.kind == "light" for notice in result.notices)

    def __str__(self) -> str:
        summary = f"{_counted(self.events, 'event')} in {clock(self.seconds)} ({_counted(self.frames, 'frame')})"
        if self.light_changes:
            summary += f", and {_counted(self.light_changes, 'change')} of light"
        if self.seconds < _MIN_SECONDS and not self.events:
            summary += "; that is too short to tell a visitor from the view (pictures may need --rate)"
        elif self.frames < _MIN_RATE * self.seconds:
            summary += "; at under 2 frames a second, visits can be missed"
        return summary


@dataclass
class Job:
    source: str
    rate: float | None
    settings: DetectorSettings
    wanted: Wanted
    interruption: Interruption
    tally: Tally = field(default_factory=Tally)

    def run(self, report: Callable[[Finding], None]) -> None:
        with open_video(self.source, rate=self.rate) as video:
            if self.wanted.clips and not video.repeatable:
                raise SettingsError(f"--clips reads a video twice, which {video.name} does not allow; save it first")
            if self.rate and self.rate != video.rate:
                tell(f"warning: {video.name} has timestamps of its own, so --rate does not apply to it")
            with Outputs(video, self.wanted) as outputs:
                findings = self._find(video, outputs)
                if self.wanted.clips and outputs.folder:
                    findings = self._with_clips(list(findings), outputs.folder)
                for finding in findings:
                    report(finding)
        if video.damage:
            tell(f"warning: {video.damage}")
        tell(f"{video.name}: {self.tally}" + (f"; files are in {outputs.folder}" if outputs.folder else ""))

    def _find(self, video: Video, outputs: Outputs) -> Iterator[Finding]:
        _load_detector(self.settings)  # only now, so that a bad source is refused without the wait for Numba
        from stillwatch.scanning import scan_frames

        with progress_bar(video, "Scanning") as frames:
            try:
                for frame, result in scan_frames(self.interruption.until(frames), self.settings):
                    self.tally.add(result)
                    outputs.add(self.tally.frames, frame, result)
                    for notice in result.notices:
                        if notice.kind != "light":
                            tell(f"warning: {video.name}: the camera was {notice.kind} at {clock(notice.time)}")
                    yield from (Finding.of(video.name, event) for event in result.events if event.phase == "end")
            except ImageError as error:
                raise ImageError(f"{video.name}: {error}") from None

    def _with_clips(self, findings: list[Finding], folder: Path) -> Iterator[Finding]:
        events, blackout = [finding.event for finding in findings], Blackout(self.settings.privacy)
        with open_video(self.source, rate=self.rate) as video, progress_bar(video, "Cutting clips from") as frames:
            paths = cut_clips(self.interruption.until(frames), video, blackout, events, folder)
        return (replace(finding, clip=paths.get(finding.event.number)) for finding in findings)


@cache
def _load_detector(settings: DetectorSettings) -> None:
    with loading():
        from stillwatch.detection.detector import prepare
    prepare(settings)


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"
