"""MicroPython: print the events in frames.raw. Arguments: the frame rate, and the detector's settings as JSON."""

import json
import sys

import micropython
from stillwatch_micro.detector import Detector


def main(interval, settings):
    detector, found = Detector(**settings), []
    events, now = detector.events, -interval

    def note(ending):
        times = {"start": (now - events.age) / 1000, "end": (now - events.age + events.duration) / 1000}
        found.append(dict(times, ending=ending, peak=events.peak / 1000, box=list(events.peak_box)))

    with open("frames.raw", "rb") as file:
        while file.readinto(detector.frame):
            now += interval
            micropython.heap_lock()
            phase = detector.process(interval)
            micropython.heap_unlock()
            if phase == "end":
                note(events.ending)
                if events.ending == "continued":
                    events.begin_next_part(detector.area)
    if events.open:
        note("stopped")
    print(json.dumps(found))


main(round(1000 / float(sys.argv[1])), json.loads(sys.argv[2]))
