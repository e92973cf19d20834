"""Pixel format conversion and rotation of decoded frames, to upright 8-bit planar YUV or grey."""

from functools import lru_cache
from typing import cast

from av.filter import Graph
from av.video.frame import VideoFrame

from stillwatch.video.planes import is_full_range

_USABLE_FORMATS = {"yuv420p", "yuvj420p", "gray"}
# `copy` removes the negative stride that `vflip` leaves.
_ROTATION_FILTERS = [[], ["transpose=cclock"], ["hflip", "vflip", "copy"], ["transpose=clock"]]


class Converter:
    """Uses an FFmpeg filter graph, which rotates a picture several times quicker than NumPy."""

    def __init__(self) -> None:
        self._graph_for = lru_cache(maxsize=1)(_graph)

    def convert(self, picture: VideoFrame, quarter_turns: int) -> VideoFrame:
        """The turns are anticlockwise. Most pictures need nothing, and come back as they are."""
        pixels = picture.format.name
        usable = pixels in _USABLE_FORMATS and picture.planes[0].line_size > 0
        if usable and not quarter_turns:
            return picture
        steps = [] if usable else _format_filters(pixels, "pc" if is_full_range(picture) else "tv")
        graph = self._graph_for(f"{picture.width}x{picture.height}", pixels, *steps, *_ROTATION_FILTERS[quarter_turns])
        graph.push(picture)
        return cast(VideoFrame, graph.pull())


def _format_filters(pixels: str, levels: str) -> list[str]:
    if pixels.startswith("gray"):
        return ["format=gray", "copy"]
    # Set the range explicitly: the default varies between FFmpeg versions, and some label it wrongly.
    return [
        f"scale=out_range={levels}:flags=bilinear",
        "format=yuvj420p" if levels == "pc" else "format=yuv420p",
        "copy",
    ]


def _graph(size: str, pixels: str, *steps: str) -> Graph:
    graph = Graph()
    last = graph.add("buffer", f"video_size={size}:pix_fmt={pixels}:time_base=1/1:pixel_aspect=1/1")
    for step in (*steps, "buffersink"):
        following = graph.add(*step.split("=", 1))
        last.link_to(following)
        last = following
    graph.configure()
    return graph
