import numpy as np
import pytest
from PIL import Image

from stillwatch.errors import SourceError
from stillwatch.video import open_video
from tests.shared.video.recordings import card, cut, red_quarter


def save_grey(path, level):
    Image.new("L", (16, 16), level).save(path)


def levels(video):
    return [int(frame.luma[0, 0]) for frame in video]


def test_pictures_play_in_natural_order_without_other_files(tmp_path):
    for number in range(1, 12):
        save_grey(tmp_path / f"shot {number}.{'PNG' if number % 2 else 'bmp'}", number)
    save_grey(tmp_path / "cover.png", 99)
    (tmp_path / "._shot 1.png").write_bytes(b"\0\5\26\7")
    (tmp_path / "Thumbs.db").write_bytes(b"\0")
    (tmp_path / "old 1.png").mkdir()
    (tmp_path / "camera1-last.png").symlink_to("shot 11.PNG")
    video = open_video(tmp_path)
    assert levels(video) == list(range(1, 12))
    assert (video.frame_count, video.damage) == (11, None)


def test_pictures_are_timed_by_the_given_rate(tmp_path):
    for number in range(3):
        save_grey(tmp_path / f"{number}.png", 0)
    assert [frame.time for frame in open_video(tmp_path, rate=2)] == [0, 0.5, 1]


def test_exif_rotation_is_obeyed(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view
    Image.fromarray(card()).save(tmp_path / "1.jpg", exif=exif)
    (frame,) = open_video(tmp_path / "1.jpg")
    assert (frame.width, red_quarter(frame)) == (64, "top right")


@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", "png"), ("P", "png"), ("CMYK", "jpg"), ("RGB", "webp")])
def test_any_colour_mode_gives_the_same_colours(tmp_path, mode, suffix):
    Image.fromarray(card(97, 63)).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / f"1.{suffix}")
    (frame,) = open_video(tmp_path)
    assert red_quarter(frame) == "top left"


def test_sixteen_bit_grey_is_scaled(tmp_path):
    Image.fromarray(np.full((16, 16), 100 * 256, np.uint16)).save(tmp_path / "1.png")
    assert levels(open_video(tmp_path)) == [100]


def test_a_broken_picture_is_skipped_and_named(tmp_path):
    for number in range(3):
        Image.fromarray(card()).save(tmp_path / f"{number}.jpg")
    cut(tmp_path / "1.jpg", 0.8)
    video = open_video(tmp_path, rate=1)
    assert [frame.time for frame in video] == [0, 2]
    assert "1 of 3 pictures could not be read, first 1.jpg" in video.damage


def test_a_folder_without_pictures_is_refused(tmp_path):
    with pytest.raises(SourceError, match="holds no pictures"):
        open_video(tmp_path)
