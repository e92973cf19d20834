import pytest

from stillwatch_host.store import Store
from tests.host.tuning.logs import Log


@pytest.fixture
def store(tmp_path, cleanup):
    return cleanup.enter_context(Store(tmp_path / "data", create=True))


@pytest.fixture
def log(store):
    return Log(store)
