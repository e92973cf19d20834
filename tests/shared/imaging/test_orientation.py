import numpy as np
import pytest

from stillwatch.imaging.frame import Frame
from stillwatch.imaging.orientation import Orientation
from stillwatch.settings.camera import CameraSettings


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(("flip", "axes"), [("none", ()), ("horizontal", 1), ("vertical", 0)])
def test_a_frame_is_turned_clockwise_and_then_mirrored(rotation, flip, axes):
    frame = Frame.from_yuv420(np.arange(48, dtype=np.uint8).reshape(6, 8), 2.0)
    turned = Orientation.of(CameraSettings(source="a.mp4", rotation=rotation, flip=flip)).apply(frame)

    for before, after in zip((frame.luma, *frame.chroma), (turned.luma, *turned.chroma), strict=True):
        assert np.array_equal(after, np.flip(np.rot90(before, -rotation // 90), axes))
