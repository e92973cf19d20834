"""What the dashboard needs to know of how this host was started."""

import shlex
from pathlib import Path

from fastapi import APIRouter, Request

from stillwatch.system.services import HOST
from stillwatch_host.broker.setup import SetupFile
from stillwatch_host.recorder import Recorder
from stillwatch_host.web.api.models import ApiModel
from stillwatch_host.web.api.parameters import TheRecorder

router = APIRouter(include_in_schema=False)


class Session(ApiModel):
    login: bool
    pair: str | None
    """The command that makes a camera's login. Null unless the broker is the private one."""
    broker: str
    prefix: str


def pair_command(data: Path) -> str:
    if data == HOST.state:
        return "sudo stillwatch pair porch"
    return f"stillwatch pair porch --data {shlex.quote(str(data))}"


def _has_private_broker(recorder: Recorder) -> bool:
    file = SetupFile(recorder.store.folder)
    return file.path.exists() and file.read().host_settings() == recorder.mqtt.broker


@router.get("/session")
def get_session(request: Request, recorder: TheRecorder) -> Session:
    pair = pair_command(recorder.store.folder.absolute()) if _has_private_broker(recorder) else None
    return Session(
        login=request.app.state.has_login, pair=pair, broker=recorder.mqtt.broker.url, prefix=recorder.prefix
    )
