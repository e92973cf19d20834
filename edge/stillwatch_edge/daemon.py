"""The daemon: frames go from the camera through the detector to the parts."""

import logging
import time
from contextlib import ExitStack
from dataclasses import replace

from stillwatch.events import Event
from stillwatch.settings.schema import Settings
from stillwatch.urls import redact
from stillwatch_edge.cameras import Camera, Capture
from stillwatch_edge.control.courier import Courier
from stillwatch_edge.control.inbox import Inbox
from stillwatch_edge.control.switches import Switches
from stillwatch_edge.control.viewfinder import Viewfinder
from stillwatch_edge.features import features
from stillwatch_edge.handover import Handover
from stillwatch_edge.namesakes import NamesakeWatch
from stillwatch_edge.part import Part
from stillwatch_edge.reporter import Reporter
from stillwatch_edge.states import States
from stillwatch_edge.station import Station
from stillwatch_edge.status import StatusReport
from stillwatch_edge.warm_up import ready_detector

TICK = 0.25
LONGEST_WAIT = 0.1  # for a frame, before the loop tends to other things
TIME_TO_CONNECT = 2.0

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, settings: Settings, camera: Camera, *, patient: bool = False) -> None:
        """A patient daemon goes on watching while the broker refuses its login."""
        self.station = station = Station(settings, camera, patient=patient)
        self._parts: list[Part] = []
        inbox = Inbox(station)
        self._status = StatusReport(station, self._parts)
        namesakes = NamesakeWatch(station, self._status.hurry)
        self._courier = Courier(station, inbox, namesakes)
        self._core = (
            Reporter(station),
            States(station, self._greet_again),
            Switches(station, inbox, self._adopt, self._relearn),
            Viewfinder(station, inbox),
            namesakes,
            self._status,
        )
        self._stopping = self._must_greet = False
        self._next_tick = self._greeted = 0.0
        station.link.on_connect(self._greet_again)

    def run(self) -> None:
        """Until `stop` is called or a recording ends. Raises StillwatchError."""
        station = self.station
        with ExitStack() as core:
            core.callback(station.journal.close)
            core.callback(station.link.stop)
            self._start(core, *self._core)
            with ExitStack() as extras:
                self._start(extras, *features(station))
                station.link.start()
                self._detector = ready_detector(station.settings.detector)
                self._let_the_link_catch_up()
                with station.camera:
                    self._watch()
            self._hand_over()

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def _watch(self) -> None:
        camera = self.station.camera
        try:
            while not (self._stopping or camera.ended):
                capture = camera.read(LONGEST_WAIT)
                self._tend()
                if capture:
                    self._analyse(capture)
                elif camera.trouble:  # without frames, the quiet time would never pass
                    self._announce(self._detector.finish())
        finally:
            self._announce(self._detector.finish())

    def _analyse(self, capture: Capture) -> None:
        self.station.capture = capture
        result = self._detector.process(capture.frame)
        if not self.station.armed:  # it goes on learning the background
            result = replace(result, motion=False, events=(), boxes=(), zones=(), notices=(), best=False)
        if result.events:
            self._announce(result.events)
        for part in self._parts:
            part.frame(capture, result)

    def _announce(self, events: tuple[Event, ...]) -> None:
        for event in events if self.station.armed else ():
            for part in self._parts:
                part.event(event, self.station.event_id(event.number))

    def _tend(self) -> None:
        station = self.station
        if self._must_greet and station.camera.health != "starting":  # a mistyped source leaves nothing retained
            self._must_greet, self._greeted = False, time.monotonic()
            for part in self._parts:
                part.connected()
        while station.errands:
            station.errands.popleft()()
        if (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + TICK
            station.link.check()
            for part in self._parts:
                part.tick(now)

    def _greet_again(self) -> None:
        self._must_greet = True

    def _adopt(self, settings: Settings, armed: bool) -> None:
        station = self.station
        if (settings, armed) == (station.settings, station.armed):
            return
        if armed != station.armed:
            log.info("Armed." if armed else "Disarmed.")
            self._announce(self._detector.finish())
        if settings != station.settings:
            log.info("The settings were changed over MQTT.")
            self._announce(self._detector.configure(settings.detector))
        station.settings, station.armed = settings, armed
        for part in self._parts:
            part.changed()

    def _relearn(self) -> None:
        self._announce(self._detector.finish())
        self._detector.relearn()

    def _start(self, stack: ExitStack, *parts: Part) -> None:
        for part in parts:
            part.start()
            self._parts.append(part)
            stack.callback(part.stop)
            stack.callback(self._parts.remove, part)

    def _let_the_link_catch_up(self) -> None:
        """A recording can wait a moment, so that its first event is heard live. A camera waits for nothing."""
        station, deadline = self.station, time.monotonic() + TIME_TO_CONNECT
        while not (station.camera.source.live or station.link.trouble or time.monotonic() > deadline):
            if station.link.wait_until_connected(LONGEST_WAIT):
                break
        station.link.check()
        log.info("Watching %s as %s/%s.", redact(station.settings.source), station.topics.prefix, station.topics.camera)

    def _hand_over(self) -> None:
        if self._stopping:
            return
        handover = Handover(self.station, self._courier, self._greeted)
        while not self._stopping:
            self._status.hurry()
            self._tend()
            if handover.done():
                return
            time.sleep(LONGEST_WAIT)
