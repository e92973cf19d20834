"""`stillwatch demo`"""

import os
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from stillwatch.errors import SettingsError
from stillwatch.settings.camera import source_kind
from stillwatch_host import serving
from stillwatch_host.addresses import LOOPBACK, Address
from stillwatch_host.broker.loopback import start_loopback_broker
from stillwatch_host.processes import start_child, stop_child

_SIMULATED_SETTINGS = "lines: [{name: drive, points: [[0.6, 0.45], [0.6, 1]]}]"


def demo(
    source: Annotated[
        str, typer.Argument(metavar="[SOURCE]", help="A video, a folder of pictures, a stream's URL, or picamera.")
    ] = "simulated",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The dashboard's. By default 8480, or any that is free.")
    ] = None,
) -> None:
    """Run a broker, a camera and the dashboard on this machine alone, with no login. Nothing is kept."""
    stopping = serving.stop_signal()
    _check_source(source)
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(port))
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="stillwatch-demo-")))
        broker = start_loopback_broker()
        options = ["--name", "demo", "--source", source, "--loop", "--broker", broker, "--state", folder / "camera"]
        if source == "simulated":
            (folder / "camera.yaml").write_text(_SIMULATED_SETTINGS)
            options += ["--config", folder / "camera.yaml"]
        environment = {name: value for name, value in os.environ.items() if not name.startswith("STILLWATCH_")}
        camera = start_child([sys.executable, "-m", "stillwatch_edge", "run", *options], env=environment)
        stack.callback(stop_child, camera)

        # Imported only now, while the camera is busy compiling its kernels.
        from stillwatch.settings.broker import BrokerSettings
        from stillwatch_host.recorder import Recorder
        from stillwatch_host.store import Limits, Store

        store = stack.enter_context(Store(folder / "host", create=True))
        store.limits.set(Limits(age=None, size=500 * 10**6))  # the folder may be in memory
        recorder = stack.enter_context(Recorder(store, BrokerSettings.from_url(broker)))
        stack.enter_context(recorder.retention)
        url = stack.enter_context(serving.dashboard(listener, recorder, access=None))
        if camera.poll() is None:
            print(f"Dashboard: {url}\nBroker: {broker}\nPress Ctrl-C to stop.", flush=True)
        while not stopping.wait(0.1):
            if camera.poll() is not None:  # it has printed its own error
                raise typer.Exit(1 if camera.returncode else 0)


def _check_source(source: str) -> None:
    """The camera would find a wrong file too, but only after we had printed an address."""
    if source_kind(source) == "file":
        from stillwatch.video import open_video

        open_video(source).close()


def _listen(port: int | None) -> socket.socket:
    if port is not None:
        return Address(LOOPBACK, port).listen("--port")
    try:
        return serving.DEFAULT_ADDRESS.listen("--port")
    except SettingsError:
        return _listen(0)
