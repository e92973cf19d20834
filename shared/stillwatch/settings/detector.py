"""Everything that decides what the detector reports. Units are seconds and fractions of the frame."""

from pydantic import Field

from stillwatch.settings.fields import Fraction, SimplePolygon
from stillwatch.settings.model import ModelSettings
from stillwatch.settings.rules import Rules


class DetectorSettings(Rules):
    sensitivity: Fraction = Field(0.5, description="From 0 to 1; higher finds fainter objects")
    settle_time: float = Field(45.0, ge=1, le=3600, description="Seconds after which a still object is background")
    privacy: tuple[SimplePolygon, ...] = Field(
        (), max_length=32, description="Polygons that are blacked out everywhere"
    )
    model: ModelSettings = ModelSettings()

    @property
    def rules(self) -> Rules:
        """The settings that a host can replay on logged tracks."""
        return Rules(**{name: getattr(self, name) for name in Rules.model_fields})
