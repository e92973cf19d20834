import av
import pytest

from stillwatch.errors import StorageError
from stillwatch.imaging.frame import Frame
from stillwatch.video import VideoWriter, open_video
from tests.shared.video.recordings import card, red_quarter


def write(path, frames):
    with VideoWriter(path) as writer:
        for frame in frames:
            writer.write(frame)
    return path


def test_frames_keep_their_spacing_and_colours_at_the_first_even_size(tmp_path):
    sizes = {100.0: (97, 65), 100.04: (97, 65), 100.5: (200, 100), 103.0: (97, 65)}
    path = write(tmp_path / "12:30.mp4", [Frame.from_rgb(card(*size), time) for time, size in sizes.items()])
    with open_video(path) as video:
        frames = list(video)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.5, 3])
    assert {(frame.width, frame.height, red_quarter(frame)) for frame in frames} == {(96, 64, "top left")}
    assert video.damage is None


def test_the_file_is_what_browsers_play_even_from_grey_frames_at_one_time(tmp_path):
    path = write(tmp_path / "a.mp4", [Frame.from_grey(card()[..., 0], 0)] * 3)
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        assert (stream.codec_context.name, stream.codec_context.pix_fmt, stream.frames) == ("h264", "yuv420p", 3)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_no_frames_make_no_file(tmp_path):
    assert not write(tmp_path / "a.mp4", []).exists()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(StorageError, match=r"cannot write .*absent"):
        write(tmp_path / "absent" / "a.mp4", [Frame.from_rgb(card(), 0)])
