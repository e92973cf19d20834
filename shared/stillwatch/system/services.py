"""Setting up and removing a systemd service. The camera and the host each have one."""

import os
import pwd
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from stillwatch.errors import ServiceError

VENV = Path("/opt/stillwatch")
"""Where install.sh puts the programs, and where the shipped units look for them."""
_UNITS = Path("/etc/systemd/system")
_HIDDEN_FROM_SERVICES = "/home", "/root", "/tmp", "/var/tmp"


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    """The name of its unit, its user and its folders."""
    program: str
    settings: Path

    @property
    def unit(self) -> Path:
        return _UNITS / f"{self.name}.service"

    @property
    def state(self) -> Path:
        return Path("/var/lib", self.name)

    @property
    def cache(self) -> Path:
        return Path("/var/cache", self.name)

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
        _check_permission()

    def add_user(self) -> None:
        try:
            pwd.getpwnam(self.name)
        except KeyError:
            _run("useradd", "--system", "--user-group", "--home-dir", self.state, "--shell", "/bin/false", self.name)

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
        _run("install", "--directory", "--owner", self.name, "--group", self.name, self.cache)
        python = "env", f"NUMBA_CACHE_DIR={self.cache}", sys.executable, "-I"
        _run("runuser", "--user", self.name, "--", *python, "-m", module, *arguments)

    def start(self, launcher: str | None = None) -> None:
        """Put the unit and the command in place, and start afresh, now and at each boot.

        The command is a link to the program, or else the script `launcher`.
        """
        shutil.chown(self.settings, "root", self.name)
        self.settings.chmod(0o640)
        shipped = Path(sys.prefix, "share/stillwatch/systemd", self.unit.name).read_text()
        self.unit.write_text(shipped.replace(str(VENV / "bin" / self.program), str(self.executable)))
        self.unit.chmod(0o644)
        if self.command != self.executable:
            self.command.unlink(missing_ok=True)
            if launcher:
                self.command.write_text(launcher)
                self.command.chmod(0o755)
            else:
                self.command.symlink_to(self.executable)
        _run("systemctl", "daemon-reload")
        _run("systemctl", "enable", self.name)
        for other in self._siblings():  # an upgrade has changed its code too
            _run("systemctl", "try-restart", "--no-block", other.name)
        try:
            _run("systemctl", "restart", self.name)
        except ServiceError:
            raise self.failure() from None

    def remove(self, *, purge: bool) -> None:
        """Undo `start`. Purging deletes the settings, the state and the user as well."""
        _check_permission()
        if not (self.unit.exists() or self.settings.exists() or self.state.exists()):
            raise ServiceError(f"{self.name} is not installed here, so there is nothing to remove")
        if self.unit.exists():
            _run("systemctl", "disable", "--now", self.name)
            self.unit.unlink()
            _run("systemctl", "daemon-reload")
        if self.command != self.executable:
            self.command.unlink(missing_ok=True)
        shutil.rmtree(self.cache, ignore_errors=True)
        if purge:
            self._purge()
        else:
            print(f"Kept {self.settings} and {self.state}.")
        if Path(sys.prefix) == VENV and not self._siblings():
            shutil.rmtree(VENV)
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
        with suppress(KeyError):
            _run("userdel", pwd.getpwnam(self.name).pw_name)

    def _siblings(self) -> list["Service"]:
        return [other for other in (EDGE, HOST) if other != self and other.unit.exists()]


EDGE = Service("stillwatch-edge", "stillwatch-edge", Path("/etc/stillwatch/edge.yaml"))
HOST = Service("stillwatch-host", "stillwatch", Path("/etc/stillwatch/host.env"))


def has_systemd() -> bool:
    return Path("/run/systemd/system").is_dir()


def is_hidden(path: Path) -> bool:
    """Whether the units' sandbox keeps a service from this absolute path."""
    return any(map(path.is_relative_to, _HIDDEN_FROM_SERVICES))


def _check_permission() -> None:
    if os.geteuid():
        raise ServiceError("only root can change services; run it again with sudo")
    if not has_systemd():
        raise ServiceError("systemd is not running here; see docs/install.md for running by hand")


def _run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = " ".join(done.stderr.splitlines()[-2:]) or f"it ended with status {done.returncode}"
        raise ServiceError(f"`{' '.join(map(str, command))}` failed: {cause}")
    return done.stdout.strip()
