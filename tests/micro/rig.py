"""The real MicroPython, with no more heap than a small board has, and frames in the node's form."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from stillwatch.simulation import Scene
from tests.rigs.processes import program

SOURCE = Path(__file__).parents[2] / "edge/micro"
GUEST = Path(__file__).parent / "guest"
SIZE = WIDTH, HEIGHT = 80, 60
RATE = 10
ENVIRONMENT = {"MICROPYPATH": f":{SOURCE}:{GUEST}"}


def micropython(*arguments):
    binary = Path(os.environ.get("MICROPYTHON") or program("micropython"))
    assert binary.exists(), "MicroPython is not installed; `make test` installs it"
    return [str(binary), "-X", "heapsize=256K", *map(str, arguments)]


def run(*arguments, cwd=None):
    """Run a script, or `-c` and some code. Returns the JSON on its last line, if it prints any."""
    done = subprocess.run(
        micropython(*arguments), env=os.environ | ENVIRONMENT, cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1]) if done.stdout else None


def shrink(frames):
    """An array of (frames, 60, 80)."""
    images = (Image.fromarray(frame.in_full_range().luma).resize(SIZE, Image.Resampling.BOX) for frame in frames)
    return np.stack([np.asarray(image) for image in images])


def film(script, seconds, rate=RATE, **options):
    return shrink(Scene(script, width=2 * WIDTH, height=2 * HEIGHT, colour=False, **options).frames(seconds, rate))


def detect(frames, folder, rate=RATE, **settings):
    """The detector's events, with its heap locked throughout each frame."""
    frames.tofile(folder / "frames.raw")
    return run(GUEST / "detect.py", rate, json.dumps(settings), cwd=folder)


def subtract(frames, folder, learning_rate):
    """The mixture's raw foreground, and its last weights, means and variances, each (60, 80, 3)."""
    frames.tofile(folder / "frames.raw")
    run(GUEST / "subtract.py", learning_rate, cwd=folder)
    state = np.fromfile(folder / "state.raw", np.uint16).reshape(HEIGHT, WIDTH, 3, 3) / (32768, 256, 256)
    return np.fromfile(folder / "masks.raw", bool).reshape(frames.shape), np.moveaxis(state, -1, 0)


def overlap(masks, others):
    """Intersection over union."""
    return np.sum(masks & others) / np.sum(masks | others)
