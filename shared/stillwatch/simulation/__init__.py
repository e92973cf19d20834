"""A simulated camera's view of a drive, with scripted actors, light and weather, and the true mask.

scene = Scene([Walker(crossing(4, 6)), Lamp(5), Rain(0)], width=640, height=360)
for frame in scene.frames(seconds=20, rate=15): ...
"""

from stillwatch.simulation.actors import Actor
from stillwatch.simulation.camera_faults import Blinded, Covered, Shake, Turned
from stillwatch.simulation.car import Car
from stillwatch.simulation.light import Cloud, Dusk, Exposure, Infrared, Lamp, PassingShadow
from stillwatch.simulation.routes import Waypoint, crossing, standing
from stillwatch.simulation.scene import Scene
from stillwatch.simulation.script import Condition, Element
from stillwatch.simulation.walker import Walker
from stillwatch.simulation.weather import Insects, Rain

__all__ = [
    "Actor", "Blinded", "Car", "Cloud", "Condition", "Covered", "Dusk", "Element", "Exposure", "Infrared", "Insects",
    "Lamp", "PassingShadow", "Rain", "Scene", "Shake", "Turned", "Walker", "Waypoint", "crossing", "standing",
]  # fmt: skip
