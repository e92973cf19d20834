"""The background models against OpenCV's.

    python -m benchmarks.mixture [VIDEO] [--only SECTION...]

The footage is the start of VIDEO, or else of the simulated scene, played forwards and backwards and then again in
dimmer light, so that each model is also timed while it relearns. Each figure is processor time a frame on one thread,
unless it says otherwise: the best of three runs from a fresh model, taken in turn with its rival's. A row's
figure is the geometric mean of those for grey and for colour.
"""

import argparse
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import islice
from statistics import geometric_mean

import cv2
import numpy as np
from numpy.typing import NDArray

from benchmarks.rows import row
from stillwatch.models import Mixture
from stillwatch.simd.jit import kernel
from stillwatch.simd.layout import MEAN, WEIGHT, State
from stillwatch.simd.memory import group_at, read_image, write_bytes
from stillwatch.simd.vectors import WIDTH
from stillwatch.simulation import Scene
from stillwatch.video import open_video

Image = NDArray[np.uint8]
Clips = dict[str, list[Image]]
Maker = Callable[[], Callable[[Image], object]]

USUAL = 320, 240
OTHER_SIZES = [(160, 120), (640, 480), (1280, 720), (1920, 1080), (161, 121), (333, 251), (1279, 719)]
MAX_FRAMES, MAX_PIXELS = 300, 60_000_000
NARROW = {"NUMBA_CPU_NAME": "nehalem", "NUMBA_CPU_FEATURES": ""}
"""Compile for 128-bit vectors, which is what a Raspberry Pi has."""
IS_NARROW = NARROW.items() <= os.environ.items()


