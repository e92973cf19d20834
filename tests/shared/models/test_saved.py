"""Models on disk."""

import json
from functools import partial

import numpy as np
import pytest

from stillwatch.errors import StorageError
from stillwatch.models import Mixture
from tests.rigs.paths import FIXTURES
from tests.shared.models.samples import MODELS, busy_frames, flat, trained

# `Mixture.mog2(components=3)`, saved after 3x2 colour frames: nine of (10, 20, 30), then one of (200, 150, 100).
FIRST_FORMAT = FIXTURES / "model-v1.npz"


@pytest.mark.parametrize("make", [*MODELS.values(), partial(Mixture.mog2, shadows=True)], ids=[*MODELS, "shadows"])
def test_a_loaded_model_carries_on_exactly(make, tmp_path):
    frames = busy_frames(120, 9, 11)
    original = trained(make, frames[:50])
    original.save(tmp_path / "porch.model")
    loaded = Mixture.load(str(tmp_path / "porch.model"))
    for frame in frames[50:]:
        np.testing.assert_array_equal(loaded.apply(frame), original.apply(frame))
    np.testing.assert_equal(loaded.gaussians(), original.gaussians())
    assert [path.name for path in tmp_path.iterdir()] == ["porch.model"]


def test_the_first_format_still_opens():
    mixture = Mixture.load(FIRST_FORMAT)
    np.testing.assert_array_equal(mixture.background_image(), flat((10, 20, 30), (2, 3, 3)))
    assert (mixture.live_components() == 2).all()
    assert not mixture.apply(flat((10, 20, 30), (2, 3, 3))).any()


@pytest.mark.parametrize(
    ("header", "change", "message"),
    [
        ({"version": 2}, np.copy, "newer Stillwatch"),
        ({"kind": "Codebook"}, np.copy, "damaged"),
        ({"rule": {}}, np.copy, "damaged"),
        ({"kind": "SingleGaussian"}, np.copy, "damaged"),
        ({}, lambda values: values * np.nan, "damaged"),
        ({}, lambda values: values[..., :4], "damaged"),
        ({}, lambda values: values.astype(object), "damaged"),
    ],
    ids=["newer", "unknown-kind", "no-parameters", "wrong-parameters", "nan", "two-channels", "pickled"],
)
def test_a_file_that_this_version_did_not_write_is_refused(header, change, message, tmp_path):
    with np.load(FIRST_FORMAT) as file:
        header, values = json.loads(str(file["header"])) | header, change(file["values"])
    np.savez(tmp_path / "model.npz", header=json.dumps(header), values=values)
    with pytest.raises(StorageError, match=message):
        Mixture.load(tmp_path / "model.npz")


@pytest.mark.parametrize("length", [0, 10, 600, -30])
def test_a_file_cut_short_is_refused(length, tmp_path):
    (tmp_path / "model.npz").write_bytes(FIRST_FORMAT.read_bytes()[:length])
    with pytest.raises(StorageError, match="damaged"):
        Mixture.load(tmp_path / "model.npz")


def test_a_wrong_path_is_named_and_leaves_nothing_behind(tmp_path):
    with pytest.raises(StorageError, match=r"missing\.npz \(No such file"):
        Mixture.load(tmp_path / "missing.npz")
    (tmp_path / "folder").mkdir()
    with pytest.raises(StorageError, match="Cannot save"):
        Mixture.load(FIRST_FORMAT).save(tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
