"""Camera state, settings and commands."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Body, HTTPException
from pydantic import JsonValue

from stillwatch.protocol.commands import CHANGEABLE, RecordCommand, Set, SimpleCommand
from stillwatch_host.recorder import CameraState, Recorder
from stillwatch_host.web.api.models import ApiModel, Camera
from stillwatch_host.web.api.parameters import TheCamera, TheRecorder

_CHANGED_ELSEWHERE = "The settings have changed since they were read, so nothing was applied."
_SETTINGS_HELP = (
    f"Any of {', '.join(CHANGEABLE)}. Null gives one back to the file. "
    "`expected` may hold settings as they were read; if any has changed since, the answer is 412."
)

router = APIRouter(prefix="/cameras", tags=["cameras"])


class Confirmation(ApiModel):
    """The camera's own answer."""

    settings: dict[str, JsonValue] | None
    """Null, as is `overridden`, unless the command concerns settings."""
    overridden: dict[str, JsonValue] | None
    warning: str | None
    """The change is in force, but the camera could not save it."""


def require(camera: CameraState, ability: str) -> None:
    if camera.status and ability not in camera.status.can:
        raise HTTPException(409, f"{camera.name} does not offer `{ability}`.")
    if not camera.online:
        raise HTTPException(409, f"{camera.name} is offline.")


def _ask(recorder: Recorder, camera: CameraState, command: SimpleCommand | RecordCommand | Set) -> Confirmation:
    require(camera, command.command)
    reply = recorder.commands.ask(camera.name, command)
    if reply.conflict:
        raise HTTPException(412, _CHANGED_ELSEWHERE)
    if not reply.ok:
        raise HTTPException(422, f"{camera.name} refused: {reply.error}")
    return Confirmation.model_validate(reply)


@router.get("")
async def list_cameras(recorder: TheRecorder) -> list[Camera]:
    return [Camera.of(camera) for camera in recorder.cameras()]


@router.get("/{name}")
async def get_camera(camera: TheCamera) -> Camera:
    return Camera.of(camera)


@router.delete("/{name}", status_code=204)
def forget_camera(recorder: TheRecorder, camera: TheCamera) -> None:
    """Take a camera that is gone off the list. Its events stay."""
    if camera.online:
        raise HTTPException(409, f"{camera.name} is online, and would come straight back.")
    recorder.forget(camera.name)


@router.patch("/{name}/settings", description=_SETTINGS_HELP)
def change_settings(
    recorder: TheRecorder, camera: TheCamera, settings: Annotated[dict[str, JsonValue], Body(max_length=32)]
) -> Confirmation:
    expected = settings.pop("expected", None)
    try:
        payload = json.dumps({"settings": settings, "expected": expected}, allow_nan=False)
    except ValueError:  # it would reach the camera as null, which resets the setting
        raise HTTPException(422, "A setting cannot be NaN or infinite.") from None
    # Read as the camera will read it, since a command that breaks the protocol's limits would get no answer.
    command = Set.decode(payload.encode())
    # The camera checks this too, which leaves no race, but an older one or a node does not.
    known = camera.settings.settings if camera.settings else {}
    if any(known.get(key) != value for key, value in (command.expected or {}).items()):
        raise HTTPException(412, _CHANGED_ELSEWHERE)
    return _ask(recorder, camera, command)


@router.post("/{name}/commands/{command}")
def send_command(
    recorder: TheRecorder,
    camera: TheCamera,
    command: Literal["arm", "disarm", "relearn", "snapshot", "record", "reset"],
) -> Confirmation:
    """Answers once the camera has."""
    return _ask(recorder, camera, RecordCommand() if command == "record" else SimpleCommand(command=command))
