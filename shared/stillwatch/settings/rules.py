"""The settings that turn tracks into events. Nothing upstream of the tracks may read them."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from stillwatch.settings.fields import AnyCase, LeastSize, Name, Point, Polygon, Section

MIN_LINE_LENGTH = 0.01
Title = Annotated[str | None, Field(max_length=60, description="The name as people read it, in any script")]


class Zone(Section):
    """A part of the view to watch or to ignore."""

    name: Name
    title: Title = None
    points: Polygon = Field(description="Corners as [x, y], in fractions of the frame from its top left")
    kind: Annotated[Literal["watch", "ignore"], AnyCase] = "watch"
    least_size: LeastSize | None = Field(None, description="Replaces the general least size in this watch zone")
    loiter_time: float | None = Field(
        None, ge=1, le=3600, description="Seconds after which an object that stays in this watch zone is loitering"
    )

    @model_validator(mode="after")
    def _loitering_is_watched(self) -> Self:
        if self.kind == "ignore" and self.loiter_time is not None:
            raise ValueError("an ignore zone cannot have a loiter_time; remove it, or make this a watch zone")
        return self


class Line(Section):
    """A line whose crossings are counted. Across one that is drawn downwards, `in` is from left to right."""

    name: Name
    title: Title = None
    points: tuple[Point, Point] = Field(description="Its two ends as [x, y]. Swapping them swaps in and out")

    @field_validator("points")
    @classmethod
    def _ends_differ(cls, points: tuple[Point, Point]) -> tuple[Point, Point]:
        if math.dist(*points) < MIN_LINE_LENGTH:
            raise ValueError("the two ends of the line are in the same place; move them apart")
        return points


class Rules(Section):
    """Which tracked objects start an event, and when it ends."""

    least_size: LeastSize = Field(0.0005, description="The share of the frame that an object must cover")
    least_duration: float = Field(0.4, ge=0, le=30, description="Seconds for which an object must be seen")
    quiet_time: float = Field(5.0, ge=0.1, le=120, description="Seconds without motion that end an event")
    zones: tuple[Zone, ...] = Field((), max_length=32, description="With no watch zone, the whole view is watched")
    lines: tuple[Line, ...] = Field((), max_length=16, description="Lines whose crossings are counted")

    @field_validator("zones", "lines")
    @classmethod
    def _names_differ(cls, places: tuple[Zone | Line, ...], info: ValidationInfo) -> tuple[Zone | Line, ...]:
        names = [place.name for place in places]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two {info.field_name} are called {repeated[0]!r}; rename one")
        return places
