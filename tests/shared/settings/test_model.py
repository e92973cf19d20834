"""The background model's variances."""

import pytest

from stillwatch.errors import SettingsError
from stillwatch.settings.loading import load_settings
from stillwatch.settings.model import ModelSettings


def load_model(folder, keys):
    (folder / "edge.yaml").write_text(f"model: {{{keys}}}")
    return load_settings(folder / "edge.yaml").model


@pytest.mark.parametrize(
    ("keys", "initial"),
    [("least_variance: 2", 10), ("least_variance: 20", 20), ("least_variance: 60", 60), ("most_variance: 5", 5)],
)
def test_an_unset_initial_variance_keeps_between_the_floor_and_the_ceiling(tmp_path, keys, initial):
    model = load_model(tmp_path, keys)

    assert model.initial_variance == initial
    assert ModelSettings.model_validate_json(model.model_dump_json()) == model


@pytest.mark.parametrize(
    ("keys", "message"),
    [("least_variance: 20, initial_variance: 10", "must lie between"), ("least_variance: 400", "must not be above")],
)
def test_variances_that_contradict_each_other_are_refused(tmp_path, keys, message):
    with pytest.raises(SettingsError, match=message):
        load_model(tmp_path, keys)
