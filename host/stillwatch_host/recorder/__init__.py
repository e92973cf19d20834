"""The recorder: stores each MQTT record exactly once, and publishes live updates to listeners."""

from stillwatch_host.recorder.commands import Commands
from stillwatch_host.recorder.feed import (
    CameraGone,
    CameraSilence,
    CameraState,
    CropStored,
    EventChange,
    EventsDeleted,
    Feed,
    LivePicture,
    StoreChanged,
    Update,
)
from stillwatch_host.recorder.recorder import Recorder

__all__ = [
    "CameraGone",
    "CameraSilence",
    "CameraState",
    "Commands",
    "CropStored",
    "EventChange",
    "EventsDeleted",
    "Feed",
    "LivePicture",
    "Recorder",
    "StoreChanged",
    "Update",
]
