"""Settings of the background model."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stillwatch.settings.fields import AnyCase, Section

ModelKind = Literal["zivkovic", "stauffer-grimson", "stauffer-grimson-per-channel", "single-gaussian"]


class ModelSettings(Section):
    kind: Annotated[ModelKind, AnyCase] = "zivkovic"
    components: int = Field(3, ge=1, le=7, description="Gaussians kept for each pixel")
    memory: float = Field(20.0, ge=1, le=3600, description="Seconds over which the background is learned")
    prune: float = Field(0.01, ge=0, le=0.1, description="Zivkovic's c_T: the support that a component needs")
    initial_variance: float = Field(10.0, ge=0.1, le=65025, description="Of a new component, in squared grey levels")
    least_variance: float = Field(0.5, ge=0.1, le=65025, description="The floor of a component's variance")
    most_variance: float = Field(300.0, ge=0.1, le=65025, description="The ceiling of a component's variance")

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if "initial_variance" not in self.model_fields_set:
            nearest = min(max(self.initial_variance, self.least_variance), self.most_variance)
            object.__setattr__(self, "initial_variance", nearest)  # the section is frozen
        if self.least_variance > self.most_variance:
            raise ValueError("least_variance must not be above most_variance")
        if not self.least_variance <= self.initial_variance <= self.most_variance:
            raise ValueError("initial_variance must lie between least_variance and most_variance")
        if self.kind.startswith("stauffer-grimson") and self.components < 2:
            raise ValueError(f"{self.kind} needs 2 components or more")
        return self
