import sys
from contextlib import closing
from itertools import islice

import numpy as np
import pytest

from stillwatch.errors import SettingsError, SourceError, StillwatchError
from stillwatch.settings.camera import CameraSettings
from stillwatch_edge.cameras import open_camera
from stillwatch_edge.cameras.source import StalledError
from tests.edge.cameras.fake_picamera2 import QUARTERS, Device, U, V, modules
from tests.edge.cameras.reading import TOP_LEFT, corners


@pytest.fixture
def plug_in(monkeypatch, cleanup):
    """Gives the captures of a source on these devices. No thread runs it, so nothing is dropped."""

    def plug_in(*devices, privacy=(), on_packet=None, **settings):
        monkeypatch.setenv("LIBCAMERA_LOG_LEVELS", "*:ERROR")
        for name, module in modules(devices).items():
            monkeypatch.setitem(sys.modules, name, module)
        source = open_camera(CameraSettings(**settings), privacy=privacy).source
        source.on_packet = on_packet
        return cleanup.enter_context(closing(source.captures()))

    return plug_in


def size(frame):
    return frame.width, frame.height


@pytest.mark.parametrize(
    ("model", "settings", "mode", "picture", "analysed"),
    [
        ("imx708", {}, (2304, 1296), (1280, 720), (320, 180)),
        ("imx219", {}, (1640, 1232), (1280, 962), (320, 240)),
        ("imx219", {"width": 640}, (1640, 1232), (640, 480), (320, 240)),
        ("imx219", {"width": 1920}, (3280, 2464), (1660, 1248), (320, 240)),
        ("imx219", {"width": 1920, "rate": 30}, (1640, 1232), (1640, 1232), (320, 240)),
        ("ov5647", {}, (1296, 972), (1280, 960), (320, 240)),
    ],
    ids=str,
)
def test_a_module_sees_its_whole_view(plug_in, model, settings, mode, picture, analysed):
    device = Device(model)
    capture = next(plug_in(device, **settings))
    assert device.config["sensor"] == {"output_size": mode, "bit_depth": 10}
    assert (size(capture.picture()), size(capture.frame)) == (picture, analysed)


