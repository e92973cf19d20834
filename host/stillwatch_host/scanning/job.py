"""Scanning one source."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from stillwatch.errors import ImageError, SettingsError, SourceError
from stillwatch.imaging.frame import Frame
from stillwatch.privacy import Blackout
from stillwatch.settings.detector import DetectorSettings
from stillwatch.system.command_line import loading
from stillwatch.video import Video
from stillwatch_host.scanning.bursts import SlideShow
from stillwatch_host.scanning.clips import encode_clips, plan_cuts
from stillwatch_host.scanning.dates import video_date
from stillwatch_host.scanning.findings import FindingCollector
from stillwatch_host.scanning.interruption import Interruption
from stillwatch_host.scanning.outcomes import Finding, Outcome, Verdict
from stillwatch_host.scanning.outputs import Outputs, Wanted
from stillwatch_host.scanning.progress import progress_bar
from stillwatch_host.scanning.remux import NotCopyableError, copy_clips
from stillwatch_host.scanning.sources import Source
from stillwatch_host.scanning.tally import MAX_INTERVAL, MIN_SECONDS, Tally, counted

if TYPE_CHECKING:
    from stillwatch.detection.explain import Candidate, RejectedTrack
    from stillwatch_host.labels.model import Model

ANALYSIS_RATE = 15
"""Frames a second, at most, as on a camera at its default settings."""


@dataclass(frozen=True)
class Options:
    settings: DetectorSettings
    orient: Callable[[Frame], Frame] | None
    """Turns a frame as the camera's settings say, which is how its zones are drawn."""
    rate: float | None
    wanted: Wanted
    interruption: Interruption
    model: "Model | None" = None
    """Labels the objects."""
    explain: bool = False
    alone: bool = True
    """No other source is scanned meanwhile, so this one may use every core and show its progress."""


def scan_source(source: Source, options: Options, on_finding: Callable[[Finding], object] | None = None) -> Outcome:
    """`on_finding` gets each finding as soon as it is complete."""
    if options.interruption.happened:
        return Outcome(source.name, source.files, Verdict.UNJUDGED, f"{source.name}: not scanned, because of Ctrl-C")
    job = _Job(source, options)
    try:
        return job.run(on_finding or (lambda finding: None))
    except (SourceError, ImageError) as error:
        verdict = Verdict.OTHER if source.maybe_footage and not job.opened else Verdict.UNREADABLE
        message = str(error) if isinstance(error, SourceError) else f"{source.name}: {error}"
        return Outcome(source.name, source.files, verdict, message)


@cache
def load_detector(settings: DetectorSettings) -> None:
    with loading():
        from stillwatch.detection.detector import prepare
    prepare(settings)


