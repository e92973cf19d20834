"""MicroPython: a whole node, whose camera and clocks the test controls. Its settings are in settings.json.

It shows empty.raw until a file named `command` holds a word, acts on that, and deletes the file when it has done so.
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
tick_offset = time.ticks_diff(time.ticks_add(0, -1000), time.ticks_ms())
clock.ticks_ms = lambda: time.ticks_add(time.ticks_ms(), tick_offset)
clock.time_ns = lambda: time.time_ns() - POWER_ON


class ScriptedCamera(Camera):
    def __init__(self):
        super().__init__()
        self.interval = 1
        self.broken, self.wait_for_acks = False, True
        self.script = self.run_script()

    def open(self):
        if self.broken:
            self.await_repair()

    def capture(self, frame):
        while self.wait_for_acks and node._mqtt.online and node._mqtt._connection.unacknowledged > 4:
            node._mqtt.poll()  # at this speed, a broker on a busy machine would seem too slow for masks
            time.sleep_ms(1)
        self.frame = frame
        next(self.script)
        if self.broken:
            raise OSError("no answer from the sensor")

    def elapsed(self):
        return 100

    def await_repair(self):
        if read_command() != "mend":
            raise OSError("still no answer")
        self.broken = False
        os.remove("command")

    def play(self, name):
        with open(name + ".raw", "rb") as file:
            while file.readinto(self.frame):
                yield

    def run_script(self):
        global tick_offset
        while True:
            yield from self.play("empty")
            command = read_command()
            if not command:
                time.sleep_ms(20)
                continue
            if command == "visit":
                yield from self.play("visit")
                yield from self.play("empty")
            elif command == "stay":
                os.remove("command")
                while not read_command():
                    yield from self.play("visit")
                    time.sleep_ms(20)
                command = read_command()
            if command == "skip":
                tick_offset += 5000
            elif command == "hurry":
                self.wait_for_acks = False
            self.broken = command == "break"
            os.remove("command")
            if command == "stop":
                raise KeyboardInterrupt


def read_command():
    if "command" in os.listdir():
        with open("command") as file:
            return file.read()
    return None


with open("settings.json") as file:
    settings = Settings(**json.load(file))
node = Node(ScriptedCamera(), settings)
node.run()