@pytest.mark.parametrize(
    "device",
    [Device(), Device("C270", "MJPEG"), Device("C270", "YUYV"), Device("C270", "NV12")],
    ids=lambda d: d.format,
)
def test_frames_lose_their_padding_and_outlive_their_buffer(plug_in, device):
    captures = plug_in(device)
    capture = next(captures)
    frames = capture.frame, capture.picture()
    captures.close()
    for frame in frames:
        expected = np.kron(QUARTERS, np.ones((frame.height // 2, frame.width // 2)))
        assert np.abs(frame.luma - expected).max() <= 2
        assert [np.unique(plane).tolist() for plane in frame.chroma] == [[U], [V]]


@pytest.mark.parametrize(
    "device", [Device(), Device(can_flip=False), Device("C270", "YUYV")], ids=["sensor", "software", "webcam"]
)
def test_the_view_is_turned_and_then_blacked_out(plug_in, device):
    capture = next(plug_in(device, rotation=180, privacy=[TOP_LEFT]))
    assert corners(capture.frame) == corners(capture.picture()) == [16, 150, 100, 50]


def test_the_encoder_gets_blacked_out_frames_and_its_packets_keep_their_times(plug_in):
    packets = []
    captures = list(islice(plug_in(Device(frames=[30, 31, 32]), privacy=[TOP_LEFT], on_packet=packets.append), 3))
    assert all(capture.encoded for capture in captures)
    assert [(packet.time, packet.data) for packet in packets] == [(each.frame.time, b"\x10") for each in captures[:2]]


@pytest.mark.parametrize("step", ["start", "encode"])
def test_an_encoder_that_fails_is_stopped_and_frames_go_on(plug_in, step, caplog):
    device, encoded = Device(encoder_fails=step), []
    for capture in islice(plug_in(device, on_packet=print), 3):
        encoded.append(capture.encoded)
        capture.release()
    assert encoded == [True, False, False]
    assert device.calls == ["start", "start encoder", "stop encoder"]
    assert device.held == 1
    assert "in software instead" in caplog.text


def test_a_timeout_gives_back_every_buffer_and_cancels_before_closing(plug_in):
    device, kept = Device(), []
    with pytest.raises(StalledError, match="check its cable"):
        kept.extend(plug_in(device, on_packet=list))
    assert (len(kept), device.held) == (6, 0)
    assert device.calls == ["start", "start encoder", "stop encoder", "cancel", "close"]
    kept[-1].release()
    assert corners(kept[-1].picture()) == [50, 100, 150, 200]


@pytest.mark.parametrize(
    "settings", [{"rate": 1}, {"night_rate": 1}, {"controls": {"FrameDurationLimits": [66_667, 3_000_000]}}], ids=str
)
def test_the_slowest_frames_are_waited_for(plug_in, settings):
    assert len(list(islice(plug_in(Device(frames=[0, 45]), **settings), 2))) == 2


def test_a_pi_5_whose_driver_comes_late_exits_for_a_restart(plug_in, monkeypatch, tmp_path):
    monkeypatch.setattr("stillwatch_edge.cameras.picamera.VIDEO_DEVICES", tmp_path)
    monkeypatch.setattr("stillwatch_edge.cameras.picamera.DEVICE_FILES", tmp_path)
    started_early = plug_in(Device())
    (tmp_path / "video20").mkdir()
    (tmp_path / "video20/name").write_text("pispbe-input\n")
    with pytest.raises(StillwatchError, match="must start again") as raised:
        next(started_early)
    assert not isinstance(raised.value, SourceError)
    assert next(plug_in(Device()))


def test_frames_that_the_camera_lost_are_counted(plug_in):
    assert [capture.missed for capture in islice(plug_in(Device(frames=[0, 1, 4, 5])), 4)] == [0, 0, 2, 0]


def test_a_webcam_is_throttled_to_the_rate(plug_in):
    captures = islice(plug_in(Device("C270", "NV12", frames=list(range(20))), rate=5, width=320), 4)
    assert np.diff([capture.frame.time for capture in captures])[1:] == pytest.approx(0.2, abs=0.001)


def test_a_damaged_frame_is_skipped_but_nothing_else_is_an_error(plug_in):
    captures = plug_in(Device("C270", "MJPEG", frames=list(range(50)), damaged=(1, *range(3, 50))), width=320)
    assert [capture.missed for capture in islice(captures, 2)] == [0, 1]
    with pytest.raises(SourceError, match="only damaged frames"):
        next(captures)


@pytest.mark.parametrize("name", ["1", "IMX219", "i2c@1"])
def test_one_of_several_cameras_is_chosen(plug_in, name):
    devices = Device("imx708"), Device("imx219")
    next(plug_in(*devices, device=name))
    assert [device.calls for device in devices] == [[], ["start"]]


@pytest.mark.parametrize(
    ("devices", "name", "message"),
    [
        ([], "0", "no camera found; check its cable"),
        ([Device(busy=True)], "0", "another program is using the camera"),
        ([Device(forbidden=True)], "0", "/dev/dma_heap/linux,cma; that takes the group video"),
        ([Device()], "1", r"no camera matches '1'; set device to one of 0 \(imx708"),
        ([Device(), Device("imx219")], "imx", "several cameras match"),
        ([Device("thermal", "R8")], "0", "only offers R8"),
    ],
)
def test_a_camera_that_cannot_be_used_is_named(plug_in, devices, name, message):
    with pytest.raises(SourceError, match=message):
        next(plug_in(*devices, device=name))


def test_without_picamera2_the_error_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(SourceError, match="--source simulated"):
        open_camera(CameraSettings())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {"FrameDurationLimits": (66_667, 125_000), "AeExposureMode": 2}),
        ({"night_rate": 15}, {"FrameDurationLimits": (66_667, 66_667)}),
        ({"rate": 60, "night_rate": 30}, {"FrameDurationLimits": (17_849, 33_333)}),
        ({"rate": 5}, {"FrameDurationLimits": (200_000, 200_000), "AeExposureMode": 2}),
    ],
    ids=str,
)
def test_exposures_may_grow_at_night(plug_in, settings, expected):
    device = Device()
    next(plug_in(device, **settings))
    assert device.controls == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"exposure_value": "1"}, {"ExposureValue": 1.0}),
        ({"AfMode": "continuous", "AeEnable": "off"}, {"AfMode": 2, "AeEnable": False}),
        ({"AeExposureMode": "Short", "AnalogueGain": "0"}, {"AeExposureMode": 1, "AnalogueGain": 0.0}),
        ({"ColourGains": ["2", "1.5"]}, {"ColourGains": (2.0, 1.5)}),
        ({"ScalerCrop": ["0", "0", "2304", "1296"]}, {"ScalerCrops": [(0, 0, 2304, 1296)] * 2}),
    ],
    ids=str,
)
def test_controls_reach_libcamera_in_its_own_types(plug_in, given, expected):
    device = Device()
    next(plug_in(device, controls=given))
    assert repr({name: device.controls[name] for name in expected}) == repr(expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"ExposureValu": 1}, "did you mean ExposureValue"),
        ({"Shine": 1}, "use one of AeEnable, "),
        ({"AfMode": "sharp"}, "one of manual, auto, continuous"),
        ({"ExposureValue": 9}, "from -8 to 8"),
        ({"ExposureValue": "nan"}, "from -8 to 8"),
        ({"ExposureValue": [1, 2]}, "takes one value"),
        ({"ScalerCrop": 5}, r"\[x, y, width, height\]"),
        ({"ScalerCrop": [0, 0, 5]}, r"\[x, y, width, height\]"),
        ({"ColourGains": 2}, "takes 2 values"),
    ],
    ids=str,
)
def test_a_wrong_control_is_named(plug_in, given, message):
    device = Device()
    with pytest.raises(SettingsError, match=message):
        next(plug_in(device, controls=given))
    assert device.calls == ["cancel", "close"]
