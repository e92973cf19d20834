"""Builds the Dockerfile and runs the services of compose.yaml with buildah, which needs no container engine."""

import json
import os
import re
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

import psutil
import yaml

from tests.rigs.processes import Process
from tests.system import trees

_VARIABLE = re.compile(r"\$\$|\$\{(\w+):([-+?])([^}]*)\}")


def read_compose(variables):
    """The services of compose.yaml, with these variables filled in as Compose does."""

    def fill(match):
        name, operator, text = match.groups()
        if not name:
            return "$"
        value = variables.get(name)
        assert value or operator != "?", f"{name}: {text}"
        return (text if value else "") if operator == "+" else value or text

    return yaml.safe_load(_VARIABLE.sub(fill, (trees.CHECKOUT / "compose.yaml").read_text()))["services"]


class Containers:
    """The services share a network of their own, in which each one's name means its loopback."""

    def __init__(self, folder, variables):
        self.services = read_compose(variables)
        self._folder = Path(folder)
        self._buildah = ["buildah", "--storage-driver=vfs", f"--root={folder}/images", f"--runroot={folder}/run"]
        self._stack = ExitStack()

    def __enter__(self):
        with self._stack as stack:
            network = stack.enter_context(
                Process("unshare", "--net", "sh", "-c", "ip link set lo up; echo up; exec sleep inf")
            )
            network.wait_for_output("up")
            self._enter_network = ["nsenter", f"--target={network.pid}", "--net"]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()
        subprocess.run(["rm", "-rf", "--one-file-system", self._folder / "images"], check=True)

    def build(self, **arguments):
        """Returns the image's configuration. Debian's packages come from apt, and wheels from the cache."""
        base = self._call("from", "scratch")
        self._call("add", "--quiet", base, trees.minimal_trixie(), "/")
        self._call("commit", "--quiet", "--rm", base, "base")
        given = self.services["host"]["build"]["args"] | {"BASE": "localhost/base"} | arguments
        options = [f"--build-arg={name}={value}" for name, value in given.items()]
        options += [
            "--format=docker",
            "--isolation=chroot",
            "--pull-never",
            f"--volume={trees.packages()}:/opt/packages:ro",
        ]
        self._call("build", *options, "--tag=stillwatch", trees.CHECKOUT)
        hosts = [f"--add-host={name}:127.0.0.1" for name in self.services]
        self._container = self._call("from", "--pull-never", *hosts, "stillwatch")
        self._call("config", "--volume=/data-", self._container)  # or buildah picks at random between it and ours
        return json.loads(self._call("inspect", "--type=image", "stillwatch"))["Docker"]["config"]

    def start(self, name):
        command = self.services[name]["command"]
        return self.start_beside(*self._inside(name), *(shlex.split(command) if isinstance(command, str) else command))

    def start_beside(self, *command):
        process = self._stack.enter_context(Process(*self._enter_network, *command))
        self._stack.callback(_kill_children, process)
        return process

    def run(self, name, *command):
        """As `docker compose exec`."""
        line = [*self._enter_network, *self._inside(name), *command]
        return subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def volume(self, name):
        """A new volume takes the owner of the folder that it covers."""
        folder = self._folder / "volumes" / name
        folder.mkdir(parents=True, exist_ok=True)
        os.chown(folder, 1000, 1000)
        return folder

    def _inside(self, name):
        service = self.services[name]
        options = [f"--env={variable}={value or ''}" for variable, value in service["environment"].items()]
        options.append("--env=STILLWATCH_HEALTH_FILE=/tmp/health")  # here, /dev/shm would be this machine's own
        for volume in *service["volumes"], f"{name}-tmp:/tmp":
            source, _, target = volume.partition(":")
            options.append(f"--volume={trees.CHECKOUT / source if '/' in source else self.volume(source)}:{target}")
        return [*self._buildah, "run", "--isolation=chroot", "--cap-drop=ALL", *options, self._container, "--"]

    def _call(self, *arguments):
        done = subprocess.run([*self._buildah, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()


def program_of(process):
    """The service's own process, below buildah's."""
    family = psutil.Process(process.pid).children(recursive=True)
    return next(child for child in family if "buildah" not in Path(child.exe()).name)


def _kill_children(process):
    if process.running:
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
