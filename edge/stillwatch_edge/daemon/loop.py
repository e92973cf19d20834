"""The daemon: frames go from the camera through the detector to the parts."""

import logging
import time
from contextlib import ExitStack
from dataclasses import replace

from stillwatch.events.types import Event
from stillwatch.settings.schema import Settings
from stillwatch.system.urls import redact
from stillwatch_edge.cameras import Camera, Capture
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.drain import Drain
from stillwatch_edge.daemon.warm_up import ready_detector
from stillwatch_edge.features.commands.preview import PreviewHandler
from stillwatch_edge.features.commands.resend import ResendHandler
from stillwatch_edge.features.commands.router import Inbox
from stillwatch_edge.features.commands.settings import SettingsHandler
from stillwatch_edge.features.events import Reporter
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.name_conflict import NameConflictCheck
from stillwatch_edge.features.registry import features
from stillwatch_edge.features.states import States
from stillwatch_edge.features.status import StatusReport

TICK = 0.25
MAX_WAIT = 0.1  # for a frame, before the loop tends to other things
TIME_TO_CONNECT = 2.0

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, settings: Settings, camera: Camera, *, retry_forever: bool = False) -> None:
        """A patient daemon goes on watching while the broker refuses its login."""
        self.context = context = Context(settings, camera, retry_forever=retry_forever)
        self._parts: list[Feature] = []
        inbox = Inbox(context)
        self._status = StatusReport(context, self._parts)
        namesakes = NameConflictCheck(context, self._status.hurry)
        self._courier = ResendHandler(context, inbox, namesakes)
        self._core = (
            Reporter(context),
            States(context, self._greet_again),
            SettingsHandler(context, inbox, self._adopt, self._relearn),
            PreviewHandler(context, inbox),
            namesakes,
            self._status,
        )
        self._stopping = self._must_greet = False
        self._next_tick = self._greeted = 0.0
        context.mqtt.on_connect(self._greet_again)

    def run(self) -> None:
        """Until `stop` is called or a recording ends. Raises StillwatchError."""
        context = self.context
        with ExitStack() as core:
            core.callback(context.journal.close)
            core.callback(context.mqtt.stop)
            self._start(core, *self._core)
            with ExitStack() as extras:
                self._start(extras, *features(context))
                context.mqtt.start()
                self._detector = ready_detector(context.settings.detector)
                self._let_the_link_catch_up()
                with context.camera:
                    self._watch()
            self._hand_over()

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def _watch(self) -> None:
        camera = self.context.camera
        try:
            while not (self._stopping or camera.ended):
                capture = camera.read(MAX_WAIT)
                self._tend()
                if capture:
                    self._analyse(capture)
                elif camera.trouble:  # without frames, the quiet time would never pass
                    self._announce(self._detector.finish())
        finally:
            self._announce(self._detector.finish())

    def _analyse(self, capture: Capture) -> None:
        self.context.capture = capture
        result = self._detector.process(capture.frame)
        if not self.context.armed:  # it goes on learning the background
            result = replace(result, motion=False, events=(), boxes=(), zones=(), notices=(), best=False)
        if result.events:
            self._announce(result.events)
        for part in self._parts:
            part.frame(capture, result)

    def _announce(self, events: tuple[Event, ...]) -> None:
        for event in events if self.context.armed else ():
            for part in self._parts:
                part.event(event, self.context.event_id(event.number))

    def _tend(self) -> None:
        context = self.context
        if self._must_greet and context.camera.health != "starting":  # a mistyped source leaves nothing retained
            self._must_greet, self._greeted = False, time.monotonic()
            for part in self._parts:
                part.connected()
        while context.errands:
            context.errands.popleft()()
        if (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + TICK
            context.mqtt.check()
            for part in self._parts:
                part.tick(now)

    def _greet_again(self) -> None:
        self._must_greet = True

    def _adopt(self, settings: Settings, armed: bool) -> None:
        context = self.context
        if (settings, armed) == (context.settings, context.armed):
            return
        if armed != context.armed:
            log.info("Armed." if armed else "Disarmed.")
            self._announce(self._detector.finish())
        if settings != context.settings:
            log.info("The settings were changed over MQTT.")
            self._announce(self._detector.configure(settings.detector))
        context.settings, context.armed = settings, armed
        for part in self._parts:
            part.changed()

    def _relearn(self) -> None:
        self._announce(self._detector.finish())
        self._detector.relearn()

    def _start(self, stack: ExitStack, *parts: Feature) -> None:
        for part in parts:
            part.start()
            self._parts.append(part)
            stack.callback(part.stop)
            stack.callback(self._parts.remove, part)

    def _let_the_link_catch_up(self) -> None:
        """A recording can wait a moment, so that its first event is heard live. A camera waits for nothing."""
        context, deadline = self.context, time.monotonic() + TIME_TO_CONNECT
        while not (context.camera.source.live or context.mqtt.trouble or time.monotonic() > deadline):
            if context.mqtt.wait_until_connected(MAX_WAIT):
                break
        context.mqtt.check()
        log.info("Watching %s as %s/%s.", redact(context.settings.source), context.topics.prefix, context.topics.camera)

    def _hand_over(self) -> None:
        if self._stopping:
            return
        handover = Drain(self.context, self._courier, self._greeted)
        while not self._stopping:
            self._status.hurry()
            self._tend()
            if handover.done():
                return
            time.sleep(MAX_WAIT)
