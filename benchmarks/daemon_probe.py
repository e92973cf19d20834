"""The daemon instrumented with timers, on frames that are drawn beforehand. The daemon's benchmark starts it.

python -m benchmarks.daemon_probe SETTINGS processor|visits
"""

import json
import sys
import time
from dataclasses import replace
from itertools import count, cycle, islice
from pathlib import Path

from stillwatch.detection.detector import Detector
from stillwatch.protocol.topics import Subtopic
from stillwatch.settings.loading import load_settings
from stillwatch_edge.cameras import Camera, Capture
from stillwatch_edge.cameras.source import Source
from stillwatch_edge.main_loop import Daemon
from tests.rigs.visits import footage

RATE, WIDTH = 15, 320  # a Pi camera's low-resolution stream
SECONDS_A_SCENE = 10
VISITS = 16


class PrerenderedSource(Source):
    def __init__(self, frames):
        self._frames = frames

    def captures(self):
        for index, drawn in zip(count(), self._frames):
            frame = replace(drawn, time=index / RATE)
            yield Capture(frame, frame.copy)


def measure_processor(settings):
    """Microseconds a frame in the whole process, in the camera's thread and in the detector, for each scene."""
    empty, visit = footage(WIDTH, RATE)
    in_detector, report, process = 0.0, {}, Detector.process

    def timed_process(detector, frame):
        nonlocal in_detector
        began = time.thread_time()
        result = process(detector, frame)
        in_detector += time.thread_time() - began
        return result

    def clocks():
        return {"process": time.process_time(), "capture": time.thread_time(), "detector": in_detector}

    def frames():  # runs on the camera's thread
        for scene, loop in {"idle": empty, "in an event": visit[8:-8] + visit[-8:8:-1]}.items():
            shots = cycle(loop)
            yield from islice(shots, 3 * RATE)
            before = clocks()
            yield from islice(shots, SECONDS_A_SCENE * RATE)
            assert bool(daemon.context.open_event) == (scene != "idle")
            report[scene] = {who: (now - before[who]) * 1e6 / SECONDS_A_SCENE / RATE for who, now in clocks().items()}

    Detector.process = timed_process
    daemon = Daemon(settings, Camera(PrerenderedSource(frames())))
    daemon.run()
    return report


def note_arrivals(settings):
    """When the frame behind each `event` and `mask` message arrived, on the clock that all processes share."""
    empty, visit = footage(WIDTH, RATE)
    daemon = Daemon(
        settings, Camera(PrerenderedSource(empty + (visit + empty[: 2 * RATE]) * VISITS), speed=settings.speed)
    )
    context, publish, taken = daemon.context, daemon.context.mqtt.publish, {Subtopic.EVENT: [], Subtopic.MASK: []}

    def noting_publish(topic, payload, **options):
        if (subtopic := topic.split("/", 2)[2]) in taken:
            taken[subtopic].append(context.capture.taken)
        return publish(topic, payload, **options)

    context.mqtt.publish = noting_publish
    daemon.run()
    return taken


if __name__ == "__main__":
    script = {"processor": measure_processor, "visits": note_arrivals}[sys.argv[2]]
    print(json.dumps(script(load_settings(Path(sys.argv[1])))))
