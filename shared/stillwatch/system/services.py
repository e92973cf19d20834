"""Setting up and removing a systemd service. The host has one, and so has each camera."""

import os
import pwd
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from stillwatch.errors import ServiceError

VENV = Path("/opt/stillwatch")
"""Where install.sh puts the programs, and where the shipped units look for them."""
_UNITS = Path("/etc/systemd/system")
_HIDDEN_FROM_SERVICES = "/home", "/root", "/tmp", "/var/tmp"


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    """Of its unit and its state folder. Further cameras have an instance, as in stillwatch-edge@gate."""
    program: str
    settings: Path

    @property
    def user(self) -> str:
        """The name of its user, its cache and its shipped unit, which all cameras share."""
        return self.name.partition("@")[0]

    @property
    def instance(self) -> str:
        return self.name.partition("@")[2]

    @property
    def unit(self) -> Path:
        return _UNITS / f"{self.name}.service"

    @property
    def state(self) -> Path:
        return Path("/var/lib", self.name)

    @property
    def cache(self) -> Path:
        return Path("/var/cache", self.user)

    @property
    def executable(self) -> Path:
        return Path(sys.executable).with_name(self.program)

    @property
    def command(self) -> Path:
        """The command's path, in a folder on every user's PATH."""
        return Path("/usr/local/bin", self.program)

    def check_installable(self) -> None:
        if is_hidden(self.executable):
            raise ServiceError(f"a sandboxed service cannot reach {self.executable}; run `sudo ./install.sh` instead")
        check_permission()

    def add_user(self) -> None:
        try:
            pwd.getpwnam(self.user)
        except KeyError:
            _run("useradd", "--system", "--user-group", "--home-dir", self.state, "--shell", "/bin/false", self.user)

    def write_settings(self, text: str) -> None:
        """They may hold a password, so only root and the service can read them."""
        self.settings.parent.mkdir(exist_ok=True)
        self.settings.parent.chmod(0o755)
        self.settings.touch(0o600)
        self.settings.write_text(text, "utf-8")

    def stop(self) -> None:
        if self.unit.exists():
            _run("systemctl", "stop", self.name)

    def run_module(self, module: str, *arguments: str) -> None:
        """Run one of our modules as the service's user, with the service's kernel cache."""
        _run("install", "--directory", "--owner", self.user, "--group", self.user, self.cache)
        python = "env", f"NUMBA_CACHE_DIR={self.cache}", sys.executable, "-I"
        _run("runuser", "--user", self.user, "--", *python, "-m", module, *arguments)

    def run_command(self, *arguments: str) -> str:
        return _run(self.command, *arguments)

    def start(self, launcher: str | None = None) -> None:
        """Put the unit and the command in place, and start afresh, now and at each boot.

        The command is a link to the program, or else the script `launcher`.
        """
        shutil.chown(self.settings, "root", self.user)
        self.settings.chmod(0o640)
        self.write_unit()
        self.write_command(launcher)
        _run("systemctl", "daemon-reload")
        _run("systemctl", "enable", self.name)
        try:
            _run("systemctl", "restart", self.name)
        except ServiceError:
            raise self.failure() from None

    def write_unit(self) -> None:
        text = Path(sys.prefix, "share/stillwatch/systemd", f"{self.user}.service").read_text()
        text = text.replace(str(VENV / "bin" / self.program), str(self.executable))
        self.unit.write_text(re.sub(r"(?<=--config )\S+", str(self.settings), text))
        self.unit.chmod(0o644)

    def write_command(self, launcher: str | None = None) -> None:
        if self.command != self.executable:
            self.command.unlink(missing_ok=True)
            if launcher:
                self.command.write_text(launcher)
                self.command.chmod(0o755)
            else:
                self.command.symlink_to(self.executable)

    def remove(self, *, purge: bool) -> None:
        """Undo `start`, and leave the programs. Purging deletes the settings and the state as well."""
        check_permission()
        if not (self.unit.exists() or self.settings.exists() or self.state.exists()):
            raise ServiceError(f"{self.name} is not installed here, so there is nothing to remove")
        if self.unit.exists():
            _run("systemctl", "disable", "--now", self.name)
            self.unit.unlink()
            _run("systemctl", "daemon-reload")
        if purge:
            self._purge()
        else:
            print(f"Kept {self.settings} and {self.state}.")
        print(f"Removed the service {self.name}.")

    def show(self, name: str) -> str:
        """One of the unit's properties, such as ActiveState."""
        return _run("systemctl", "show", "--value", "--property", name, self.name)

    def log(self) -> list[str]:
        """What the latest run has printed."""
        run = f"_SYSTEMD_INVOCATION_ID={self.show('InvocationID')}"
        return _run("journalctl", "--quiet", "--output=cat", "--lines=50", run).splitlines()

    def failure(self) -> ServiceError:
        cause = next(reversed(self.log()), "it printed nothing").removeprefix("error: ")
        return ServiceError(f"{self.name} did not start: {cause} (see `journalctl -u {self.name}`)")

    def _purge(self) -> None:
        self.settings.unlink(missing_ok=True)
        with suppress(OSError):  # the other service's settings may be there
            self.settings.parent.rmdir()
        if self.state.exists():
            shutil.rmtree(self.state)
        if self == HOST or not cameras(removed=True):
            with suppress(KeyError):
                _run("userdel", pwd.getpwnam(self.user).pw_name)


