"""The disk cache of kernels, seen from one process after another."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tests.shared.models.samples import MODELS, busy_frames

PACKAGE = {
    "__init__.py": "",
    "unrelated.py": "",
    "constants.py": "FACTOR = 2",
    "steps.py": """
from stillwatch.simd.jit import inlined
from .constants import FACTOR

@inlined
def scaled(x):
    return x * FACTOR
""",
    "kernels.py": """
from stillwatch.simd.jit import kernel
from sample import steps

@kernel
def run(x):
    return steps.scaled(x)
""",
}
RUN_SAMPLE = """
import logging, sys
logging.basicConfig(stream=sys.stdout, level="INFO", format="%(message).9s")
from sample import kernels, unrelated
print(kernels.run(10), len(kernels.run.stats.cache_hits))
"""

RUN_MIXTURE = """
import numpy as np
from stillwatch.models import Mixture, kernels

np.save("masks.npy", list(map(Mixture.mog2(components=3).apply, np.load("frames.npy"))))
compiled = [factory.cache_info().currsize for factory in (kernels.apply_kernel, kernels.learn_kernel)]
print(*compiled, len(kernels.apply_kernel("Zivkovic", 3, 3, False).stats.cache_hits))
"""


def python(code, folder, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), **variables}
    return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=folder, env=environment, text=True).strip()


@pytest.fixture
def package(tmp_path):
    (tmp_path / "sample").mkdir()
    for name, source in PACKAGE.items():
        (tmp_path / "sample" / name).write_text(source)
    return tmp_path / "sample"


def test_a_kernel_is_reused_until_something_that_it_imports_is_edited(package, tmp_path):
    assert python(RUN_SAMPLE, tmp_path) == "Compiling\n20 0"
    (package / "unrelated.py").write_text("EDITED = True")
    assert python(RUN_SAMPLE, tmp_path) == "20 1"
    (package / "constants.py").write_text("FACTOR = 3")
    assert python(RUN_SAMPLE, tmp_path) == "Compiling\n30 0"
    (package / "steps.py").write_text(PACKAGE["steps.py"].replace("x *", "x +"))
    assert python(RUN_SAMPLE, tmp_path) == "Compiling\n13 0"


def test_a_half_written_cache_is_made_again(package, tmp_path):
    python(RUN_SAMPLE, tmp_path)
    (file,) = tmp_path.glob("cache/*/*")
    file.write_bytes(file.read_bytes()[:500])
    assert python(RUN_SAMPLE, tmp_path) == "Compiling\n20 0"
    assert python(RUN_SAMPLE, tmp_path) == "20 1"


def test_kernels_run_with_nowhere_to_keep_them(package, tmp_path):
    blocked = package / "__pycache__"
    blocked.touch()
    folders = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked))
    warning, *rest = python(RUN_SAMPLE.replace(".9s", "s"), tmp_path, **folders).splitlines()
    assert "NUMBA_CACHE_DIR" in warning
    assert rest[-1] == "20 0"


def test_a_model_compiles_one_variant_once_and_needs_no_special_processor(tmp_path):
    frames = busy_frames(100, 21, 23)
    np.save(tmp_path / "frames.npy", frames)
    assert python(RUN_MIXTURE, tmp_path, NUMBA_CPU_NAME="generic") == "1 0 0"
    assert python(RUN_MIXTURE, tmp_path, NUMBA_CPU_NAME="generic") == "1 0 1"
    assert np.mean(np.load(tmp_path / "masks.npy") == list(map(MODELS["mog2"]().apply, frames))) > 0.999
