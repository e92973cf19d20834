"""The main loop: reads frames, runs the detector, and calls each feature's hooks."""

import logging
import time
from contextlib import ExitStack

from stillwatch.events.result import Result
from stillwatch.events.types import Event
from stillwatch.settings.schema import Settings
from stillwatch.system.urls import redact
from stillwatch_edge.cameras import Camera, Capture
from stillwatch_edge.daemon import allocator
from stillwatch_edge.daemon.context import Context
from stillwatch_edge.daemon.drain import Drain
from stillwatch_edge.daemon.warm_up import prepare_detector
from stillwatch_edge.features.feature import Feature
from stillwatch_edge.features.registry import Registry

TICK = 0.25
TRIM_INTERVAL = 10.0
MAX_WAIT = 0.25  # seconds to wait for a frame before housekeeping; longer than between frames, to wake once for each
POLL = 0.1
CONNECT_TIMEOUT = 2.0

log = logging.getLogger(__name__)


class Daemon:
    def __init__(self, settings: Settings, camera: Camera, *, retry_forever: bool = False) -> None:
        """With `retry_forever`, detection goes on while the broker refuses its login."""
        self.context = context = Context(settings, camera, retry_forever=retry_forever)
        self._features: list[Feature] = []
        self._registry = registry = Registry(
            context,
            self._features,
            apply_settings=self._apply_settings,
            relearn=self._relearn,
            request_republish=self._request_republish,
            trigger=lambda seconds: self._detector.trigger(seconds),
        )
        context.settings, context.armed = registry.overrides.settings, registry.overrides.armed
        self._stopping = self._must_republish = False
        self._next_tick = self._next_trim = self._republished_at = 0.0
        context.mqtt.on_connect(self._request_republish)

    def run(self) -> None:
        """Until `stop` is called or a recording ends. Raises StillwatchError."""
        context = self.context
        allocator.map_large_blocks()
        with ExitStack() as core:
            core.callback(context.journal.close)
            core.callback(context.mqtt.stop)
            self._start(core, *self._registry.core)
            with ExitStack() as optional:
                self._start(optional, *self._registry.optional())
                context.mqtt.start()
                self._detector = prepare_detector(context.settings.detector)
                self._wait_for_broker()
                with context.camera:
                    self._watch()
            self._drain()

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def _watch(self) -> None:
        camera = self.context.camera
        try:
            while not (self._stopping or camera.ended):
                capture = camera.read(MAX_WAIT)
                self._housekeep()
                if capture:
                    self._analyse(capture)
                elif camera.trouble:  # without frames, the quiet time would never pass
                    self._dispatch(self._detector.finish())
        finally:
            self._dispatch(self._detector.finish())

    def _analyse(self, capture: Capture) -> None:
        self.context.capture = capture
        result = self._detector.process(capture.frame)
        self.context.camera.source.urgent = self._detector.undecided and not result.motion
        if not self.context.armed:  # the detector still learns the background
            result = Result(result.time, result.mask, False, (), (), (), result.level, (), result.tamper, False)
        if result.events:
            self._dispatch(result.events)
        for feature in self._features:
            feature.frame(capture, result)

    def _dispatch(self, events: tuple[Event, ...]) -> None:
        for event in events if self.context.armed else ():
            for feature in self._features:
                feature.event(event, self.context.event_id(event.number))

    def _housekeep(self) -> None:
        context = self.context
        if self._must_republish and context.camera.health != "starting":  # a mistyped source leaves nothing retained
            self._must_republish, self._republished_at = False, time.monotonic()
            for feature in self._features:
                feature.connected()
        while context.main_loop_calls:
            context.main_loop_calls.popleft()()
        if (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + TICK
            context.mqtt.check()
            for feature in self._features:
                feature.tick(now)
            if now >= self._next_trim:
                self._next_trim = now + TRIM_INTERVAL
                allocator.release_free_memory()

    def _request_republish(self) -> None:
        self._must_republish = True

    def _apply_settings(self, settings: Settings, armed: bool) -> None:
        context = self.context
        if (settings, armed) == (context.settings, context.armed):
            return
        if armed != context.armed:
            log.info("Armed." if armed else "Disarmed.")
            self._dispatch(self._detector.finish())
        if settings != context.settings:
            log.info("The settings were changed over MQTT.")
            self._dispatch(self._detector.configure(settings.detector))
        context.settings, context.armed = settings, armed
        for feature in self._features:
            feature.changed()

    def _relearn(self) -> None:
        self._dispatch(self._detector.finish())
        self._detector.relearn()

    def _start(self, stack: ExitStack, *features: Feature) -> None:
        for feature in features:
            feature.start()
            self._features.append(feature)
            stack.callback(feature.stop)
            stack.callback(self._features.remove, feature)

    def _wait_for_broker(self) -> None:
        """Delay a recording briefly, so that its first event is published live. A live source is never delayed."""
        context, deadline = self.context, time.monotonic() + CONNECT_TIMEOUT
        while not (context.camera.source.live or context.mqtt.trouble or time.monotonic() > deadline):
            if context.mqtt.wait_until_connected(POLL):
                break
        context.mqtt.check()
        log.info("Watching %s as %s/%s.", redact(context.settings.source), context.topics.prefix, context.topics.camera)

    def _drain(self) -> None:
        if self._stopping:
            return
        drain = Drain(self.context, self._republished_at)
        while not self._stopping:
            self._registry.status.publish_soon()
            self._housekeep()
            if drain.done(self.context.recorder_last_seen):
                return
            time.sleep(POLL)