class _Job:
    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options, self._tally = source, options, Tally()
        self._rejected: list[RejectedTrack] = []
        self.opened = False
        times = source.times
        self._sparse = bool(times) and (times[-1] < MIN_SECONDS or times[-1] > MAX_INTERVAL * (len(times) - 1))

    def run(self, on_finding: Callable[[Finding], object]) -> Outcome:
        source, options, findings = self._source, self._options, []
        with self._open() as video:
            self.opened = True
            if options.wanted.clips and not video.repeatable:
                raise SettingsError(f"--clips reads a video twice, which {video.name} does not allow; save it first")
            hold = options.settings.settle_time if video.repeatable else 0
            recorded = source.recorded or video_date(video.metadata)
            collector = FindingCollector(video.name, recorded, hold, options.wanted.report, options.model)
            with Outputs(source, video, options.wanted) as outputs:
                found: Iterable[Finding] = self._find(video, collector, outputs)
                if self._sparse:
                    found = self._as_one_event(list(found))
                if options.wanted.clips and outputs.folder:
                    found = self._with_clips(list(found), video, outputs.folder)
                for finding in found:
                    findings.append(finding)
                    on_finding(finding)
        return self._conclude(video, findings, collector, outputs.folder)

    def _open(self) -> Video:
        options = self._options
        max_rate = None if options.wanted.every_frame else ANALYSIS_RATE
        video = self._source.open(options.rate, threads=None if options.alone else 1, max_rate=max_rate)
        return SlideShow(video) if self._sparse else video

    def _frames(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        frames = self._options.interruption.until(frames)
        return map(self._options.orient, frames) if self._options.orient else frames

    def _find(self, video: Video, collector: FindingCollector, outputs: Outputs) -> Iterator[Finding]:
        options = self._options
        load_detector(options.settings)  # only now, so that a bad source is refused without the wait for Numba
        from stillwatch.detection.explain import Explainer
        from stillwatch.scanning import scan_frames

        explainer = Explainer()
        candidates: tuple[Candidate, ...] = ()
        with progress_bar(video, "Scanning", shown=options.alone) as frames:
            for frame, result in scan_frames(
                self._frames(frames), options.settings, explainer if options.explain else None
            ):
                self._tally.add(result)
                outputs.add(self._tally.frames, frame, result, candidates)
                candidates = explainer.current  # the detector is one frame ahead of the results
                yield from collector.add(frame, result)
        yield from collector.finish()
        self._rejected = explainer.finish()

    def _as_one_event(self, findings: list[Finding]) -> list[Finding]:
        """A slide show's times and tracks are made up, so all that stands is that the burst shows something."""
        if not findings:
            return []
        largest = max(findings, key=lambda finding: finding.event.size)
        largest.labels = tuple(dict.fromkeys(label for finding in findings for label in finding.labels))
        event = replace(largest.event, number=1, started=0, duration=self._source.times[-1], peak=0, ending="stopped")
        return [
            replace(largest, event=event, time=self._source.recorded, details={name: [] for name in largest.details})
        ]

    def _with_clips(self, findings: list[Finding], video: Video, folder: Path) -> list[Finding]:
        source, options = self._source, self._options
        if not (cuts := plan_cuts(findings, folder, source.stem)):
            return []
        try:
            if source.photos or options.orient or options.settings.privacy:
                raise NotCopyableError
            paths = copy_clips(source.address, video.rate, cuts, lambda: options.interruption.happened)
        except NotCopyableError:
            with source.open(options.rate) as again, progress_bar(again, "Cutting", shown=options.alone) as frames:
                paths = encode_clips(map(Blackout(options.settings.privacy).apply, self._frames(frames)), again, cuts)
        return [replace(finding, clip=paths.get(cut)) for finding, cut in zip(findings, cuts, strict=True)]

    def _conclude(
        self, video: Video, findings: list[Finding], collector: FindingCollector, folder: Path | None
    ) -> Outcome:
        source, tally, rate = self._source, self._tally, self._options.rate
        doubts = [*filter(None, [video.damage]), *(f"{video.name}: {tamper}" for tamper in tally.tampers)]
        if self._options.interruption.happened:
            doubts.append(f"{video.name} was not scanned to its end, because of Ctrl-C")
        if video.other_streams:
            doubts.append(f"{video.name} holds more than one video, and only the first was scanned")
        summary = str(tally)
        untimed = bool(source.photos) and not (source.times or rate)
        if untimed and not (findings or tally.doubt):
            summary += "; the pictures have no capture times, so give their --rate"
        if self._sparse:
            caveat = "" if findings else "; they are too few or too far apart to rule a visit out"
            summary = f"{counted(len(findings), 'event')} in {counted(len(source.photos), 'photo')}{caveat}"
        summary = f"{video.name}: {summary}" + (f"; files are in {folder}" if folder else "")
        doubtful = doubts or tally.doubt or self._sparse or untimed
        verdict = Verdict.MOTION if findings else Verdict.UNJUDGED if doubtful else Verdict.EMPTY
        if rate and rate != video.rate:
            doubts.append(f"{video.name} has timestamps of its own, so --rate does not apply to it")
        picture = collector.busiest_picture() if verdict is Verdict.UNJUDGED else None
        return Outcome(video.name, source.files, verdict, summary, doubts, findings, picture, self._rejected)
