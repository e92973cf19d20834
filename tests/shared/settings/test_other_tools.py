"""A setting name from another tool is refused, and the error names ours."""

import pytest

from stillwatch.errors import SettingsError
from stillwatch.settings.loading import load_settings
from stillwatch.settings.other_tools import EQUIVALENTS
from stillwatch.settings.problems import setting_names
from stillwatch.settings.schema import Settings


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("min_area: 500", "did you mean least_size? It is a fraction of the frame, not pixels"),
        ("min_size: 500", "did you mean least_size?"),
        ("FPS: 5", "did you mean rate?"),
        ("history: 500", "did you mean memory, under model:? It is in seconds, not frames"),
        ("model:\n  history: 500", "did you mean memory?"),
        ("model:\n  varThreshold: 16", "did you mean sensitivity, at the top level?"),
        ("off_delay: 30", "did you mean quiet_time?"),
        ("zones:\n  - name: a\n    min_area: 5", "did you mean least_size?"),
        ("broker:\n  host: a", "did you mean url? Write it as mqtt://host:1883"),
    ],
)
def test_the_error_names_our_setting(tmp_path, content, hint):
    path = tmp_path / "edge.yaml"
    path.write_text(content)
    with pytest.raises(SettingsError, match="there is no setting") as raised:
        load_settings(path)
    assert hint in str(raised.value)


def test_every_equivalent_is_a_setting_and_no_foreign_name_is():
    ours = {path[-1] for path in setting_names(Settings)}
    assert {equivalent.name for equivalent in EQUIVALENTS.values()} <= ours
    assert not ours & EQUIVALENTS.keys()
