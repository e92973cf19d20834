"""What `serve` and `demo` share: the dashboard's server, and running until told to stop."""

import signal
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from stillwatch.errors import StillwatchError, StorageError
from stillwatch.system.files import FolderLock
from stillwatch_host.addresses import LOOPBACK, Address

if TYPE_CHECKING:
    from stillwatch_host.recorder import Recorder
    from stillwatch_host.web.access import Access

DEFAULT_ADDRESS = Address(LOOPBACK, 8480)


def stop_signal() -> threading.Event:
    """Set by Ctrl-C, SIGTERM or a closed terminal."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup is obeyed
            # In a thread, as the interrupted one may be holding the event's lock.
            signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping


def lock_data_folder(data: Path) -> FolderLock:
    """Ensure that only one recorder writes to the folder."""
    try:
        return FolderLock(data)
    except BlockingIOError:
        raise StorageError(f"another Stillwatch is recording in {data}; stop it, or name another --data") from None


@contextmanager
def dashboard(
    listener: socket.socket, recorder: "Recorder", access: "Access | None", hosts: Sequence[str] = ()
) -> Iterator[str]:
    """Serve the dashboard on a background thread, and yield its URL."""
    import uvicorn

    from stillwatch_host.web.app import create_app

    # Connections inherit this. Without it, each request on one that is kept alive waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = create_app(recorder, access=access, hosts=hosts)
    config = uvicorn.Config(
        app, log_config=None, access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=1
    )
    server = uvicorn.Server(config)
    address = Address(*listener.getsockname()[:2]).local
    thread = threading.Thread(target=server.run, args=([listener],), name="dashboard", daemon=True)
    thread.start()
    while not server.started:
        thread.join(0.01)
        if not thread.is_alive():
            raise StillwatchError("the dashboard did not start; see the log above")
    try:
        yield f"http://{address}"
    finally:
        app.state.streams.close()
        server.should_exit = True
        thread.join()
