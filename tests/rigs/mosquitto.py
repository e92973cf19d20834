"""A real Mosquitto on a free loopback port, which can be made to fail."""

import getpass
import os
import shutil
import signal
import subprocess
from pathlib import Path

from tests.rigs.certificates import Certificates
from tests.rigs.processes import Process, free_port
from tests.rigs.waiting import wait_until


class Mosquitto:
    """It keeps nothing on disk, so a restart loses its retained messages and queues.

    `passwords` maps users to passwords and shuts out everyone else. With `tls`, see `certificates`.
    """

    def __init__(self, folder, *, passwords=None, tls=False, client_certificates=False, config=""):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.host, self.port = "127.0.0.1", free_port()
        self.url = f"{'mqtts' if tls else 'mqtt'}://{self.host}:{self.port}"
        self.certificates = made = Certificates(self.folder / "certificates") if tls else None
        self.process = None
        lines = [f"user {getpass.getuser()}", "set_tcp_nodelay true", f"listener {self.port} {self.host}"]
        lines.append(f"allow_anonymous {'false' if passwords else 'true'}")
        if passwords:
            file = self.folder / "passwords"
            file.touch(mode=0o600)
            file.write_text("".join(f"{user}:{password}\n" for user, password in passwords.items()))
            subprocess.run(["mosquitto_passwd", "-U", file], check=True, capture_output=True)
            lines.append(f"password_file {file}")
        if made:
            lines += [f"cafile {made.ca}", f"certfile {made.server}", f"keyfile {made.server_key}"]
            lines.append(f"require_certificate {'true' if client_certificates else 'false'}")
        (self.folder / "mosquitto.conf").write_text("\n".join([*lines, config, ""]))

    def start(self):
        binary = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        assert binary, "Mosquitto is not installed; `make test` installs it"
        self.process = Process(binary, "-c", self.folder / "mosquitto.conf")
        wait_until(lambda: " running" in self.process.output or not self.process.running, "Mosquitto to start")
        assert self.process.running, self.process.output
        return self

    def stop(self):
        """Kill it, as a crash would."""
        if self.process:
            self.process.__exit__()
            self.process = None

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        self.process.signal(signal.SIGSTOP)

    def thaw(self):
        self.process.signal(signal.SIGCONT)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
