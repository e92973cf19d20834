import shutil

import pytest
from typer.testing import CliRunner

from stillwatch.errors import StillwatchError
from stillwatch_host import cli
from stillwatch_host.store import Store
from tests.host.cameras import Camera, Ingester, Journal
from tests.rigs.waiting import wait_until


@pytest.fixture(scope="session")
def empty_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    Store(folder, create=True).close()
    return folder


@pytest.fixture
def data(tmp_path, empty_data):
    return shutil.copytree(empty_data, tmp_path / "recordings of 50% é?")


@pytest.fixture
def store(data, cleanup):
    return cleanup.enter_context(Store(data))


@pytest.fixture
def ingester(store):
    return Ingester(store)


@pytest.fixture
def journal():
    return Journal()


@pytest.fixture
def recorder(start_recorder):
    return start_recorder()


@pytest.fixture
def camera(broker, cleanup):
    return cleanup.enter_context(Camera(broker.url))


@pytest.fixture
def catch_up(camera):
    """Report, and wait until a recorder acknowledges every record."""

    def catch_up():
        camera.report()
        wait_until(lambda: camera.status().held in camera.confirmed, "the recorder to catch up")

    return catch_up


@pytest.fixture
def run(data):
    """Run a command on `data` in this process. A StillwatchError is raised, as only `main` turns it into a line."""

    def run(command, *arguments):
        result = CliRunner().invoke(cli.build(command), [command, "--data", str(data), *map(str, arguments)])
        if isinstance(result.exception, StillwatchError):
            raise result.exception
        assert result.exit_code == 0, result.exception or result.output
        return result

    return run


@pytest.fixture
def serve(launch, data):
    """Start `stillwatch serve` on `data`, on a free loopback port."""

    def serve(*options, env=None, wait=True):
        process = launch("stillwatch", "serve", "--data", data, "--listen", "0", *options, env=env)
        if wait:
            process.wait_for_output("Dashboard:")
        return process

    return serve
