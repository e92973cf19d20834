"""What has gone wrong, and what has been lost, refused or deleted."""

import shutil
from collections.abc import Sequence
from datetime import datetime

from fastapi import APIRouter

from stillwatch.errors import StorageError
from stillwatch_host.web.api.models import ApiModel
from stillwatch_host.web.api.parameters import TheRecorder

router = APIRouter(tags=["health"])


class CameraStorage(ApiModel):
    camera: str
    events: int
    bytes: int
    oldest_event: datetime | None
    """Starred events are left out, here and in `oldest_clip`."""
    oldest_clip: datetime | None


class Storage(ApiModel):
    used: int
    """Bytes, as are `free` and `keep_size`."""
    free: int
    keep_size: int | None
    keep_age: float | None
    """Seconds."""
    cameras: list[CameraStorage]


class Loss(ApiModel):
    """Records that a camera made, and no longer had when the recorder asked."""

    camera: str
    lane: str
    records: int
    time: datetime


class Refusal(ApiModel):
    camera: str
    reason: str
    messages: int
    """Since the recorder started."""
    latest: str
    time: datetime


class Deletion(ApiModel):
    """One day's deletions for one reason."""

    reason: str
    events: int
    clips: int
    """Clips that were deleted from events that were kept."""
    bytes: int
    time: datetime


class Health(ApiModel):
    broker_connected: bool
    troubles: list[str]
    refusals: list[Refusal]
    storage: Storage | None = None
    """Null if the recordings cannot be read; `troubles` then says why."""
    losses: Sequence[Loss] = ()
    deletions: Sequence[Deletion] = ()


@router.get("/health")
def get_health(recorder: TheRecorder) -> Health:
    store = recorder.store
    refusals = [Refusal.model_validate(refusal) for refusal in recorder.refusals.all()]
    health = Health(broker_connected=recorder.mqtt.connected, troubles=recorder.troubles, refusals=refusals)
    try:
        limits, free = store.limits.get(), shutil.disk_usage(store.folder).free
        cameras = [CameraStorage.model_validate(camera) for camera in store.space.cameras()]
        health.storage = Storage(
            used=store.used_bytes(), free=free, keep_size=limits.size, keep_age=limits.age, cameras=cameras
        )
        health.losses = [Loss.model_validate(loss) for loss in store.cameras.losses()]
        health.deletions = [Deletion.model_validate(deletion) for deletion in store.deletions.recent()]
    except (StorageError, OSError) as error:  # this is the page that must work when nothing else does
        health.troubles.append(str(error))
    return health
