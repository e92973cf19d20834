"""The system's Mosquitto, run for Stillwatch alone: TLS only, never anonymous, each camera within its own topics."""

import logging
import os
import pwd
import shutil
import signal
import subprocess
import threading
from pathlib import Path
from typing import Self

from stillwatch.errors import BrokerError, StorageError
from stillwatch.protocol.records import RECORD_LIMIT
from stillwatch.system.text import printable
from stillwatch.system.units import KIB, MIB
from stillwatch_host.addresses import Address
from stillwatch_host.broker import access, apparmor
from stillwatch_host.broker.certificates import make_server
from stillwatch_host.broker.names import own_names
from stillwatch_host.broker.setup import Setup, SetupFile
from stillwatch_host.processes import start_child, stop_child

log = logging.getLogger(__name__)

# Paths are relative, since Mosquitto's file cannot quote them. It keeps nothing on disk: the cameras do.
_CONFIG = f"""\
# Written at each start of `stillwatch serve`; changes are lost.
user {{user}}
listener {{address.port}} {{address.host}}
certfile server.crt
keyfile server.key
allow_anonymous false
password_file passwords
acl_file access
max_packet_size {RECORD_LIMIT + KIB}
max_queued_messages 10000
max_queued_bytes {64 * MIB}
set_tcp_nodelay true
log_dest stderr
log_timestamp false
log_type error
log_type information
"""


class PrivateBroker:
    """Context manager that runs Mosquitto. Call `poll` regularly, from the thread that entered it."""

    def __init__(self, data: Path, address: Address | None, prefix: str) -> None:
        """Without an address, it listens where it did last time."""
        self._program = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin:/usr/local/sbin")
        if self._program is None:
            raise BrokerError("there is no broker; name yours with --broker, or run: sudo apt install mosquitto")
        self._file = SetupFile(data)
        with self._file.changing() as setup:
            wanted = address or setup.address
            with wanted.listen("--broker-listen") as probe:
                setup.address, setup.prefix = wanted._replace(port=probe.getsockname()[1]), prefix
        self.address = setup.address
        self.settings = setup.host_settings()
        self._applied: tuple[Setup, list[str]] | None = None
        self._last_error: str | None = None

    def __enter__(self) -> Self:
        user = pwd.getpwuid(os.geteuid()).pw_name
        self._file.write("mosquitto.conf", _CONFIG.format(user=user, address=self.address))
        self._refresh_files()
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        stop_child(self._child)

    def poll(self) -> None:
        """Reload changed logins and addresses, and restart Mosquitto if it has exited."""
        try:
            changed, self._last_error = self._refresh_files(), None
        except (OSError, StorageError) as error:
            if str(error) != self._last_error:
                log.warning("The private broker keeps its present logins: %s.", error)
            changed, self._last_error = False, str(error)
        if self._child.poll() is not None:
            log.warning("The private broker stopped; starting it again.")
            self._start()
        elif changed:
            self._child.send_signal(signal.SIGHUP)

    def _refresh_files(self) -> bool:
        setup, names = self._file.read(), own_names()
        if (setup, names) == self._applied:
            return False
        hosts = dict.fromkeys([*names, *setup.hosts, self.address.local.host])
        certificate, key = make_server(setup.authority, setup.authority_key, hosts)
        self._file.write("ca.crt", setup.authority)
        self._file.write("server.crt", certificate)
        self._file.write("server.key", key)
        self._file.write("passwords", access.password_file(setup))
        self._file.write("access", access.access_list(setup))
        self._applied = setup, names
        return True

    def _start(self) -> None:
        command = [self._program, "-c", "mosquitto.conf"]
        self._child = child = start_child(command, cwd=self._file.folder, stderr=subprocess.PIPE, errors="replace")
        assert child.stderr
        errors = []
        for line in child.stderr:
            if line.rstrip().endswith(" running"):
                threading.Thread(target=_forward_log, args=(child,), name="mosquitto log", daemon=True).start()
                return
            errors += [printable(line.strip())] if "rror" in line else []
        child.wait()
        cause = " ".join(errors[:2]) or f"it exited with status {child.returncode}"
        raise BrokerError(f"Mosquitto did not start ({cause}); {self._remedy(cause)}")

    def _remedy(self, cause: str) -> str:
        folder = self._file.folder
        if "Unable to open" not in cause:
            return "it must be version 2 or later; or name a broker with --broker"
        if command := apparmor.remedy(folder):  # we have just written those files, so their modes are not the cause
            return f"its AppArmor profile does not let it read {folder}; to allow that, run: {command}"
        return f"a snap or a security policy keeps it from reading {folder}; allow that, or name a broker with --broker"


def _forward_log(child: subprocess.Popen[str]) -> None:
    """Log at debug level only, since unauthenticated clients can make Mosquitto log without limit."""
    assert child.stderr
    with child.stderr:
        for line in child.stderr:
            log.debug("Mosquitto: %s", printable(line.strip()))
