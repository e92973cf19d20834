"""A simulated camera's view of a drive, with scripted actors, light and weather, and the true mask.

scene = Scene([Walker(crossing(4, 6)), Lamp(5), Rain(0)], width=640, height=360)
for frame in scene.frames(seconds=20, rate=15): ...
"""

from stillwatch.simulation.actors import Actor
from stillwatch.simulation.animal import Animal
from stillwatch.simulation.camera_faults import (
    Blinded,
    Clock,
    Covered,
    FocusHunting,
    Haze,
    KeyframePulse,
    PacketLoss,
    Shake,
    Turned,
)
from stillwatch.simulation.car import Car
from stillwatch.simulation.light import (
    Beam,
    Cloud,
    Dusk,
    Exposure,
    Floodlight,
    Infrared,
    Lamp,
    MainsFlicker,
    PassingShadow,
)
from stillwatch.simulation.props import Parcel, Post, Screen, Tarpaulin
from stillwatch.simulation.routes import Waypoint, crossing, standing
from stillwatch.simulation.scene import Scene
from stillwatch.simulation.script import Condition, Element
from stillwatch.simulation.walker import Walker
from stillwatch.simulation.weather import Insects, Moth, Rain, Snow, Web

__all__ = [
    "Actor", "Animal", "Beam", "Blinded", "Car", "Clock", "Cloud", "Condition", "Covered", "Dusk", "Element",
    "Exposure", "Floodlight", "FocusHunting", "Haze", "Infrared", "Insects", "KeyframePulse", "Lamp", "MainsFlicker",
    "Moth", "PacketLoss", "Parcel", "PassingShadow", "Post", "Rain", "Scene", "Screen", "Shake", "Snow", "Tarpaulin",
    "Turned", "Walker", "Waypoint", "Web", "crossing", "standing",
]  # fmt: skip
