import numpy as np
import pytest
from PIL import Image

from stillwatch.errors import ImageError
from stillwatch.imaging.frame import Frame

RGB = np.random.default_rng(0).integers(0, 256, (48, 70, 3), np.uint8)
CORNERS = np.array(list(np.ndindex(2, 2, 2)), np.uint8)[None].repeat(2, 0).repeat(2, 1) * 255


@pytest.mark.parametrize(
    "rgb",
    [RGB, RGB[:47, :69], RGB[:1, :1], RGB[..., ::-1], RGB[::2, ::-3], RGB.transpose(1, 0, 2), CORNERS],
    ids=["plain", "odd", "one pixel", "from BGR", "strided", "transposed", "pure colours"],
)
def test_rgb_converts_as_jpeg_does(rgb):
    luma, u, v = Image.fromarray(np.ascontiguousarray(rgb)).convert("YCbCr").split()
    frame = Frame.from_rgb(rgb, 0)
    for plane, expected in zip((frame.luma, *frame.chroma), (luma, u.reduce(2), v.reduce(2)), strict=True):
        np.testing.assert_allclose(plane.astype(int), np.asarray(expected), atol=1)


def test_colours_survive_the_trip_through_video_range():
    frame = Frame.from_rgb(CORNERS, 0).in_video_range()
    assert (frame.luma.min(), frame.luma.max(), frame.full_range) == (16, 235, False)
    np.testing.assert_allclose(frame.to_rgb().astype(int), CORNERS, atol=3)


def test_padded_rows_are_cropped_to_the_given_width():
    planes = [np.full((4, 8), 10), np.full((2, 4), 20), np.full((2, 4), 30)]
    padded = [np.pad(plane, ((0, 0), (0, plane.shape[1]))).ravel() for plane in planes]
    array = np.concatenate(padded).astype(np.uint8).reshape(6, 16)
    frame = Frame.from_yuv420(array, 0, width=8)
    assert [plane.tolist() for plane in (frame.luma, *frame.chroma)] == [plane.tolist() for plane in planes]
    with pytest.raises(ImageError, match="width of 18"):
        Frame.from_yuv420(array, 0, width=18)


def test_yuv420_is_wrapped_without_a_copy():
    array = np.arange(24, dtype=np.uint8).reshape(6, 4)
    frame = Frame.from_yuv420(array, 0)
    assert [plane.ravel().tolist() for plane in frame.chroma] == [[16, 17, 18, 19], [20, 21, 22, 23]]
    assert all(np.shares_memory(plane, array) for plane in (frame.luma, *frame.chroma))


@pytest.mark.parametrize(
    ("make", "array"),
    [
        (Frame.from_rgb, None),
        (Frame.from_rgb, np.zeros((4, 4, 4), np.uint8)),
        (Frame.from_rgb, np.zeros((4, 4, 3), np.float32)),
        (Frame.from_grey, np.zeros((0, 4), np.uint8)),
        (Frame.from_yuv420, np.zeros((4, 4), np.uint8)),
    ],
)
def test_a_wrong_array_is_told_the_right_shape(make, array):
    with pytest.raises(ImageError, match=r"shape \(height"):
        make(array, 0)
