import pytest
from typer.testing import CliRunner

from stillwatch.simulation import Scene, Walker, crossing
from stillwatch.video import VideoWriter
from stillwatch_host.cli import build


@pytest.fixture(scope="session")
def drive(tmp_path_factory):
    """180 frames in 18 s. Someone crosses from 4 to 7 s, and another is still on the way from 15 s to the end."""
    path = tmp_path_factory.mktemp("videos") / "drive.mp4"
    with VideoWriter(path, rate=10) as writer:
        for frame in Scene([Walker(crossing(4, 3)), Walker(crossing(15, 5))], wind=0).frames(18, rate=10):
            writer.write(frame)
    return path


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(build(words[0]), list(map(str, words)), catch_exceptions=False)
