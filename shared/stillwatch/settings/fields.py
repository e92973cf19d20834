"""The building blocks of every section of the settings."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class Section(BaseModel):
    """Immutable settings that refuse unknown keys, NaN and infinity."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _percent_to_fraction(value: object) -> object:
    return float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


AnyCase = BeforeValidator(_lower)
NAME_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,39}$"  # safe in a topic, a file name and a Home Assistant id
Name = Annotated[str, Field(pattern=NAME_PATTERN), AnyCase]
Fraction = Annotated[float, Field(ge=0, le=1), BeforeValidator(_percent_to_fraction)]
Point = tuple[Fraction, Fraction]
Polygon = Annotated[tuple[Point, ...], Field(min_length=3, max_length=64)]