@lru_cache(maxsize=1)
def footage(video: str | None, size: tuple[int, int]) -> Clips:
    count = min(MAX_FRAMES, MAX_PIXELS // (size[0] * size[1]))
    if video:
        with open_video(video) as source:
            frames = [cv2.resize(f.to_rgb(), size, interpolation=cv2.INTER_AREA) for f in islice(source, count)]
    else:
        scene = Scene(width=size[0] + size[0] % 2, height=size[1] + size[1] % 2)
        frames = [scene.frame(3 + n / 15).to_rgb()[: size[1], : size[0]].copy() for n in range(count)]
    clips = {"grey": [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames], "colour": frames}
    for kind, bright in clips.items():
        dim = [cv2.convertScaleAbs(frame, alpha=0.6) for frame in bright]
        clips[kind] = bright + bright[::-1] + dim + dim[::-1]
    return clips


def random_frames(size: tuple[int, int], low: int, high: int) -> Clips:
    count = min(MAX_FRAMES, MAX_PIXELS // (size[0] * size[1]))
    frames = np.random.default_rng(0).integers(low, high, (count, size[1], size[0], 3), np.uint8)
    return {"grey": list(frames[..., 0].copy()), "colour": list(frames)}


def our_mog2(components: int = 3, shadows: bool = False) -> Callable[[Image], Image]:
    return Mixture.mog2(components=components, shadows=shadows).apply


def their_mog2(components: int = 3, shadows: bool = False) -> Callable[[Image], object]:
    model = cv2.createBackgroundSubtractorMOG2(500, 16, shadows)
    model.setNMixtures(components)
    return model.apply


def their_mog(components: int) -> Callable[[Image], object]:
    return cv2.bgsegm.createBackgroundSubtractorMOG(nmixtures=components).apply


def play(step: Callable[[Image], object], frames: list[Image]) -> None:
    for frame in frames:
        step(frame)


def time_each(makers: list[Maker], frames: list[Image], cameras: int = 0) -> list[float]:
    """Milliseconds a frame for each. With `cameras`, it is time by the clock for that many, on a thread each."""
    clock, runs = time.perf_counter if cameras else time.process_time, []
    with ThreadPoolExecutor(cameras or 1) as pool:
        for make in makers * 3:
            steps = [make() for _ in range(cameras or 1)]
            for step in steps:
                step(frames[0])  # Compiles and allocates.
            start = clock()
            list(pool.map(partial(play, frames=frames), steps))
            runs.append((clock() - start) / len(frames) * 1000)
    return np.reshape(runs, (3, -1)).min(axis=0).tolist()


def report(what: str, ratios: dict[str, float], aim: float | None = None) -> None:
    each = ", ".join(f"{kind} {ratio:.1f}x" for kind, ratio in ratios.items())
    row(f"{what}{', 128-bit vectors' * IS_NARROW} ({each})", geometric_mean(ratios.values()), "x", at_least=aim)


def compare(what: str, ours: Maker, theirs: Maker, clips: Clips, aim: float | None = None, cameras: int = 0) -> None:
    ratios = {}
    for kind, frames in clips.items():
        our_ms, their_ms = time_each([ours, theirs], frames, cameras)
        print(f"  {kind:7}{our_ms:8.3f} ms, OpenCV {their_ms:7.3f} ms")
        ratios[kind] = their_ms / our_ms
    report(what, ratios, aim)


def compare_mog2(case: str, clips: Clips, components: int, aim: float | None = None, shadows: bool = False) -> None:
    makers = partial(our_mog2, components, shadows), partial(their_mog2, components, shadows)
    compare(f"Speed over MOG2: {case}, K = {components}", *makers, clips, aim)


def sizes(video: str | None) -> None:
    """MOG2 at other sizes"""
    for size in OTHER_SIZES:
        for components in 3, 5:
            compare_mog2(f"{size[0]}x{size[1]}", footage(video, size), components)


def cases(video: str | None) -> None:
    """MOG2 at 320x240; pure noise is the worst case"""
    compare_mog2("320x240", footage(video, USUAL), 3, aim=4 if IS_NARROW else 8)
    compare_mog2("320x240", footage(video, USUAL), 5)
    for components in 3, 5:
        compare_mog2("pure noise", random_frames(USUAL, 0, 256), components, aim=1)
    compare_mog2("with shadows", footage(video, USUAL), 5, shadows=True)
    colour = footage(video, USUAL)["colour"]
    views = {"grey": [frame[..., 1] for frame in colour], "colour": [frame[..., ::-1] for frame in colour]}
    compare_mog2("strided views", views, 3)


def narrow(video: str | None) -> None:
    """With 128-bit vectors"""
    if platform.machine() != "x86_64":
        print("Only an x86 processor has other vectors to choose from.")
        return
    command = [sys.executable, "-m", "benchmarks.mixture", *filter(None, [video]), "--only", "cases", "family"]
    subprocess.run(command, env=os.environ | NARROW, check=True)


def threads(video: str | None) -> None:
    """MOG2 at 640x480 and K = 3, with two threads, by the clock"""
    contest = our_mog2, their_mog2, footage(video, (640, 480))
    compare("Speed over MOG2: two cameras, a thread each", *contest, cameras=2)
    cv2.setNumThreads(2)
    compare("Speed over MOG2: one camera, OpenCV on two threads", *contest, cameras=1)
    cv2.setNumThreads(1)


def family(video: str | None) -> None:
    """The other models at 320x240, against bgsegm's MOG with as many components"""
    models = {
        "Stauffer-Grimson, best match": (4, lambda: Mixture.stauffer_grimson("best-match", components=4).apply),
        "Stauffer-Grimson, per channel": (4, lambda: Mixture.stauffer_grimson("per-channel", components=4).apply),
        "single Gaussian": (1, lambda: Mixture.single_gaussian().apply),
    }
    for name, (components, ours) in models.items():
        theirs = partial(their_mog, components)
        compare(f"Speed over bgsegm's MOG: {name}", ours, theirs, footage(video, USUAL), None if IS_NARROW else 3)


def bandwidth_baseline(first: Image, slots: int) -> Callable[[Image], Image]:
    """Moves the bytes that MOG2 at K = 3 moves when it has `slots` in use, and computes next to nothing."""
    mixture, channels = Mixture.mog2(components=3), np.atleast_3d(first).shape[2]
    mixture.apply(first)

    def stream(state: State, image: Image, mask: Image) -> None:
        for pixel in range(0, mask.size, WIDTH):
            group, sample = group_at(state, pixel, 3, channels), read_image(image, pixel, channels)
            for slot in range(slots):
                for field in range(MEAN + channels):
                    group[slot, field] += sample[field % channels]
            write_bytes(mask, pixel, group[1, WEIGHT] - sample[0])

    stream.__qualname__ = f"stream_{slots}_{channels}"
    compiled = kernel(stream)

    def step(image: Image) -> Image:
        mask = np.empty(image.shape[:2], np.uint8)
        compiled(mixture.state, image.ravel(), mask)
        return mask

    return step


def streaming(video: str | None) -> None:
    """MOG2 at K = 3, against merely streaming the bytes that it touches"""
    for size in USUAL, (1920, 1080):
        for label, levels, slots in ("still scene", (100, 104), 1), ("pure noise", (0, 256), 3):
            ratios = {}
            for kind, frames in random_frames(size, *levels).items():
                our_ms, bound_ms = time_each([our_mog2, partial(bandwidth_baseline, frames[0], slots)], frames)
                print(f"  {kind:7}{our_ms:8.3f} ms, streaming {bound_ms:7.3f} ms")
                ratios[kind] = our_ms / bound_ms
            report(f"Time over merely streaming its bytes: {label}, {size[0]}x{size[1]}", ratios)


def fitting(video: str | None) -> None:
    """The warm start"""
    frames = footage(video, (160, 120))["colour"][:20]
    (start_ms,) = time_each([lambda: lambda _: Mixture.zivkovic(components=3).warm_start(frames)], frames[:5])
    row("Warm start from 20 colour frames of 160x120", start_ms, "ms")


def main() -> None:
    sections = {section.__name__: section for section in (cases, sizes, threads, family, streaming, fitting, narrow)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video", nargs="?")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for name in arguments.only:
        print(f"\n{sections[name].__doc__}", flush=True)
        sections[name](arguments.video)


if __name__ == "__main__":
    main()
