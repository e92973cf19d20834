"""Settings of the camera or other frame source."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from stillwatch.settings.fields import AnyCase, Section
from stillwatch.settings.paths import SettingsPath, resolve_path
from stillwatch.system.urls import is_url

ControlValue = bool | int | float | str


def source_kind(source: str) -> Literal["picamera", "simulated", "stream", "file"]:
    if source.lower() in ("picamera", "picamera2"):
        return "picamera"
    if is_url(source):
        return "stream"
    return "simulated" if source.lower().partition(":")[0] == "simulated" else "file"


def _number_to_text(value: object) -> object:
    return str(value) if isinstance(value, int) else value


class CameraSettings(Section):
    source: str = Field(
        "picamera", min_length=1, repr=False, description="picamera, simulated, a video file or folder, or a URL"
    )
    clip_source: str | None = Field(
        None, min_length=1, repr=False, description="A larger stream of the same view, for clips and snapshots"
    )
    source_certificate: SettingsPath | None = Field(
        None, description="The certificate to trust for rtsps and https: the camera's own, or its authority's"
    )
    device: Annotated[str, BeforeValidator(_number_to_text)] = Field(
        "0", min_length=1, description="Which of several cameras: its number, or part of its model name or id"
    )
    width: int = Field(1280, ge=320, le=1920, description="Of the camera's pictures and of clips, in pixels")
    rate: float = Field(15.0, ge=1, le=60, description="Frames a second, of the camera and of clips")
    night_rate: float = Field(8.0, ge=1, le=60, description="How far the rate may fall for longer exposures")
    rotation: int = Field(0, description="Turns the view clockwise, by 0, 90, 180 or 270 degrees")
    flip: Annotated[Literal["none", "horizontal", "vertical"], AnyCase] = Field("none", description="Mirrors the view")
    controls: dict[str, ControlValue | tuple[ControlValue, ...]] = Field(
        {}, max_length=64, description="libcamera controls by name, such as ExposureValue or AfMode"
    )
    sound: bool = Field(False, description="Keeps a stream's sound in clips")
    lead_in: float = Field(3.0, ge=0, le=30, description="Seconds of a clip that come before its event")
    loop: bool = Field(False, description="Plays a file or folder again and again")
    speed: float = Field(1.0, gt=0, le=10_000, description="How fast a file or the simulated camera plays")

    @field_validator("source")
    @classmethod
    def _not_a_device(cls, source: str) -> str:
        if source.startswith(("/dev/video", "/dev/v4l/")):
            raise ValueError("for a USB webcam write picamera, and choose among several cameras with device")
        return source

    @field_validator("clip_source")
    @classmethod
    def _like_the_source(cls, clip_source: str | None, info: ValidationInfo) -> str | None:
        if clip_source is None or "source" not in info.data:
            return clip_source
        kind = source_kind(info.data["source"])
        if kind not in ("stream", "file") or source_kind(clip_source) != kind:
            raise ValueError("source and clip_source must both be URLs, or both be video files")
        return clip_source if kind == "stream" else str(resolve_path(Path(clip_source), info))

    @field_validator("rotation")
    @classmethod
    def _whole_turns(cls, rotation: int, info: ValidationInfo) -> int:
        if rotation not in (0, 90, 180, 270):
            raise ValueError("use 0, 90, 180 or 270, in degrees clockwise")
        if rotation % 180 and source_kind(info.data.get("source", "")) == "picamera":
            raise ValueError("camera sensors cannot make a quarter turn; use 0 or 180")
        return rotation
