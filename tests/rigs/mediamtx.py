"""A real RTSP server on loopback, and FFmpeg as the camera that feeds it."""

import json
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.rigs.processes import Process, free_port
from tests.rigs.waiting import wait_until


class MediaMtx(ExitStack):
    """`config` holds further settings, in MediaMTX's own names."""

    def __init__(self, folder, **config):
        super().__init__()
        self.port, self._file = free_port(), Path(folder, "mediamtx.yml")
        off = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
        usual = {"rtspAddress": f"127.0.0.1:{self.port}", "rtspTransports": ["tcp"], "paths": {"all_others": {}}}
        self._file.write_text(json.dumps(off | usual | config))
        self._transport = (usual | config)["rtspTransports"][0]

    def __enter__(self):
        binary = shutil.which("mediamtx", path=f"{os.environ['PATH']}:{sys.prefix}/mediamtx/bin")
        assert binary, "MediaMTX is not installed; put `mediamtx` on the PATH, from its makers or from conda-forge"
        self.process = self.enter_context(Process(binary, self._file))
        self.process.wait_for_output("[RTSP]")
        return self

    def url(self, path):
        return f"rtsp://127.0.0.1:{self.port}/{path}"

    def publish(self, **videos):
        """Play each video in a loop, at its own pace and from one clock, at the path that its keyword names."""
        assert shutil.which("ffmpeg"), "FFmpeg is not installed"
        inputs, outputs = [], []
        for index, (path, video) in enumerate(videos.items()):
            inputs += ["-re", "-stream_loop", "-1", "-i", video]
            outputs += ["-map", index, "-c", "copy", "-rtsp_transport", self._transport, "-f", "rtsp", self.url(path)]
        before = len(self.process.output)
        camera = self.enter_context(Process("ffmpeg", "-v", "error", *inputs, *outputs))
        wait_until(
            lambda: all(f"publishing to path '{path}'" in self.process.output[before:] for path in videos),
            lambda: f"FFmpeg to publish:\n{camera.output}{self.process.output}",
        )
        return camera
