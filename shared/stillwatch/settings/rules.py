"""The settings that turn tracks into events. Nothing upstream of the tracks may read them."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from stillwatch.settings.fields import AnyCase, Fraction, Name, Polygon, Section


class Zone(Section):
    """A part of the view to watch or to ignore."""

    name: Name
    points: Polygon = Field(description="Corners as [x, y], in fractions of the frame from its top left")
    kind: Annotated[Literal["watch", "ignore"], AnyCase] = "watch"
    least_size: Fraction | None = Field(None, description="Replaces the general least size in this watch zone")


class Rules(Section):
    """Which tracked objects start an event, and when it ends."""

    least_size: Fraction = Field(0.0005, description="The share of the frame that an object must cover")
    least_duration: float = Field(0.4, ge=0, le=30, description="Seconds for which an object must be seen")
    quiet_time: float = Field(5.0, ge=0.1, le=120, description="Seconds without motion that end an event")
    zones: tuple[Zone, ...] = Field((), max_length=32, description="With no watch zone, the whole view is watched")

    @field_validator("zones")
    @classmethod
    def _names_differ(cls, zones: tuple[Zone, ...]) -> tuple[Zone, ...]:
        names = [zone.name for zone in zones]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two zones are called {repeated[0]!r}; rename one")
        return zones
