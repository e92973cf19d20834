"""Runs the detector over a simulated scene and gathers what it said."""

from dataclasses import dataclass

from stillwatch import Detector, DetectorSettings
from stillwatch.simulation import Scene


@dataclass
class Watched:
    results: list
    events: list
    notices: list

    def at(self, seconds):
        return next(result for result in self.results if result.time >= seconds)

    @property
    def spans(self):
        return [(event.started, event.started + event.duration) for event in self.events]


def watch_frames(frames, **settings):
    detector = Detector(DetectorSettings(**settings))
    results = [detector.process(frame) for frame in frames]
    reports = [event for result in results for event in result.events] + list(detector.finish())
    notices = [notice for result in results for notice in result.notices]
    return Watched(results, [event for event in reports if event.phase == "end"], notices)


def watch(script, seconds, *, rate=10, scene=None, **settings):
    return watch_frames(Scene(script, **(scene or {})).frames(seconds, rate), **settings)
