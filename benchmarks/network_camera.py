"""The whole daemon against motion, on one network camera, in the same run and at the camera's own pace.

python -m benchmarks.network_camera [--video FILE | --empty] [--seconds 60]

The camera is FFmpeg behind MediaMTX. It sends the video as H.264 at 15 frames a second, with a keyframe every 2 s:
1920x1080 at 4 Mb/s, and 640x360 at 0.5 Mb/s. Both programs detect on the small stream, copy the large one into clips,
and save each event's best picture. Stillwatch also publishes to Mosquitto, where a recorder takes everything.
A second daemon has the large stream alone, and is compared with FFmpeg decoding that on one thread.
Without a video, a simulated scene is used, in which somebody crosses every 20 s.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.rows import row
from stillwatch.detection.detector import prepare
from stillwatch.settings.detector import DetectorSettings
from stillwatch.simulation import Scene, Walker, crossing
from stillwatch.video import VideoWriter
from tests.rigs.mediamtx import MediaMtx
from tests.rigs.mosquitto import Mosquitto
from tests.rigs.processes import Process, free_port, program
from tests.rigs.subscriber import Subscriber

RATE, SCENE_SECONDS, WARM_UP = 15, 20, 10
STREAMS = {"large": ("1920:1080", "4M"), "small": ("640:360", "500k")}
MOTION = {
    "width": 640,
    "height": 360,
    "framerate": RATE,
    "threshold": 200,
    "pre_capture": 3 * RATE,
    "movie_passthrough": "on",
    "picture_output": "best",
    "webcontrol_port": 0,
    "stream_port": 0,
}


def draw_scene(path, empty):
    with VideoWriter(path, RATE, preset="ultrafast") as writer:
        for frame in Scene([] if empty else [Walker(crossing(8, 6))], width=640, height=360).frames(
            SCENE_SECONDS, RATE
        ):
            writer.write(frame)
    return path


def encode_streams(video, folder, seconds):
    """With grain, because a real sensor's noise is much of what a decoder works on."""
    files = {name: folder / f"{name}.mp4" for name in STREAMS}
    for name, (size, bits) in STREAMS.items():
        if not files[name].exists():
            filters = f"fps={RATE},scale={size},format=yuv420p,noise=alls=3:allf=t"
            codec = f"-c:v libx264 -preset superfast -bf 0 -g {2 * RATE} -b:v {bits} -maxrate {bits} -bufsize {bits}"
            command = ["ffmpeg", "-v", "error", "-t", str(seconds), "-i", video, "-an", "-vf", filters, *codec.split()]
            subprocess.run([*command, files[name]], check=True, stdin=subprocess.DEVNULL)
    return files


def start_daemon(folder, broker, name, **sources):
    settings = folder / f"{name}.yaml"
    settings.write_text(json.dumps({"name": name, "broker": broker.url, "state": name, **sources}))
    return Process(program("stillwatch-edge"), "run", "--config", settings)


def start_motion(folder, server):
    assert shutil.which("motion"), "motion is not installed; Debian's package has that name"
    streams = {"netcam_url": server.url("small"), "netcam_high_url": server.url("large")}
    settings = MOTION | streams | {"target_dir": folder / "motion"}
    (folder / "motion.conf").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    return Process("motion", "-n", "-c", folder / "motion.conf")


def processor_seconds(process):
    """Of all threads, ended ones too. The clock's id is made as clock_getcpuclockid(3) makes it."""
    assert process.running, process.output
    return time.clock_gettime(~process.pid << 3 | 2)


def private_memory(process):
    """MiB that the system cannot drop, as it can mapped files."""
    return int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def written_bytes(process):
    return int(re.search(r"^write_bytes: (\d+)", Path(f"/proc/{process.pid}/io").read_text(), re.M)[1])


def clip_bytes(folder):
    return sum(clip.stat().st_size for clip in folder.rglob("*") if clip.suffix in (".mp4", ".mkv"))


