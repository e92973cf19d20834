"""Labels: what the model finds in real footage, how soon a label comes, and what many busy cameras do to its queue.

    python -m benchmarks.labels [kinds] [runs] [latency] [load] [--field FOLDER]

`kinds` needs a folder of clips with a `field.json` that lists, under `kinds`, what plainly moves in each.
`latency` runs a real camera, Mosquitto and `serve --labels`, all on one core. `load` has twenty cameras send more crops
than the model can score, and watches the labeller in this process.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psutil

from benchmarks.rows import row
from stillwatch.protocol.labels import kinds_of
from stillwatch.scanning import scan_frames
from stillwatch.settings.broker import BrokerSettings
from stillwatch.simulation import Car, Scene, Walker, crossing
from stillwatch.video import VideoWriter, open_video
from stillwatch_host.labelling import labelling
from stillwatch_host.labels.labeller import MAX_WAITING
from stillwatch_host.labels.model import Model
from stillwatch_host.labels.video import VideoLabeller
from stillwatch_host.recorder import Recorder
from stillwatch_host.store import Store
from tests.host.cameras import Camera
from tests.host.labels.visitors import crop_record
from tests.rigs.mosquitto import Mosquitto
from tests.rigs.processes import Process, program
from tests.rigs.subscriber import Subscriber
from tests.rigs.waiting import wait_until

RATE, VISITS, PERIOD = 15, 6, 8
CAMERAS, OBJECTS, EVENT_SECONDS, LOAD_SECONDS = 20, 3, 4, 40


def label_video(model, frames):
    labeller, labels = VideoLabeller(model), []
    for frame, result in scan_frames(frames):
        labeller.add(frame, result)
        labels += [each for event in result.events if event.phase == "end" for each in labeller.labels(event)]
    return labels


def kinds(model, field):
    found, expected, extra = 0, 0, Counter()
    for name, clip in json.loads((field / "field.json").read_text()).items():
        with open_video(field / f"{name}.mp4", threads=1) as video:
            labels = label_video(model, video)
        print(f"{name:18} {clip.get('kinds', 'not listed')!s:24} {dict(Counter(each.label for each in labels))}")
        if "kinds" in clip:
            found += len(set(kinds_of(labels)) & set(clip["kinds"]))
            expected += len(clip["kinds"])
            extra.update(set(kinds_of(labels)) - set(clip["kinds"]))
    row(f"kinds found in the field clips, of {expected}", found, at_least=9)
    row("clips with a person that their list lacks", extra["person"], at_most=0)
    row("clips with a vehicle or an animal that their list lacks", extra["vehicle"] + extra["animal"])


def runs(model):
    for name, actor in ("person", Walker), ("car", Car):
        before = model.runs
        objects = label_video(model, Scene([actor(crossing(2, 30))], wind=0).frames(33, 10))
        each = (model.runs - before) / len(objects)
        row(f"model runs for each object, as a {name} visits for 30 s", each, at_most=6)


def first_labels(subscriber):
    """When each event first had a label other than `unknown`."""
    return {each.json["id"]: each.at for each in reversed(subscriber.on("stillwatch/+/labels")) if each.json["labels"]}


def latency(folder):
    script = [(Walker, Car)[number % 2](crossing(4 + number * PERIOD, 4)) for number in range(VISITS)]
    with VideoWriter(video := folder / "visits.mp4", RATE) as writer:
        for index, frame in enumerate(Scene(script, width=640, height=360).frames(4 + VISITS * PERIOD, RATE)):
            writer.write(replace(frame, time=index / RATE))
    (settings := folder / "camera.yaml").write_text("quiet_time: 2\n")
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        os.sched_setaffinity(0, {min(cores)})
        stack.callback(os.sched_setaffinity, 0, cores)
        broker = stack.enter_context(Mosquitto(folder / "mosquitto"))
        subscriber = stack.enter_context(Subscriber(broker))
        options = "--data", folder / "data", "--listen", "0", "--broker", broker.url
        host = stack.enter_context(Process(program("stillwatch"), "serve", "--labels", *options))
        host.wait_for_output("Labelling objects")
        options = "--config", settings, "--name", "porch", "--broker", broker.url, "--source", video
        stack.enter_context(Process(program("stillwatch-edge"), "run", *options, env={"XDG_STATE_HOME": str(folder)}))
        subscriber.wait_for("stillwatch/porch/availability", b"offline", timeout=300)
        memory = psutil.Process(host.pid).memory_info().rss
    first = first_labels(subscriber)
    starts = [message for message in subscriber.on("stillwatch/porch/event") if message.json["phase"] == "start"]
    delays = [first.get(start.json["id"], float("inf")) - start.at for start in starts]
    row("from an event's start to its first label, on one core: median", statistics.median(delays), "s")
    row(f"the same, at worst of {len(delays)}", max(delays), "s", at_most=2)
    row("memory of serve --labels", memory / 2**20, "MiB")


def load(model, folder):
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder / "load-mosquitto"))
        subscriber = stack.enter_context(Subscriber(broker, "stillwatch/+/labels"))
        store = stack.enter_context(Store(folder / "load", create=True))
        recorder = stack.enter_context(Recorder(store, BrokerSettings.from_url(broker.url)))
        recorder.mqtt.wait_until_connected(60)
        labeller = stack.enter_context(labelling(recorder, lambda: model))
        cameras = [stack.enter_context(Camera(broker.url, f"camera-{number}")) for number in range(CAMERAS)]
        sent, longest, before, began = {}, 0, model.runs, time.monotonic()
        for step in range(CAMERAS * LOAD_SECONDS // EVENT_SECONDS):
            time.sleep(max(began + step * EVENT_SECONDS / CAMERAS - time.monotonic(), 0))
            camera = cameras[step % CAMERAS]
            id, records = camera.event()
            crops = [crop_record(camera, id, "vehicle", object, at) for at in range(2) for object in range(OBJECTS)]
            sent[id] = time.monotonic()
            camera.send(records + crops)
            camera.report()
            longest = max(longest, labeller.waiting)
        scored = model.runs - before
        wait_until(lambda: all(store.events.get(id) for id in sent), "every event to be recorded")
        first = first_labels(subscriber)
    delays = [first[id] - at for id, at in list(sent.items())[len(sent) // 2 :] if id in first]
    row(f"crops from {CAMERAS} cameras", len(sent) * OBJECTS * 2 / LOAD_SECONDS, "a second")
    row("crops scored", scored / LOAD_SECONDS, "a second")
    row("the queue at its longest", longest, "objects", at_most=MAX_WAITING)
    row(f"of the last {len(sent) // 2} events, those with a label by the end", len(delays))
    row("their median wait for it", statistics.median(delays), "s", at_most=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="kinds, runs, latency or load; by default all")
    parser.add_argument("--field", type=Path, help="the folder of clips, without which `kinds` is left out")
    arguments = parser.parse_args()
    parts, model = arguments.parts or ["kinds", "runs", "latency", "load"], Model()
    with tempfile.TemporaryDirectory() as folder:
        if "kinds" in parts and arguments.field:
            kinds(model, arguments.field)
        if "runs" in parts:
            runs(model)
        if "latency" in parts:
            latency(Path(folder))
        if "load" in parts:
            load(model, Path(folder))


if __name__ == "__main__":
    main()
