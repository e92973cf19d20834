"""Reading frames from files, folders and streams, and writing them as video."""

from stillwatch.video.factory import open_video
from stillwatch.video.source import Video
from stillwatch.video.writer import VideoWriter

__all__ = ["Video", "VideoWriter", "open_video"]
