"""Child processes whose output can be watched."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.rigs.waiting import TIMEOUT, wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """The path of a command of this installation, such as `stillwatch` or `stillwatch-edge`."""
    return Path(sys.executable).with_name(name)


class Process:
    """Starts at once. `env` is added to this process's own. Leaving a `with` block kills it."""

    def __init__(self, *arguments, env=None, cwd=None):
        self._folder = tempfile.TemporaryDirectory(prefix="stillwatch-process-")
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.popen = subprocess.Popen(
                [str(argument) for argument in arguments],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=os.environ | {"PYTHONUNBUFFERED": "1"} | (env or {}),
                cwd=cwd,
            )
        self.pid = self.popen.pid

    @property
    def stdout(self):
        return self._out.read_text(errors="replace")

    @property
    def stderr(self):
        return self._err.read_text(errors="replace")

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def running(self):
        return self.popen.poll() is None

    def wait_for_output(self, text, timeout=TIMEOUT):
        wait_until(lambda: not self.running or text in self.output, lambda: f"{text!r} in:\n{self.output}", timeout)
        assert text in self.output, f"it exited without printing {text!r}:\n{self.output}"

    def wait(self, timeout=TIMEOUT):
        """Return the exit status."""
        wait_until(lambda: not self.running, lambda: f"the exit of:\n{self.output}", timeout)
        return self.popen.returncode

    def signal(self, number):
        self.popen.send_signal(number)

    def stop(self, timeout=TIMEOUT):
        """Send SIGTERM, and return the exit status."""
        self.signal(signal.SIGTERM)
        return self.wait(timeout)

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()
