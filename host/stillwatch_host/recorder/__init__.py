"""The recorder: stores each MQTT record exactly once, and publishes live updates to listeners."""

from stillwatch_host.recorder.commands import Commands
from stillwatch_host.recorder.feed import CameraGone, CameraState, EventChange, Feed, LivePicture, Update
from stillwatch_host.recorder.recorder import Recorder

__all__ = ["CameraGone", "CameraState", "Commands", "EventChange", "Feed", "LivePicture", "Recorder", "Update"]
