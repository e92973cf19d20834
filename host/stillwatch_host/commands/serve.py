"""`stillwatch serve`"""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillwatch.errors import SettingsError
from stillwatch.settings.broker import PREFIX
from stillwatch_host import serving
from stillwatch_host.addresses import Address
from stillwatch_host.broker import setup
from stillwatch_host.commands.broker_options import Broker, Ca, Certificate, Key, PasswordFile, Prefix, named_broker
from stillwatch_host.commands.label_options import Labels, LabelsModel, model_loader
from stillwatch_host.commands.options import DEFAULT_DATA, Data, Keep, KeepSize, limit_changes
from stillwatch_host.quantities import parse_duration

if TYPE_CHECKING:
    from stillwatch.mqtt import MqttClient

NOTIFY_VARIABLE = "STILLWATCH_NOTIFY"
CONNECT_TIMEOUT = 2
POLL_SECONDS = 0.25


def _option(panel: str, metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel)


def serve(
    data: Data = DEFAULT_DATA,
    listen: Annotated[str, _option("Dashboard", "ADDRESS", "0.0.0.0:8480 opens it to the network.")] = str(
        serving.DEFAULT_ADDRESS
    ),
    allow_host: Annotated[list[str] | None, _option("Dashboard", "NAME", "Its name behind a proxy.")] = None,
    broker: Broker = None,
    password_file: PasswordFile = None,
    ca: Ca = None,
    certificate: Certificate = None,
    key: Key = None,
    prefix: Prefix = PREFIX,
    broker_listen: Annotated[
        str | None, _option("Broker", "ADDRESS", f"For the private broker. At first {setup.DEFAULT_ADDRESS}.")
    ] = None,
    keep: Keep = None,
    keep_size: KeepSize = None,
    notify_file: Annotated[
        Path | None, _option("Notifications", "FILE", f"Apprise URLs, one a line. Or set {NOTIFY_VARIABLE}.")
    ] = None,
    cool_down: Annotated[str, _option("Notifications", "DURATION", "The least time between a camera's.")] = "1m",
    public_url: Annotated[str | None, _option("Notifications", "URL", "The dashboard's address, for links.")] = None,
    labels: Labels = False,
    labels_model: LabelsModel = None,
) -> None:
    """Record the cameras and serve the dashboard. Without --broker, also run a private Mosquitto."""
    from stillwatch_host.labelling import labelling
    from stillwatch_host.notifications import Notifier, Recipient, read_recipients
    from stillwatch_host.recorder import Recorder
    from stillwatch_host.store import Store

    settings = named_broker(broker, password_file, ca, certificate, key)
    if settings and broker_listen:
        raise SettingsError("--broker-listen is for the private broker; leave out either it or --broker")
    if public_url and not public_url.lower().startswith(("http://", "https://")):
        raise SettingsError(f"--public-url {public_url} would make no link; begin it with http:// or https://")
    labels = labels or labels_model is not None
    load_model = model_loader(labels_model) if labels else None
    changes = limit_changes(keep, keep_size)
    # They hold secrets, so they never come from the command line, which every user can read.
    urls = os.environ.get(NOTIFY_VARIABLE, "").split()
    recipients = read_recipients(notify_file) if notify_file else [Recipient(url) for url in urls]
    notifier = Notifier(recipients, parse_duration(cool_down), public_url, labelling=labels) if recipients else None

    with ExitStack() as stack:
        listener = stack.enter_context(Address.parse(listen, serving.DEFAULT_ADDRESS).listen("--listen"))
        store = stack.enter_context(Store(data, create=True))
        stopping = serving.stop_signal()  # only now, so that a signal interrupts a long migration
        stack.enter_context(serving.lock_data_folder(data))
        private = None
        if settings is None:
            from stillwatch_host.broker.private import PrivateBroker

            address = Address.parse(broker_listen, setup.DEFAULT_ADDRESS) if broker_listen else None
            private = stack.enter_context(PrivateBroker(data, address, prefix))
            settings = private.settings
        recorder = Recorder(store, settings, prefix=prefix)
        if notifier:
            stack.enter_context(notifier.following(recorder.feed, store))
        stack.enter_context(recorder)
        stack.enter_context(labelling(recorder, load_model))

        from stillwatch_host.web.access import Access  # slow to import, so the recording starts first

        access = Access(data)
        hosts = [*(allow_host or ()), public_url or ""]
        url = stack.enter_context(serving.dashboard(listener, recorder, access, hosts))
        _await_connection(recorder.mqtt)
        recorder.retention.propose(store.limits.get()._replace(**changes), time.time())
        stack.enter_context(recorder.retention)
        print(f"Recording in {data}, with {store.limits.get().as_options}", flush=True)
        if private:
            print(f"Private broker on {private.address}. To add a camera: stillwatch pair NAME", flush=True)
        if password := access.first_password():
            print(f"Password: {password}  (shown only once; `stillwatch password` makes another)", flush=True)
        print(f"Dashboard: {url}", flush=True)
        while not stopping.wait(POLL_SECONDS):
            recorder.mqtt.check()
            if private:
                private.poll()


def _await_connection(mqtt: "MqttClient") -> None:
    """Report a refused login before announcing that recording has begun. An unreachable broker is no error."""
    if not mqtt.trouble:
        mqtt.wait_until_connected(CONNECT_TIMEOUT)
    mqtt.check()
