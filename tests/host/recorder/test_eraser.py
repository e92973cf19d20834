"""Which cameras are told of a deletion, and how often."""

import pytest

from stillwatch.protocol.commands import Reply
from stillwatch_host.recorder import eraser as eraser_module
from stillwatch_host.recorder.eraser import TIMEOUT, Eraser
from stillwatch_host.store.erasures import Erasures
from tests.host.cameras import Journal


class Host:
    def __init__(self, store, *statuses):
        self.sent = []
        self.eraser = Eraser(Erasures(store.database), lambda _, command: self.sent.append(command) or True)
        for status in statuses:
            self.eraser.read_status(status)

    def erased_by(self, camera, *, now=0, ok=True):
        """The ids that the camera is sent, if it answers each request so."""
        ids = []
        self.eraser.find_deletions()
        self.eraser.poll(camera, now)
        while self.sent:
            command = self.sent.pop()
            ids += command.events
            self.eraser.read_reply(camera, Reply(id=command.id, ok=ok))
            self.eraser.poll(camera, now)
        return ids


@pytest.fixture
def deleted(store, ingester, journal, monkeypatch):
    monkeypatch.setattr(eraser_module, "DELETE_BATCH", 2)
    _, *ids = [ingester.add(journal) for _ in range(4)]
    for id in ids:
        store.deletions.delete(id)
    return ids


def test_a_camera_is_asked_until_it_confirms_and_never_after(store, journal, deleted):
    host = Host(store, journal.status())
    assert host.erased_by("porch", ok=False) == deleted[:2]
    assert host.erased_by("porch") == []
    assert host.erased_by("porch", now=TIMEOUT) == deleted
    assert Host(store, journal.status()).erased_by("porch") == []


def test_a_clone_is_told_too_and_a_stranger_is_not(store, journal, deleted):
    status = journal.status()
    clone = status.model_copy(update={"camera": "garden", "epoch": "own"})
    host = Host(store, status, clone, Journal("yard").status())
    assert [host.erased_by(camera) for camera in ("porch", "garden", "yard")] == [deleted, deleted, []]
