"""The choice of background model, for those who want one."""

from typing import Annotated, Literal

from pydantic import Field

from stillwatch.settings.fields import AnyCase, Section

ModelKind = Literal["zivkovic", "stauffer-grimson", "stauffer-grimson-per-channel", "single-gaussian"]


class ModelSettings(Section):
    kind: Annotated[ModelKind, AnyCase] = "zivkovic"
    components: int = Field(3, ge=1, le=7, description="Gaussians kept for each pixel")
    memory: float = Field(20.0, ge=1, le=3600, description="Seconds over which the background is learned")
