"""An emulated Cortex-A53, as in a Pi Zero 2 W, with bookworm's numpy, Pillow and PyAV. It is slow, so run little."""

import json
import os
import re
import subprocess

import numpy as np
import pytest

from stillwatch import Detector, Frame
from stillwatch.simulation import Scene, Walker, crossing
from tests.system import trees

RATE = 10
SUITES = {
    "shared/models/test_equations": "follows_the_equations and (zivkovic-colour or zivkovic-grey or best-match-colour)",
    "shared/models/test_theory": "",
    "edge/features/clips/test_encoded": "every_frame or changing_sizes",
    "edge/features/clips/test_copied": "",
}
FOUR_FLOATS_AT_ONCE = re.compile(r"\bf(?:add|sub|mul|mla|mls|div)\s+v\d+\.4s")
ONE_FLOAT_AT_ONCE = re.compile(r"\bf(?:add|sub|mul|madd|msub|div)\s+s\d+")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    tree = trees.arm_bookworm()
    variables = {
        "PYTHONPATH": f"{tree}/opt/site:shared:edge",
        "LD_LIBRARY_PATH": "/usr/lib/aarch64-linux-gnu/blas:/usr/lib/aarch64-linux-gnu/lapack",
        "NUMBA_CPU_NAME": "cortex-a53",
        "NUMBA_CPU_FEATURES": "",
        "PYTHONPYCACHEPREFIX": str(tmp_path_factory.mktemp("bytecode")),
        "PATH": os.environ["PATH"],
    }

    def python(*arguments):
        cache = {"NUMBA_CACHE_DIR": str(tmp_path_factory.mktemp("kernels"))}  # a cached kernel has no assembly
        command = ["qemu-aarch64-static", "-L", tree, "-cpu", "cortex-a53", tree / "usr/bin/python3.11", *arguments]
        done = subprocess.run(command, cwd=trees.CHECKOUT, env=variables | cache, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return python


@pytest.fixture(scope="module")
def yuv():
    frames = Scene([Walker(crossing(4, 5))], width=320, height=180).frames(7, rate=RATE)
    return np.array([np.concatenate([frame.luma, *frame.chroma], axis=None).reshape(-1, 320) for frame in frames])


@pytest.fixture(scope="module")
def report(python, yuv, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    np.save(folder / "frames.npy", yuv)
    python(trees.GUEST / "detect_on_arm.py", folder / "frames.npy", str(RATE), folder / "report.json")
    return json.loads((folder / "report.json").read_text())


def test_the_detector_finds_what_it_finds_here(report, yuv):
    assert report["system"] == ["aarch64", "1.24.2"]
    detector = Detector()
    masks = np.array([detector.process(Frame.from_yuv420(each, n / RATE)).mask for n, each in enumerate(yuv)])
    [event] = detector.finish()
    assert report["events"] == [pytest.approx([event.started, event.duration], abs=1 / RATE)]
    assert np.count_nonzero(report["masks"] != masks) < 0.01 * np.count_nonzero(masks)


def test_the_arithmetic_on_each_pixel_is_neon(report):
    counts = {
        name: (len(FOUR_FLOATS_AT_ONCE.findall(assembly)), len(ONE_FLOAT_AT_ONCE.findall(assembly)))
        for name, assembly in report["assembly"].items()
    }
    print(*(f"{name}: {vector} vector, {scalar} scalar" for name, (vector, scalar) in counts.items()), sep="\n")
    for package, least_ratio in ("stillwatch.models.kernels", 50), ("stillwatch.detection", 2):
        vector, scalar = np.sum([count for name, count in counts.items() if name.startswith(package)], axis=0)
        assert vector > least_ratio * max(scalar, 1), package


@pytest.mark.parametrize(("file", "choice"), SUITES.items(), ids=SUITES)
def test_the_usual_tests_pass(python, file, choice):
    python("-m", "pytest", "--noconftest", "-p", "no:cacheprovider", "--timeout=0", "-k", choice, f"tests/{file}.py")
