"""A login that may not publish under the camera's name."""

import pytest

from stillwatch.settings.schema import Settings
from stillwatch_edge.features import access_check
from tests.rigs.waiting import wait_until


@pytest.fixture
def broker(start_broker, tmp_path, monkeypatch):
    monkeypatch.setattr(access_check, "ECHO_TIMEOUT", 0.3)
    (tmp_path / "access").write_text("user porch\ntopic readwrite stillwatch/porch/#\n")
    return start_broker(passwords={"porch": "secret"}, config=f"acl_file {tmp_path / 'access'}")


@pytest.fixture
def login(broker):
    return {"url": broker.url, "username": "porch", "password": "secret"}


def test_the_camera_says_so(start_daemon, login, tmp_path, caplog):
    allowed = start_daemon(broker=login)
    denied = start_daemon(broker=login, name="door", state=tmp_path / "other")
    wait_until(lambda: "the login 'porch' may not publish under the name 'door'" in caplog.text)
    assert "stillwatch rename porch door" in denied.context.access_trouble
    allowed.idle()
    assert allowed.context.access_trouble is None


def test_so_does_a_check_from_outside(login):
    assert access_check.check_access(Settings(name="porch", broker=login), timeout=60) is None
    assert "may not publish" in access_check.check_access(Settings(name="door", broker=login), timeout=1)
