"""The building blocks of every section of the settings."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from stillwatch.settings.polygons import Corners, simple_polygon

NEW_INPUT = {"new_input": True}
"""The validation context for what a user enters now. Without it, zones load as they were stored, for replay."""

_MAY_BE_PERCENT = 0.05  # the default least size, 0.05%, without its sign


class Section(BaseModel):
    """Immutable settings that refuse unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _percent_to_fraction(value: object) -> object:
    return float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


def _unambiguous_fraction(value: object) -> object:
    """Refuses text that may be a percentage without its sign. A number comes from a program or from stored rules."""
    if isinstance(value, str) and not value.endswith("%") and _MAY_BE_PERCENT <= (share := float(value)) <= 100:
        literally = f", or {share * 100:g}% if you mean that much of the frame" if share <= 1 else ""
        raise ValueError(f"without a % sign it is a fraction; write {share:g}%{literally}")
    return _percent_to_fraction(value)


def _check_if_new(corners: Corners, info: ValidationInfo) -> Corners:
    return simple_polygon(corners) if (info.context or {}).get("new_input") else corners


AnyCase = BeforeValidator(_lower)
NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,39}$"  # safe in a topic, a file name and a Home Assistant id
Name = Annotated[str, Field(pattern=NAME_PATTERN), AnyCase]
Fraction = Annotated[float, Field(ge=0, le=1), BeforeValidator(_percent_to_fraction)]
LeastSize = Annotated[float, Field(ge=0, le=1), BeforeValidator(_unambiguous_fraction)]
Point = tuple[Fraction, Fraction]
_Points = Annotated[tuple[Point, ...], Field(min_length=3, max_length=64)]
Polygon = Annotated[_Points, AfterValidator(_check_if_new)]
SimplePolygon = Annotated[_Points, AfterValidator(simple_polygon)]
