import pytest


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("stillwatch_edge.cameras.camera.FIRST_RETRY", 0.005)
