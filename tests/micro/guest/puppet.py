"""MicroPython: a whole node, whose camera and clocks obey the test. Its settings are in settings.json.

It shows empty.raw until a file named `cue` holds a word, acts on that, and deletes the file when it has done so.
Its calendar is unset, as a board's is, and its ticks wrap around in the first second.
"""

import json
import os
import time

from stillwatch_micro import clock
from stillwatch_micro.cameras import Camera
from stillwatch_micro.node import Node
from stillwatch_micro.settings import Settings

POWER_ON = time.time_ns()
lead = time.ticks_diff(time.ticks_add(0, -1000), time.ticks_ms())
clock.ticks_ms = lambda: time.ticks_add(time.ticks_ms(), lead)
clock.time_ns = lambda: time.time_ns() - POWER_ON


class Puppet(Camera):
    def __init__(self):
        super().__init__()
        self.interval = 1
        self.broken, self.patient = False, True
        self.show = self.perform()

    def open(self):
        if self.broken:
            self.obey_fault()

    def capture(self, frame):
        while self.patient and node._link.online and node._link._connection.unanswered > 4:
            node._link.tend()  # at this speed, a broker on a busy machine would seem too slow for masks
            time.sleep_ms(1)
        self.frame = frame
        next(self.show)
        if self.broken:
            raise OSError("no answer from the sensor")

    def elapsed(self):
        return 100

    def obey_fault(self):
        if read_cue() != "mend":
            raise OSError("still no answer")
        self.broken = False
        os.remove("cue")

    def play(self, name):
        with open(name + ".raw", "rb") as file:
            while file.readinto(self.frame):
                yield

    def perform(self):
        global lead
        while True:
            yield from self.play("empty")
            cue = read_cue()
            if not cue:
                time.sleep_ms(20)
                continue
            if cue == "visit":
                yield from self.play("visit")
                yield from self.play("empty")
            elif cue == "stay":
                os.remove("cue")
                while not read_cue():
                    yield from self.play("visit")
                    time.sleep_ms(20)
                cue = read_cue()
            if cue == "skip":
                lead += 5000
            elif cue == "hurry":
                self.patient = False
            self.broken = cue == "break"
            os.remove("cue")
            if cue == "stop":
                raise KeyboardInterrupt


def read_cue():
    if "cue" in os.listdir():
        with open("cue") as file:
            return file.read()
    return None


with open("settings.json") as file:
    settings = Settings(**json.load(file))
node = Node(Puppet(), settings)
node.run()