def measure(programs, seconds):
    """For each program, its percentage of one core, and samples of its private memory."""
    before, began = {name: processor_seconds(each) for name, each in programs.items()}, time.monotonic()
    memory = {name: [] for name in programs}
    while (elapsed := time.monotonic() - began) < seconds:
        for name, each in programs.items():
            memory[name].append(private_memory(each))
        time.sleep(0.25)
    return {name: 100 * (processor_seconds(each) - before[name]) / elapsed for name, each in programs.items()}, memory


def compare(folder, streams, seconds):
    prepare(DetectorSettings())  # as the installer does; a daemon that has to compile keeps the compiler's memory
    with ExitStack() as stack:
        enter = stack.enter_context
        broker, server = enter(Mosquitto(folder / "broker")), enter(MediaMtx(folder))
        heard = enter(Subscriber(broker, "stillwatch/+/+"))
        recorder = ["serve", "--broker", broker.url, "--data", folder / "host", "--listen", f"127.0.0.1:{free_port()}"]
        enter(Process(program("stillwatch"), *recorder)).wait_for_output("Dashboard")
        server.publish(**streams)
        decode = ["-threads", "1", "-rtsp_transport", "tcp", "-i", server.url("large"), "-f", "null", "-"]
        programs = {
            "both": enter(
                start_daemon(folder, broker, "both", source=server.url("small"), clip_source=server.url("large"))
            ),
            "motion": enter(start_motion(folder, server)),
            "large": enter(start_daemon(folder, broker, "large", source=server.url("large"))),
            "ffmpeg": enter(Process("ffmpeg", "-v", "error", *decode)),
        }
        for name in "both", "large":
            heard.wait_for(f"stillwatch/{name}/status", lambda status: status.json["frames"])
        time.sleep(WARM_UP)
        share, memory = measure(programs, seconds)
        for name in "both", "large":
            status = heard.on(f"stillwatch/{name}/status")[-1].json
            events = {message.json["id"] for message in heard.on(f"stillwatch/{name}/event")}
            print(f"{name}: {len(events)} events, {status['dropped']} frames dropped, troubles: {status['troubles']}")
        ours, theirs = (clip_bytes(folder / name) for name in ("host", "motion"))
        row("clips, each Stillwatch daemon", ours / 2e6, "MB")
        row("clips, motion", theirs / 1e6, "MB")
        if ours:
            written = sum(written_bytes(programs[name]) for name in ("both", "large"))
            row("all that the daemons wrote to disk / their clips", written / ours, "x")
    return share, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--video", type=Path, help="what the camera sees")
    parser.add_argument("--empty", action="store_true", help="the simulated scene with nobody in it")
    parser.add_argument("--seconds", type=float, default=60, help="how long to measure")
    parser.add_argument("--streams", type=Path, metavar="DIR", help="keep the encoded streams here, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (kept := options.streams or folder).mkdir(exist_ok=True)
        video = options.video or draw_scene(folder / "scene.mp4", options.empty)
        share, memory = compare(folder, encode_streams(video, kept, options.seconds + 2 * WARM_UP), options.seconds)
    row("two streams, Stillwatch, of one core", share["both"], "%")
    row("two streams, motion, of one core", share["motion"], "%")
    row("two streams, Stillwatch / motion", share["both"] / share["motion"], "x", at_most=1)
    row("1080p alone, Stillwatch, of one core", share["large"], "%")
    row("1080p alone, Stillwatch / FFmpeg decoding it", share["large"] / share["ffmpeg"], "x", at_most=1.2)
    for name, what in ("both", "two streams, Stillwatch"), ("large", "1080p alone, Stillwatch"), ("motion", "motion"):
        aim = None if name == "motion" else 100
        row(f"{what}, private memory, median", statistics.median(memory[name]), "MiB", at_most=aim)
        row(f"{what}, private memory, highest", max(memory[name]), "MiB", at_most=aim)


if __name__ == "__main__":
    main()
