import json

import pytest

from stillwatch.simulation import Walker, crossing
from stillwatch_host.store import Store
from tests.micro.rig import ENVIRONMENT, GUEST, film, micropython
from tests.rigs.waiting import wait_until


class ScriptedNode:
    """A running node called `shed`. guest/scripted_node.py lists the commands."""

    def __init__(self, process, folder):
        self.process, self._folder = process, folder

    def command(self, *words):
        for word in words:
            (self._folder / "next-command").write_text(word)
            command = (self._folder / "next-command").rename(self._folder / "command")
            wait_until(lambda: not command.exists() or not self.process.running, word)  # noqa: B023
            assert not command.exists(), self.process.output


@pytest.fixture(scope="session")
def footage():
    """Three empty seconds, and then three in which someone crosses."""
    frames = film([Walker(crossing(3, 3), size=0.5)], 6, wind=0)
    return frames[:30], frames[30:]


@pytest.fixture
def start_node(launch, tmp_path, footage):
    def start(broker, **settings):
        footage[0].tofile(tmp_path / "empty.raw")
        footage[1].tofile(tmp_path / "visit.raw")
        settings = {"name": "shed", "url": broker.url, "quiet_time": 2} | settings
        (tmp_path / "settings.json").write_text(json.dumps(settings))
        return ScriptedNode(launch(*micropython(GUEST / "scripted_node.py"), env=ENVIRONMENT), tmp_path)

    return start


@pytest.fixture
def store(tmp_path, cleanup):
    return cleanup.enter_context(Store(tmp_path / "data", create=True))
