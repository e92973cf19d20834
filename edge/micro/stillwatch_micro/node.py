"""The main loop: capture, detect, report, and poll the MQTT client."""

import gc

from micropython import const

from .cameras import Camera
from .clock import Clock, Stopwatch
from .detector import Detector
from .events import END, START
from .home_assistant import discovery
from .mqtt import MqttClient
from .records import MAX_KEPT_EVENTS, Records
from .reporter import Reporter
from .settings import Settings
from .status import Status
from .wifi import Wifi

_STATUS_INTERVAL = const(5000)  # ms
_REOPEN_INTERVAL = const(2000)
_FINAL_CONNECT_TIMEOUT = const(10_000)


class Node:
    def __init__(self, camera: Camera, settings: Settings, wifi: Wifi | None = None) -> None:
        gc.collect()  # the model needs one large block
        self._detector = Detector(
            settings.sensitivity, settings.least_size, settings.least_duration, settings.quiet_time
        )
        self._camera, self._settings = camera, settings
        self._clock = Clock()
        self._mqtt = MqttClient(settings, wifi)
        self._records = Records(settings, self._mqtt)
        self._status = Status(settings.name, self._records, self._clock)
        self._reporter: Reporter | None = None
        self._events = 0
        self._since_failure, self._step_time = Stopwatch(), Stopwatch()

    def run(self) -> None:
        """Until a file ends, or Ctrl-C."""
        try:
            while True:
                self.step()
                self._step_time.sleep_until(self._camera.interval)
        except EOFError:
            self._on_camera_stopped("ended", None)
            self._await_connection()
        finally:
            self._end_event()
            self._mqtt.publish(self._settings.topic("availability"), b"offline", True)
            self._mqtt.close()

    def step(self) -> None:
        """Process one frame. Allocates memory only if there is a message to send."""
        self._step_time.restart()
        detector = self._detector
        if self._capture():
            if phase := detector.process(self._camera.elapsed()):
                self._report(phase)
            if self._reporter:
                self._reporter.frame()
            self._status.count_frame(detector.area, self._step_time.read())
        if self._status.since_measuring.read() >= _STATUS_INTERVAL:
            self._status.measure()
            self._records.resend(1)
            if self._settings.home_assistant:
                self._mqtt.publish(self._settings.topic("motion/heartbeat"), b"")
            self._send_status()
        if self._mqtt.poll():
            self._on_connect()

    def _capture(self) -> bool:
        health = self._status.health
        if health not in ("starting", "ok") and self._since_failure.read() < _REOPEN_INTERVAL:
            return False
        try:
            if health != "ok":
                self._camera.open()
            self._camera.capture(self._detector.frame)
        except (OSError, RuntimeError) as error:
            self._since_failure.restart()
            if health in ("starting", "ok"):
                self._on_camera_stopped(
                    "stalled" if health == "ok" else "missing", f"The camera has failed: {error}."[:200]
                )
            return False
        if health != "ok":
            self._detector.relearn()
            self._set_health("ok", None)
        return True

    def _report(self, phase: str) -> None:
        events = self._detector.events
        if phase == START:
            self._events += 1
            self._reporter = Reporter(
                self._events, self._settings, self._detector, self._mqtt, self._records, self._clock
            )
            if events.part == 1:
                print("Motion.")
                self._send_motion()
        if self._reporter:
            self._reporter.report(phase)
        if phase == END:
            self._reporter = None
            if events.ending == "continued":
                self._report(events.begin_next_part(self._detector.area))
            else:
                self._send_motion()

    def _end_event(self) -> None:
        if self._reporter:
            self._report(self._detector.events.close("stopped"))

    def _on_camera_stopped(self, health: str, trouble: str | None) -> None:
        if trouble:
            print(trouble)
        self._end_event()
        self._set_health(health, trouble)

    def _set_health(self, health: str, trouble: str | None) -> None:
        self._status.health, self._status.trouble = health, trouble
        self._send_status()

    def _await_connection(self) -> None:
        """A short file can end before the broker has answered."""
        waiting = Stopwatch()
        while not self._mqtt.online and waiting.read() < _FINAL_CONNECT_TIMEOUT:
            if self._mqtt.poll():
                self._on_connect()
            Stopwatch().sleep_until(10)

    def _on_connect(self) -> None:
        """Publishes `motion` before `online`, to replace any retained ON left by a crash."""
        topic, config = discovery(self._settings)
        self._mqtt.publish(topic, config, True)
        self._send_motion()
        self._mqtt.publish(self._settings.topic("availability"), b"online", True)
        self._records.resend(MAX_KEPT_EVENTS)
        self._send_status()

    def _send_motion(self) -> None:
        self._mqtt.publish(self._settings.topic("motion"), b"ON" if self._reporter else b"OFF", True)

    def _send_status(self) -> None:
        gc.collect()  # so that the reported memory excludes garbage
        status = self._status.report(self._reporter.id if self._reporter else None)
        self._mqtt.publish(self._settings.topic("status"), status, True)
