from stillwatch.settings.camera import CameraSettings
from stillwatch_edge.cameras.timing import time_decoding
from tests.shared.video.recordings import record


def test_two_seconds_of_a_video_are_timed(tmp_path):
    video = str(record(tmp_path / "a.mp4", count=50, tuning={"bf": "0"}))
    decoding = time_decoding(video, CameraSettings(source=video), timer=iter([7, 7.5]).__next__)
    assert decoding == ("h264", 96, 64, 10, 40)
