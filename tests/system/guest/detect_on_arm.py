"""Runs under emulation: detects in the frames of one file, and writes what it found and compiled to another."""

import gc
import json
import platform
import sys
from pathlib import Path

import numpy as np
from numba.core.dispatcher import Dispatcher

from stillwatch import Detector, Frame

frames, rate, output = np.load(sys.argv[1]), float(sys.argv[2]), Path(sys.argv[3])
detector = Detector()
masks = [detector.process(Frame.from_yuv420(each, n / rate)).mask.tolist() for n, each in enumerate(frames)]
kernels = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher) and each.signatures]
report = {
    "system": (platform.machine(), np.__version__),
    "masks": masks,
    "events": [(event.started, event.duration) for event in detector.finish()],
    "assembly": {
        f"{kernel.__module__}.{kernel.py_func.__qualname__}": kernel.inspect_asm(kernel.signatures[0])
        for kernel in kernels
        if kernel.__module__.startswith("stillwatch")
    },
}
output.write_text(json.dumps(report))
