"""Copy this to the board, with your own values. `stillwatch pair shed` prints those of the broker."""

import sys
import time

import machine

from stillwatch_micro.cameras import Esp32
from stillwatch_micro.node import Node
from stillwatch_micro.settings import Settings
from stillwatch_micro.wifi import Wifi

settings = Settings(
    name="shed",
    url="mqtts://192.168.1.20:8483",
    username="shed",
    password="PASSWORD",
    ca="""
    CERTIFICATE
    """,
)

try:
    Node(Esp32(), settings, Wifi("NETWORK", "WIFI PASSWORD")).run()
except Exception as error:  # nobody is there to press the reset button
    sys.print_exception(error)
    time.sleep(10)
    machine.reset()
