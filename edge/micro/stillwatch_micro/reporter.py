"""Turns one event into messages and records.

JSON is written as text, because a board's floats cannot hold a long uptime, and dictionaries cost more memory.
While the connection is down or congested, only the end and the best mask become records, so that no number is wasted.
"""

from micropython import const

from .clock import Clock, as_date, as_seconds
from .detector import Detector
from .events import END, UPDATE
from .frame import HEIGHT, PIXELS, WIDTH
from .mqtt import MqttClient
from .png import encode_mask
from .records import Records
from .settings import Settings

_MASK_INTERVAL = const(300)  # ms


class Reporter:
    def __init__(
        self, number: int, settings: Settings, detector: Detector, mqtt: MqttClient, records: Records, clock: Clock
    ) -> None:
        self.id = f"{records.epoch}-{number}"
        self._settings = settings
        self._detector, self._event = detector, detector.events
        self._mqtt, self._records = mqtt, records
        self._start = clock.stamp(self._event.age)
        self._sightings: list[str] = []  # one with each mask, so that the box moves when the event is played
        self._sightings_sent = 0
        self._mask_due = self._best_area = 0
        self._mask_shown = False
        self._best_record = b""
        self._best_unsent: tuple[int, bytes] | None = None

    def report(self, phase: str) -> None:
        if phase != END and not (self._mqtt.has_capacity if phase == UPDATE else self._mqtt.online):
            return
        message = self._describe(phase)
        self._mqtt.publish(self._settings.topic("event"), message.encode())
        if phase == END:
            self._record_best_unsent()
            end = self._records.add("event", self._start, '"event":%s,"earlier":%d' % (message, self._sightings_sent))
            self._records.keep([end, self._best_record] if self._best_record else [end])
        else:
            tracks = '"earlier":%d,"sightings":[%s]' % (self._sightings_sent, ",".join(self._sightings))
            self._records.add("event", self._start, '"event":%s,%s' % (message, tracks))
            self._sightings_sent += len(self._sightings)
            self._sightings.clear()

    def frame(self) -> None:
        age, area = self._event.age, self._detector.area
        if age < self._mask_due or not (area or self._mask_shown):  # one empty mask clears the last
            return
        self._mask_due = age + _MASK_INTERVAL
        best = area > self._best_area
        self._best_area = max(area, self._best_area)
        if not self._mqtt.has_capacity:
            if best:
                self._best_unsent = age, encode_mask(self._detector.blobs.mask)
            return
        self._record_best_unsent()  # first, since masks are played in the order of their numbers
        png = encode_mask(self._detector.blobs.mask)
        self._mqtt.publish(self._settings.topic("mask"), png)
        record = self._record_mask(age, png, False)
        self._mask_shown = area > 0
        if best:
            self._best_record = record
        if area:
            self._sightings.append("[%d,1,%s,%.4f,true]" % (age, _format_box(self._detector.blobs.box), area / PIXELS))

    def _record_best_unsent(self) -> None:
        if self._best_unsent:
            self._best_record = self._record_mask(self._best_unsent[0], self._best_unsent[1], True)
            self._best_unsent = None

    def _record_mask(self, age: int, png: bytes, late: bool) -> bytes:
        stamp = self._start[0] + age, self._start[1] + age
        return self._records.add("mask", stamp, '"event":"%s","offset":%s' % (self.id, as_seconds(age)), png, late)

    def _describe(self, phase: str) -> str:
        event = self._event
        return (
            '{"v":1,"id":"%s","camera":"%s","phase":"%s",' % (self.id, self._settings.name, phase)
            + '"started":"%s","duration":%s,' % (as_date(self._start[1]), as_seconds(event.duration))
            + '"zones":[],"boxes":[[%s]],' % _format_box(event.peak_box if phase == END else event.box)
            + '"size":%.4f,"peak":%s,"part":%d' % (event.peak_area / PIXELS, as_seconds(event.peak), event.part)
            + (',"ending":"%s"}' % event.ending if phase == END else "}")
        )


def _format_box(box: bytearray) -> str:
    return "%.4f,%.4f,%.4f,%.4f" % (box[0] / WIDTH, box[1] / HEIGHT, box[2] / WIDTH, box[3] / HEIGHT)
