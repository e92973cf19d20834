"""Encoding, drawing on and blacking out frames."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from stillwatch.imaging import overlay
from stillwatch.imaging.encoding import encode_jpeg, encode_mask, to_image
from stillwatch.imaging.frame import Frame
from stillwatch.privacy import Blackout
from tests.shared.video.recordings import BLUE, RED, card

TOP_LEFT = [(0, 0), (0.5, 0), (0.5, 0.5), (0, 0.5)]


def decode(data):
    return np.asarray(Image.open(BytesIO(data)))


def test_a_mask_survives_as_png():
    mask = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), (30, 41))
    assert np.array_equal(decode(encode_mask(mask)), mask)


@pytest.mark.parametrize(("longest_side", "shape"), [(None, (63, 97, 3)), (48, (31, 48, 3)), (500, (63, 97, 3))])
def test_a_jpeg_keeps_its_colours_and_is_never_enlarged(longest_side, shape):
    picture = decode(encode_jpeg(Frame.from_rgb(card(97, 63), 0).in_video_range(), longest_side=longest_side))
    assert picture.shape == shape
    assert picture[[2, -3], 2].ravel().tolist() == pytest.approx([*RED, *BLUE], abs=8)


@pytest.mark.parametrize("colour", [True, False])
def test_the_overlay_marks_the_mask_and_boxes_on_a_copy(colour):
    grey = np.full((63, 97, 3), 100, np.uint8)
    frame = Frame.from_rgb(grey, 0) if colour else Frame.from_grey(grey[..., 0], 0)
    drawn = overlay.draw(frame, np.array([[255, 0], [0, 0]], np.uint8), [(0.5, 0.5, 1, 1)]).to_rgb()
    assert drawn[10, 10].argmax() == 0
    assert drawn[32, 70].argmax() == 1
    assert drawn[48, 70].tolist() == drawn[10, 70].tolist() == [100] * 3
    assert np.array_equal(frame.to_rgb(), grey)


@pytest.mark.parametrize("in_range", [Frame.in_full_range, Frame.in_video_range])
def test_nothing_shows_through_a_blackout_at_any_size(in_range):
    blackout = Blackout([TOP_LEFT])
    for width, height in [(96, 64), (97, 63), (96, 64)]:
        frame = in_range(Frame.from_rgb(card(width, height), 0))
        hidden, before = blackout.apply(frame).to_rgb(), frame.to_rgb()
        assert not hidden[: height // 2, : width // 2].any()
        assert np.array_equal(hidden[height // 2 + 3 :], before[height // 2 + 3 :])
        assert before[0, 0].any()


def test_a_blackout_can_paint_a_padded_buffer_in_place():
    buffer = np.full((64, 128), 200, np.uint8)
    Blackout([TOP_LEFT]).paint(Frame.from_grey(buffer[:, :96], 0))
    assert not buffer[:32, :48].any()
    assert buffer[:, 52:].all()


def test_no_polygons_cost_no_copy():
    frame = Frame.from_rgb(card(), 0)
    assert Blackout([]).apply(frame) is frame


def test_a_frame_of_several_strips_becomes_the_same_image_as_it_would_whole():
    frame = Frame.from_yuv420(np.random.default_rng(0).integers(0, 256, (450, 40), np.uint8), 0)
    assert np.array_equal(to_image(frame).convert("RGB"), frame.to_rgb())
