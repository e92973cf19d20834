"""The base classes of a script's elements."""

import math
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum, auto
from typing import ClassVar

from stillwatch.simulation.shot import Shot


class Stage(IntEnum):
    """The order in which elements act on a shot, whatever their order in the script."""

    GROUND = auto()
    ACTORS = auto()
    LIGHT = auto()
    AIR = auto()
    CAMERA = auto()


class Element(ABC):
    stage: ClassVar[Stage]

    @abstractmethod
    def apply(self, shot: Shot) -> None: ...

    def depth(self, time: float) -> float:
        """Within a stage, greater depths are drawn later, and so in front."""
        return 0.0

    def pan(self, time: float) -> float:
        """How far this turns the camera to the right, in frame widths."""
        return 0.0


@dataclass(frozen=True)
class Condition(Element):
    """Light, weather or a camera fault. It fades in over `fade` seconds from `start`, and out from `end`."""

    start: float = 0.0
    end: float = math.inf
    _: KW_ONLY
    fade: float = 0.0

    def strength(self, time: float) -> float:
        return self._ramp(time - self.start) - self._ramp(time - self.end)

    def apply(self, shot: Shot) -> None:
        if (strength := self.strength(shot.time)) > 0:
            self.affect(shot, strength)

    @abstractmethod
    def affect(self, shot: Shot, strength: float) -> None: ...

    def _ramp(self, elapsed: float) -> float:
        return 1.0 if elapsed >= self.fade else 0.0 if elapsed <= 0 else elapsed / self.fade
