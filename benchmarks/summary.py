"""`stillwatch export --summary` on a day of events with 720p clips: `python -m benchmarks.summary [--video FILE]`.

The detector finds the visits in the simulated scene, or in the video, and the day is filled with copies of them.
"""

import argparse
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rows import row
from benchmarks.store import COMMAND, measure
from stillwatch import scan
from stillwatch.imaging.encoding import encode_mask
from stillwatch.protocol.messages import EventMessage
from stillwatch.protocol.records import EventHeader, MaskHeader
from stillwatch.simulation import Scene
from stillwatch.video import VideoWriter, open_video
from stillwatch_host.store import Store
from tests.host.cameras import Ingester, Journal

RATE, LEAD_IN, MASK_INTERVAL, DAY = 15, 3, 0.199, 86_400


def film(path):
    scene = Scene(width=1280, height=720)
    with VideoWriter(path, RATE, preset="ultrafast") as writer:
        for step in range(60 * RATE):
            writer.write(scene.frame(step / RATE))
    return path


def visits_in(video, folder):
    """Each event, with its masks by offset and its clip."""
    masks, due = {}, 0
    for result in scan(video):
        if result.motion and result.time >= due:
            masks[result.time], due = encode_mask(result.mask), result.time + MASK_INTERVAL
        for event in result.events:
            if event.phase == "end":
                first = max(event.started - LEAD_IN, 0)
                with open_video(video) as frames, VideoWriter(folder / "clip.mp4", RATE, preset="ultrafast") as writer:
                    for frame in frames:
                        if first <= frame.time <= event.started + event.duration:
                            writer.write(frame)
                by_offset = {round(at - event.started, 3): png for at, png in masks.items()}
                yield event, by_offset, first - event.started, writer.path.read_bytes()
                masks = {}


def record_day(store, visits, count):
    camera, ingester, midnight = Journal(), Ingester(store), time.time() - DAY
    for number, (event, masks, clip_start, clip) in zip(range(count), cycle(visits)):
        id, at, zero = f"{camera.epoch}-{number}", midnight + DAY * number / count, round(event.started * 1000)
        end = EventMessage(id=id, camera=camera.name, phase="end", started=at, duration=event.duration, ending="quiet")
        sightings = [seen._replace(ms=seen.ms - zero) for seen in event.sightings]
        records = [camera.add(EventHeader, at, event=end, rules=event.rules, sightings=sightings)]
        records += [camera.add(MaskHeader, at, png, event=id, offset=offset) for offset, png in masks.items()]
        pieces = camera.clip(id, clip)
        records += [piece._replace(header=piece.header.model_copy(update={"offset": clip_start})) for piece in pieces]
        ingester.write(records)
        camera.drop(records)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path)
    parser.add_argument("--events", type=int, default=300)
    parser.add_argument("--keep", type=Path, help="where to leave the summary")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        visits = list(visits_in(arguments.video or film(folder / "scene.mp4"), folder))
        with Store(folder / "data", create=True) as store:
            record_day(store, visits, arguments.events)
        output = arguments.keep or folder / "day.mp4"
        command = "export", "--summary", output, "--overwrite", "--data", folder / "data"
        start = time.monotonic()
        processor, memory = measure(COMMAND, *command, "--since", "2d")
        row(f"summary of {arguments.events} events", time.monotonic() - start, "s", at_most=arguments.events / 5)
        row("its processor time", processor, "s")
        row("its peak memory", memory, "MiB")
        with open_video(output) as summary:
            row("its length", summary.duration, "s")


if __name__ == "__main__":
    main()
