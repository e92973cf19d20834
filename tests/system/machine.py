"""A throwaway Debian trixie machine with systemd as PID 1, a virtual camera, and no network but its own loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import psutil

from stillwatch.imaging.encoding import encode_jpeg
from tests.rigs.processes import Process
from tests.rigs.waiting import wait_until
from tests.system import trees

EDGE, HOST = "stillwatch-edge", "stillwatch-host"
SETTINGS = "/etc/stillwatch/edge.yaml"
CLONE = "/opt/clone"
FRAMES_A_PICTURE = 4  # libcamera's virtual camera shows each this often


class Machine:
    """Boots on entering a `with` block. What it writes goes under `folder`, so the cached tree stays as it was."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._changes = self._folder / "changes"
        self._boot = self._init = None
        self.scene_bytes = 0

    def __enter__(self):
        self._furnish()
        self._cgroup = _own_cgroup() / f"stillwatch-test-{os.getpid()}"
        self._cgroup.mkdir()
        self._boot = Process("bash", trees.GUEST.parent / "boot.sh", trees.trixie(), self._folder, self._cgroup)
        try:
            self._init = wait_until(self._find_init, "systemd")
            wait_until(lambda: self.run("systemctl is-active multi-user.target", check=False) == "active", "the boot")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self._init:
            os.kill(self._init, signal.SIGKILL)  # with PID 1 goes the whole machine
            self._boot.wait()
        self._boot.__exit__()
        wait_until(lambda: "populated 0" in (self._cgroup / "cgroup.events").read_text(), "the machine to end")
        for folder, _, _ in os.walk(self._cgroup, topdown=False):
            Path(folder).rmdir()
        shutil.rmtree(self._changes)

    def run(self, script, *, check=True):
        """Run a shell command inside, and return all that it printed."""
        done = subprocess.run(self._enter(script), stdin=subprocess.DEVNULL, capture_output=True, text=True)
        output = (done.stdout + done.stderr).strip()
        assert not (check and done.returncode), f"{script} failed:\n{output}"
        return output

    def start(self, script):
        return Process(*self._enter(f"exec {script}"))

    def path(self, inside):
        return Path(f"/proc/{self._init}/root{inside}")

    def property(self, unit, name):
        return self.run(f"systemctl show --value --property {name} {unit}")

    def pid(self, unit):
        pid = int(self.property(unit, "MainPID"))
        assert pid, f"{unit} is not running:\n{self.log(unit)}"  # a signal to 0 would reach the tests themselves
        return pid

    def peak_memory(self):
        """The most that the daemon has had resident, in MiB, less the virtual camera's copies of the scene."""
        status = self.path(f"/proc/{self.pid(EDGE)}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 2**10 - self.scene_bytes / 2**20

    def log(self, unit):
        return self.run(f"journalctl --output cat --unit {unit}")

    def events(self):
        """What the host's service has recorded."""
        return [json.loads(line) for line in self.run("stillwatch events --json 2>/dev/null").splitlines()]

    def show_to_camera(self, scene, seconds, rate=15):
        """Plug in the virtual camera, which shows this much of a scene in a loop."""
        folder = self.path("/opt/unfinished")
        folder.mkdir()
        for index, frame in enumerate(scene.frames(seconds, rate / FRAMES_A_PICTURE)):
            (folder / f"{index}.jpg").write_bytes(encode_jpeg(frame, quality=90))
            # libcamera decodes each picture for each of three streams, and scales it for the two that are in use.
            self.scene_bytes += (3 * frame.width * frame.height + 1280 * 720 + 320 * 180) * 3 // 2
        folder.rename(folder.with_name("scene"))

    def _enter(self, script):
        # A bare environment, so that the settings of the pip out here stay out here.
        namespaces = ["--mount", "--uts", "--ipc", "--net", "--pid", "--root", "--wd"]
        path = "PATH=/usr/local/bin:/usr/sbin:/usr/bin"
        return ["nsenter", f"--target={self._init}", *namespaces, "/usr/bin/env", "-i", path, "bash", "-c", script]

    def _find_init(self):
        assert self._boot.running, self._boot.output
        family = psutil.Process(self._boot.pid).children(recursive=True)
        return next((process.pid for process in family if process.name() == "systemd"), None)

    def _furnish(self):
        files = {
            "etc/apt/sources.list": "deb [trusted=yes] file:/opt/packages/apt ./\n",
            "etc/pip.conf": trees.PIP_WITHOUT_NETWORK,
            "etc/hostname": "porch\n",
            "etc/hosts": "127.0.0.1 localhost porch\n",
            "usr/share/libcamera/pipeline/virtual/virtual.yaml": (trees.GUEST / "virtual.yaml").read_text(),
        }
        for name, text in files.items():
            (self._changes / name).parent.mkdir(parents=True, exist_ok=True)
            (self._changes / name).write_text(text)
        shutil.copytree(trees.packages(), self._changes / "opt/packages", copy_function=shutil.copy)
        ignored = shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache")
        shutil.copytree(trees.CHECKOUT, self._changes / CLONE.lstrip("/"), ignore=ignored)


def _own_cgroup():
    mount = subprocess.check_output(["findmnt", "--noheadings", "--types=cgroup2", "--output=TARGET"], text=True)
    return Path(mount.split()[0] + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip())
