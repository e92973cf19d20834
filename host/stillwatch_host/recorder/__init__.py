"""From MQTT to the store, exactly once, and on to whoever watches."""

from stillwatch_host.recorder.commands import Commands
from stillwatch_host.recorder.feed import CameraGone, CameraState, EventChange, Feed, LivePicture, Update
from stillwatch_host.recorder.recorder import Recorder

__all__ = ["CameraGone", "CameraState", "Commands", "EventChange", "Feed", "LivePicture", "Recorder", "Update"]
