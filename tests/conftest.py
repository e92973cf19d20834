"""Fixtures for every test. All that they start is stopped when the test ends."""

import logging
from contextlib import ExitStack
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from stillwatch.settings.broker import BrokerSettings
from stillwatch_host.recorder import Recorder
from tests.rigs.mosquitto import Mosquitto
from tests.rigs.processes import Process, program
from tests.rigs.subscriber import Subscriber

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def log_levels():
    """Commands set levels for their whole process, which would silence the tests that follow them."""
    yield
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("stillwatch"):
            logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_broker(cleanup, tmp_path):
    """Takes the options of `Mosquitto`."""
    numbers = count()
    return lambda **options: cleanup.enter_context(Mosquitto(tmp_path / f"mosquitto-{next(numbers)}", **options))


@pytest.fixture
def broker(start_broker):
    return start_broker()


@pytest.fixture
def subscribe(cleanup):
    """Takes the arguments of `Subscriber`."""
    return lambda *arguments, **options: cleanup.enter_context(Subscriber(*arguments, **options))


@pytest.fixture
def subscriber(subscribe, broker):
    """Receives everything on `broker`."""
    return subscribe(broker)


@pytest.fixture
def start_recorder(store, broker, cleanup):
    """Records `broker` in the `store` that the test's own folder defines."""

    def start():
        recorder = cleanup.enter_context(Recorder(store, BrokerSettings.from_url(broker.url)))
        assert recorder.mqtt.wait_until_connected(60)
        return recorder

    return start


@pytest.fixture
def launch(cleanup, tmp_path):
    """Starts a program in the test's folder, as in `launch("stillwatch-edge", "run", "--name", "porch")`."""

    def launch(name, *arguments, env=None):
        command = program(name) if name in ("stillwatch", "stillwatch-edge") else name
        homes = {"XDG_STATE_HOME": str(tmp_path / "xdg-state"), "XDG_DATA_HOME": str(tmp_path / "xdg-data")}
        return cleanup.enter_context(Process(command, *arguments, env=homes | (env or {}), cwd=tmp_path))

    return launch
