"""The whole detector at its defaults, on the simulated drive: its cost, the smallest visitor found, and false events.

    python -m benchmarks.detector

The rival is what most tutorials do with OpenCV: grey MOG2, an opening, then contours. Both run on one thread, and each
figure is the best of three runs.
"""

import time

import cv2
import numpy as np

from benchmarks.rows import row
from stillwatch import Detector, scan
from stillwatch.simulation import Cloud, Exposure, Infrared, Insects, Lamp, Rain, Scene, Shake, Walker, crossing

HEIGHTS = 0.12, 0.1, 0.08, 0.07, 0.06, 0.05, 0.04, 0.03


def opencv_recipe():
    model, square = cv2.createBackgroundSubtractorMOG2(500, 16, False), np.ones((3, 3), np.uint8)

    def step(frame):
        mask = cv2.morphologyEx(model.apply(frame.luma), cv2.MORPH_OPEN, square)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return any(cv2.contourArea(contour) > 0.0006 * mask.size for contour in contours)

    return step


def seconds_a_frame(step, frames):
    start = time.process_time()
    for frame in frames:
        step(frame)
    return (time.process_time() - start) / len(frames)


def speed(width, height):
    frames = list(Scene([Walker(crossing(4, 8)), Cloud(10)], width=width, height=height).frames(20, 30))
    runs = [[seconds_a_frame(step, frames) for step in (Detector().process, opencv_recipe())] for _ in range(3)]
    ours, theirs = np.min(runs, axis=0)
    row(f"{width}x{height}: {ours * 1000:.2f} ms a frame, over the OpenCV recipe", theirs / ours, "x", at_least=6)


def count_events(scene, seconds, rate):
    return sum(event.phase == "start" for result in scan(scene.frames(seconds, rate)) for event in result.events)


def smallest_visitor():
    """The shortest walker who is found on each of three paths, as is every taller one. Each walks a height a second."""
    found = None
    for height in HEIGHTS:
        routes = [[(4, 0.3, y), (12, 0.3 + 6 * height, y)] for y in (0.72, 0.82, 0.95)]
        scenes = [Scene([Walker(route, size=height)]) for route in routes]
        if not all(count_events(scene, 12, 15) for scene in scenes):
            break
        found = height, (scenes[0].mask(8) > 0).mean()
    row(f"Smallest walker found, {found[0]:.0%} of the frame's height: share of the frame", 100 * found[1], "%")


def false_events():
    lights = [
        kind(start, start + 7)
        for n, kind in enumerate((Lamp, Exposure, Infrared))
        for start in range(5 + 9 * n, 300, 40)
    ]
    scenes = [Scene(script, wind=3) for script in ([Rain(5), Shake(100)], [Insects(5), Cloud(5)], lights)]
    events = sum(count_events(scene, 300, 10) for scene in scenes)
    row("False events in 15 minutes of wind with rain, shake, insects, cloud and switching lights", events, at_most=0)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for size in (320, 240), (1280, 720):
        speed(*size)
    smallest_visitor()
    false_events()
