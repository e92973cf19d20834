import json

import pytest

from stillwatch.simulation import Walker, crossing
from stillwatch_host.store import Store
from tests.micro.rig import ENVIRONMENT, GUEST, film, micropython
from tests.rigs.waiting import wait_until


class Puppet:
    """A running node called `shed`. guest/puppet.py lists the cues."""

    def __init__(self, process, folder):
        self.process, self._folder = process, folder

    def cue(self, *words):
        for word in words:
            (self._folder / "next-cue").write_text(word)
            cue = (self._folder / "next-cue").rename(self._folder / "cue")
            wait_until(lambda: not cue.exists() or not self.process.running, word)  # noqa: B023
            assert not cue.exists(), self.process.output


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
        return Puppet(launch(*micropython(GUEST / "puppet.py"), env=ENVIRONMENT), tmp_path)

    return start


@pytest.fixture
def store(tmp_path, cleanup):
    return cleanup.enter_context(Store(tmp_path / "data", create=True))
