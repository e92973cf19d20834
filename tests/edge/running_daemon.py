"""The real daemon on a thread, with a scripted source that shows a visit on request."""

import threading
from collections import deque
from dataclasses import replace
from itertools import cycle

from stillwatch.errors import SourceError
from stillwatch.protocol.records import Record
from stillwatch_edge.cameras import Camera
from stillwatch_edge.cameras.source import Source
from stillwatch_edge.cameras.view import View
from stillwatch_edge.main_loop import Daemon
from tests.rigs.visits import EMPTY_SECONDS, RATE, footage
from tests.rigs.waiting import TIMEOUT, wait_until


class ScriptedSource(Source):
    def __init__(self, settings):
        self.shown = 0
        self.unplugged = self.pacing = False
        self.script = deque(footage()[0])
        self._view = View(settings, settings.privacy)

    def captures(self):
        empty, visit = footage()
        for idle in cycle(empty):
            if self.unplugged:
                raise SourceError("the camera is unplugged")
            if self.pacing and not self.script:
                self.script += visit[5:-5] + visit[-5:5:-1]
            frame = self.script.popleft() if self.script else idle
            self.shown += 1
            yield self._view.capture(replace(frame, time=self.shown / RATE))


class RunningDaemon:
    def __init__(self, settings):
        self.source = ScriptedSource(settings)
        self.daemon = Daemon(settings, Camera(self.source, speed=settings.speed))
        self.context = self.daemon.context
        self.error = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    @property
    def refused(self):
        return self.daemon._registry.router.refused

    def _run(self):
        try:
            self.daemon.run()
        except Exception as error:
            self.error = error

    def visit(self, times=1):
        """Return when the visitor has gone and the event has had time to end."""
        empty, visit = footage()
        self.source.script += (visit + empty) * times
        wait_until(lambda: self.error or not self.source.script, "the visit to end")
        assert not self.error

    def pace(self):
        """Have someone walk up and down from now on."""
        self.source.pacing = True

    def idle(self, seconds=EMPTY_SECONDS):
        until = self.source.shown + seconds * RATE
        wait_until(lambda: self.source.shown >= until, "frames to pass")

    def stop(self):
        self.daemon.stop()
        self._thread.join(TIMEOUT)

    def take_error(self):
        error, self.error = wait_until(lambda: self.error, "the daemon to fail"), None
        return error

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.stop()
        if self.error:
            raise self.error


def records(subscriber, leaf="record"):
    return [Record.decode(payload) for payload in subscriber.payloads(f"stillwatch/porch/{leaf}")]


def phase(name):
    return lambda message: message.json["phase"] == name


def troubled(words):
    return lambda status: any(words in trouble for trouble in status.json["troubles"])
