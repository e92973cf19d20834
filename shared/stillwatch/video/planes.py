"""Conversion between PyAV's `VideoFrame` and `Frame`."""

import numpy as np
from av.video.frame import VideoFrame
from av.video.plane import VideoPlane

from stillwatch.imaging.frame import Frame
from stillwatch.imaging.pixels import Pixels

_FULL_RANGE = 2  # FFmpeg's AVCOL_RANGE_JPEG


def view(plane: VideoPlane, *, writable: bool) -> Pixels:
    """The plane's own memory, without the padding after each row. The view keeps its picture alive."""
    pixels: Pixels = np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), 0, (plane.line_size, 1))
    pixels.setflags(write=writable)
    return pixels


def is_full_range(picture: VideoFrame) -> bool:
    return picture.format.name.startswith("yuvj") or getattr(picture, "color_range", None) == _FULL_RANGE


def to_frame(picture: VideoFrame, seconds: float) -> Frame:
    """Wrap a planar 4:2:0 or grey picture."""
    planes = [view(plane, writable=False) for plane in picture.planes]  # later pictures are predicted from them
    if len(planes) == 1:
        return Frame(seconds, planes[0], None, full_range=True)
    return Frame(seconds, planes[0], (planes[1], planes[2]), is_full_range(picture))


def to_picture(frame: Frame) -> VideoFrame:
    """Copy a frame for an encoder: yuv420p in video range, whatever it was."""
    frame = frame.in_video_range()
    picture = VideoFrame(frame.width, frame.height, "yuv420p")
    for plane, pixels in zip(picture.planes, (frame.luma, *(frame.chroma or (128, 128))), strict=True):
        view(plane, writable=True)[:] = pixels
    return picture
