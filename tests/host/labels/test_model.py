"""The real model, on simulated visitors."""

import os
import subprocess
import sys

import pytest

from stillwatch.errors import SettingsError, StillwatchError
from stillwatch.imaging.frame import Frame
from stillwatch.protocol.crops import cut
from stillwatch.protocol.labels import KINDS, kinds_of
from stillwatch.scanning import scan_frames
from stillwatch.simulation import Car, Scene, Walker, crossing
from stillwatch_host.labels import weights
from stillwatch_host.labels.model import COCO_CLASSES, Model
from stillwatch_host.labels.verdict import decide
from stillwatch_host.labels.video import VideoLabeller
from tests.host.labels.visitors import crop_of, view


@pytest.mark.parametrize("kind", ["person", "vehicle"])
def test_it_tells_a_person_from_a_car(model, kind):
    scores = model.score(crop_of(kind))
    assert scores.pop(kind) > 0.9
    assert max(scores.values()) < 0.2


def test_someone_elsewhere_in_the_crop_does_not_count(model):
    left, top, _, _ = crop_of("person").region
    assert model.score(crop_of("person")._replace(box=(left, top, left + 0.03, top + 0.06)))["person"] < 0.2


def test_a_tall_grey_crop_keeps_its_box_in_place(model):
    frame, (left, top, right, bottom) = view("person")
    strip = Frame(0, frame.luma[:, 256:384])
    assert model.score(cut(strip, (left * 5 - 2, top, right * 5 - 2, bottom)))["person"] > 0.9


def test_a_wide_crop_keeps_its_box_in_place(model):
    frame, (left, top, right, bottom) = view("vehicle")
    strip = Frame(0, frame.luma[180:])
    assert model.score(cut(strip, (left, top * 2 - 1, right, bottom * 2 - 1)))["vehicle"] > 0.9


def test_what_is_only_seen_cut_off_by_the_frame_is_never_an_animal(model, monkeypatch):
    monkeypatch.setitem(COCO_CLASSES, "animal", COCO_CLASSES["vehicle"])  # the simulation has no animal that it knows
    frame, (left, top, right, bottom) = view("vehicle")
    at_edge = cut(Frame(0, frame.luma[: round(bottom * frame.height)]), (left, top / bottom, right, 1))
    whole, cut_off = (model.score(crop) | {"vehicle": 0} for crop in (crop_of("vehicle"), at_edge))
    assert cut_off["animal"] > 0.4
    assert decide(1, [cut_off] * 4).label == "unknown"
    assert decide(1, [whole, cut_off, cut_off]).label == "animal"


def test_each_event_of_a_video_gets_its_own_labels(model):
    scene, labeller, found = Scene([Walker(crossing(2, 3)), Car(crossing(14, 3))], wind=0), VideoLabeller(model), []
    for frame, result in scan_frames(scene.frames(18, 10)):
        labeller.add(frame, result)
        found += [kinds_of(labeller.labels(event)) for event in result.events if event.phase == "end"]
    assert found == [("person",), ("vehicle",)]


@pytest.mark.parametrize(
    ("crops", "label"),
    [
        ([(0.9, 0.99, 0)], "person"),
        ([(0, 0.99, 0), (0, 0.9, 0)], "vehicle"),
        ([(0, 0.99, 0), (0, 0, 0), (0, 0.9, 0)], "vehicle"),
        ([(0, 0.99, 0), (0, 0, 0), (0, 0, 0)], "unknown"),
        ([(0, 0.99, 0), (0, 0, 0)], "vehicle"),
        ([(0, 0, 0), (0, 0, 0), (0.9, 0, 0), (0.9, 0, 0)], "unknown"),
        ([(0, 0, 0), (0.9, 0, 0), (0.9, 0, 0)], "person"),
        ([(0, 0, 0.5)], "unknown"),
        ([(0, 0, 0.99), (0, 0, 0.99), (0, 0, 0.99), (0.8, 0, 0.9)], "unknown"),
    ],
)
def test_a_label_needs_a_clear_score_and_never_hides_a_person(crops, label):
    assert decide(1, [dict(zip(KINDS, scores, strict=True)) for scores in crops]).label == label


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "cached_assets_path", lambda *_: tmp_path)
    return tmp_path


def test_a_folder_of_weights_needs_no_download_and_gives_the_same_model(model, empty_cache, monkeypatch):
    folder = weights.download().parent
    monkeypatch.delattr(weights, "hf_hub_download")
    assert Model(folder).score(crop_of("person")) == model.score(crop_of("person"))
    next(empty_cache.glob("*.onnx")).unlink()  # pytest would keep it


def test_missing_or_wrong_weights_are_named(empty_cache):
    with pytest.raises(SettingsError, match=r"there is no model\.safetensors"):
        Model(empty_cache)
    (empty_cache / weights.FILE).write_bytes(b"half a download")
    with pytest.raises(SettingsError, match="damaged, or is another model"):
        Model(empty_cache)


def test_a_failed_download_names_the_other_way(empty_cache, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(empty_cache))
    with pytest.raises(StillwatchError, match=r"cannot download .* --labels-model"):
        Model()


def test_serve_imports_no_model_library_and_telemetry_is_off_before_it_can():
    script = (
        "import os, sys, stillwatch_host.commands.serve, stillwatch_host.labelling;"
        "print({'onnx', 'onnxruntime', 'huggingface_hub'} & set(sys.modules), os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "set() 1\n"
