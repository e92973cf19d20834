import pytest

from stillwatch.settings.schema import Settings
from tests.edge.daemon.stage import RunningDaemon
from tests.rigs.visits import write_visits


@pytest.fixture
def start_daemon(cleanup, broker, tmp_path):
    """Starts the camera `porch` in this process. Takes settings."""

    def start(**given):
        usual = {"name": "porch", "broker": broker.url, "state": tmp_path / "state", "quiet_time": 1, "speed": 20}
        lean = {"clips": False, "home_assistant": False}
        return cleanup.enter_context(RunningDaemon(Settings.model_validate(usual | lean | given)))

    return start


@pytest.fixture
def porch(start_daemon, subscriber):
    daemon = start_daemon()
    subscriber.wait_for("stillwatch/porch/status")
    return daemon


@pytest.fixture(scope="session")
def one_visit(tmp_path_factory):
    return write_visits(tmp_path_factory.mktemp("footage") / "one visit.mp4")
