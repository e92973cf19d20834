"""Training examples: stretches of a source clip, varied as cameras vary, and with simulated things laid over them."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from benchmarks.events import Span
from benchmarks.training import scripts
from benchmarks.training.sources import NOTHING, OBJECT, UNKNOWN, resized
from stillwatch import Frame
from stillwatch.simulation import Beam, Clock, Haze, PacketLoss, PassingShadow, Screen, Web
from stillwatch.simulation.shot import Shot

CUTS, OVERLAYS = 14, 30  # how many of each kind of example are drawn from one source
LOOKALIKES = PassingShadow, Clock, Beam, Web, PacketLoss  # the nuisances most like a visitor get examples of their own
CUT_SECONDS, OVERLAY_SECONDS = 22.0, 14.0
MIN_VISIT = 4.0  # seconds: a shorter piece of a visit may show nobody moving


@dataclass
class Example:
    source: str
    name: str
    frames: Iterator
    """Each frame with its labels."""
    visits: list
    """Spans in which something must be found, where the labels do not say what."""


def examples(source):
    random = np.random.default_rng(zlib.crc32(source.name.encode()))
    times = np.array([frame.time for frame in source.frames])
    whole = np.arange(len(times))
    yield _example(source, "whole", whole, times - times[0])
    yield _example(source, "reversed", whole[::-1], times[-1] - times[::-1])
    yield _example(source, "hazy", whole, times - times[0], [Haze()], grey=True, noise=1.0)
    for n in range(CUTS):
        yield _cut(source, f"cut-{n}", times, random)
    repeats = 3 if source.name.startswith("simulated") else 1
    for n, kind in enumerate([None] * OVERLAYS * repeats + [*LOOKALIKES] * repeats**2 + [Screen] * 2):
        yield _overlay(source, f"overlay-{n}", times, random, kind)


def _resampled(times, first, last, seconds, random):
    """The indices and times of frames from `first` towards `last`, at another frame rate and a slightly other speed."""
    own_rate, speed = (len(times) - 1) / (times[-1] - times[0]), random.uniform(0.8, 1.25)
    skip = max(round(own_rate / random.choice([3, 5, 5, 10, 10, 10, 15, 30])), 1)
    indices = np.arange(first, last, skip if last > first else -skip)
    shown = abs(times[indices] - times[first]) / speed
    return indices[shown < seconds], shown[shown < seconds]


def _camera(random):
    """Colour, contrast and noise."""
    script = [Haze(contrast=random.uniform(0.25, 0.7), brightness=random.uniform(20, 110))] * (random.random() < 0.3)
    return script, {"grey": random.random() < 0.4, "noise": random.choice([0, 0.7, 1.5, 3])}


def _cut(source, name, times, random):
    """A stretch that begins anywhere, often in a visit, and may first hold its first frame as if all were parked."""
    first = random.integers(len(times))
    if source.visits and random.random() < 0.6:
        visit = source.visits[random.integers(len(source.visits))]
        first = min(times.searchsorted(random.uniform(visit.first, visit.last)), len(times) - 1)
    forwards = random.uniform(0.2, 0.8) > first / len(times)
    indices, shown = _resampled(times, first, len(times) if forwards else -1, CUT_SECONDS, random)
    script, camera = _camera(random)
    # Wind that rises from a dead calm is rare, so a clip of foliage alone is seldom held.
    held = random.uniform(3, 8) if random.random() < (0.45 if source.visits else 0.1) else 0.0
    before = np.arange(0, held, shown[1])
    indices, shown = (
        np.concatenate([np.full(len(before), first), indices]),
        np.append(before, shown + len(before) * shown[1]),
    )
    camera["noise"] = max(camera["noise"], 0.7 if held else 0)
    window = (0, 0, 1, 1)
    if not source.visits and random.random() < 0.5:
        side = random.uniform(0.55, 0.9)
        left, top = random.uniform(0, 1 - side, 2)
        window = left, top, left + side, top + side
    return _example(source, name, indices, shown, script, window=window, **camera)


def _overlay(source, name, times, random, kind):
    """Simulated visitors and nuisances, over a quiet stretch played to and fro or else over one frame."""
    if (stretches := source.quiet_stretches) and random.random() < 0.8:
        first, last = stretches[random.integers(len(stretches))]
        step, rate = times[first + 1] - times[first], random.choice([3, 5, 5, 10, 10, 10, 15, 30])
        skip = max(round(1 / rate / step), 1)
        shown = np.arange(0, OVERLAY_SECONDS, skip * step)
        places = (random.integers(2 * (last - first)) + skip * np.arange(len(shown))) % (2 * (last - first))
        indices, still = last - abs(places - (last - first)), False
    else:
        shown = np.arange(0, OVERLAY_SECONDS, 1 / random.choice([5, 10, 15]))
        indices, still = np.full(len(shown), random.integers(len(times))), True
    script, camera = _camera(random)
    camera["noise"] = max(camera["noise"], 1.0 if still else 0)
    visited = kind is None and random.random() < 0.5
    script += [scripts.visitor(random, random.uniform(3, 9), OVERLAY_SECONDS)] * visited
    for _ in range(1 if kind else random.choice([0, 1, 1] if visited else [1, 1, 2])):
        script.append(scripts.nuisance(random, random.uniform(3, 7), OVERLAY_SECONDS, kind))
    if still:
        source = replace(source, labels=[NOTHING] * len(times))
    name += "".join(f"-{type(element).__name__}" for element in script)
    return _example(replace(source, visits=[]), name, indices, shown, script, **camera)


def _example(source, name, indices, shown, script=(), *, window=(0, 0, 1, 1), grey=False, noise=0.0):
    visits, real = [], np.array([source.frames[index].time for index in indices])
    for visit in source.visits:
        within = (real >= visit.first) & (real <= visit.last) & (np.diff(real, prepend=real[0]) != 0)
        if within.any() and np.ptp(real[within]) >= min(MIN_VISIT, 0.7 * (visit.last - visit.first)):
            visits.append(Span(shown[within].min(), shown[within].max(), visit.region))
    seed = zlib.crc32(f"{source.name} {name}".encode())
    return Example(source.name, name, _frames(source, indices, shown, script, window, grey, noise, seed), visits)


def _frames(source, indices, shown, script, window, grey, noise, seed):
    random, (height, width) = np.random.default_rng(seed), source.frames[0].luma.shape
    grain = random.standard_normal(3 * height * width, np.float32)
    # What was there in the first frame leaves a ghost, which is neither an object nor a false one.
    ghost = None
    for index, time in zip(indices, shown.tolist(), strict=True):
        frame, label = source.frames[index], source.labels[index]
        label = np.full((height, width), label, np.uint8) if np.isscalar(label) else label
        if window != (0, 0, 1, 1):
            frame, label = (resized(each, width, height, window) for each in (frame, Frame.from_grey(label, 0)))
            label = np.where(np.isin(label.luma, (NOTHING, OBJECT)), label.luma, np.uint8(UNKNOWN))
        if script or noise:
            frame, label = _filmed(frame, label, time, script, noise, grain, random, seed)
        if ghost is None or time < 1.5:
            ghost = np.maximum((label == OBJECT) * np.uint8(UNKNOWN), 0 if ghost is None else ghost)
        yield Frame(time, frame.luma, None if grey else frame.chroma, full_range=True), cv2.max(label, ghost)


def _filmed(frame, label, time, script, noise, grain, random, seed):
    chroma = np.array(frame.chroma, np.float32) - 128 if frame.chroma else np.zeros((2, *frame.luma[::2, ::2].shape))
    shot = Shot(time, frame.luma.astype(np.float32), chroma, np.zeros_like(label), noise, seed, random)
    for element in sorted(script, key=lambda element: element.stage):
        element.apply(shot)

    def sensed(light, zero, deviation):
        start = random.integers(len(grain) - light.size)
        light = light + grain[start : start + light.size].reshape(light.shape) * np.float32(deviation)
        return (light + np.float32(zero + 0.5)).clip(0, 255).astype(np.uint8)

    u, v = sensed(shot.chroma, 128, shot.noise / 2)
    return Frame(time, sensed(shot.luma, 0, shot.noise), (u, v), full_range=True), cv2.max(label, shot.truth)