EDGE = Service("stillwatch-edge", "stillwatch-edge", Path("/etc/stillwatch/edge.yaml"))
HOST = Service("stillwatch-host", "stillwatch", Path("/etc/stillwatch/host.env"))


def further_camera(name: str) -> Service:
    return replace(EDGE, name=f"{EDGE.name}@{name}", settings=EDGE.settings.with_name(f"edge@{name}.yaml"))


def cameras(*, removed: bool = False) -> list[Service]:
    """The cameras that have a unit, the first one first. With `removed`, also those of which only settings are left."""
    files = [*_UNITS.glob(f"{EDGE.name}@?*.service"), *EDGE.settings.parent.glob("edge@?*.yaml")]
    further = map(further_camera, sorted({file.stem.partition("@")[2] for file in files}))
    return [camera for camera in (EDGE, *further) if camera.unit.exists() or (removed and camera.settings.exists())]


def upgrade_others(service: Service) -> None:
    """Give the other services their new units, and restart those that run: an upgrade has changed their code too."""
    for other in _installed():
        if other != service:
            other.write_unit()
            _run("systemctl", "daemon-reload")
            with suppress(ServiceError):  # one that fails must not hold up the rest, and `doctor` says why
                _run("systemctl", "try-restart", other.name)


def uninstall(services: Sequence[Service], *, purge: bool) -> None:
    """Remove these services, and then whatever of the installation the others do not need."""
    for service in services:
        service.remove(purge=purge)
    left = _installed()
    for service in (EDGE, HOST):
        if not any(other.user == service.user for other in left):
            shutil.rmtree(service.cache, ignore_errors=True)
        needed = service in left or (service == EDGE and left)  # a host can be given cameras
        if not needed and service.command != service.executable:
            service.command.unlink(missing_ok=True)
    if Path(sys.prefix) == VENV and not left:
        shutil.rmtree(VENV)


def has_private_broker() -> bool:
    return not re.search(r"^\s*(STILLWATCH_BROKER=|OPTIONS=.*--broker[ =])", HOST.settings.read_text("utf-8"), re.M)


def _installed() -> list[Service]:
    return [service for service in (HOST, *cameras()) if service.unit.exists()]


def has_systemd() -> bool:
    return Path("/run/systemd/system").is_dir()


def is_hidden(path: Path) -> bool:
    """Whether the units' sandbox keeps a service from this absolute path."""
    return any(map(path.is_relative_to, _HIDDEN_FROM_SERVICES))


def check_permission() -> None:
    if os.geteuid():
        raise ServiceError("only root can manage the services; run it again with sudo")
    if not has_systemd():
        raise ServiceError("systemd is not running here; see docs/install.md for running by hand")


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = " ".join(done.stderr.splitlines()[-2:]) or f"it ended with status {done.returncode}"
        raise ServiceError(f"`{' '.join(map(str, command))}` failed: {cause}")
    return done.stdout.strip()
