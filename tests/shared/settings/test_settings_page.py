"""docs/settings.md says what the code does."""

from typing import Literal, get_args, get_origin

import pytest
from pydantic import BaseModel, TypeAdapter

from stillwatch.protocol.commands import CHANGEABLE
from stillwatch.settings.loading import load_settings
from stillwatch.settings.problems import setting_names
from stillwatch.settings.schema import Settings
from tests.rigs.manual import DOCS, code_in, examples, rows

ROWS = {code_in(row[0])[0]: (row[1], row[2]) for row in rows("settings.md") if len(row) == 4}
SECTIONS = {"broker", "journal", "model"}


def field_of(name):
    schema = Settings
    for part in name.split("."):
        field = schema.model_fields[part]
        kinds = (field.annotation, *get_args(field.annotation))
        schema = next((kind for kind in kinds if type(kind) is type(BaseModel)), None)
    return field


def test_it_lists_every_setting_and_no_other():
    assert ROWS.keys() == {".".join(path) for path in setting_names(Settings)} - SECTIONS


@pytest.mark.parametrize("name", ROWS)
def test_a_row_gives_the_default_and_the_range(name):
    field, (default, values) = field_of(name), ROWS[name]

    if field.is_required():
        assert default == "needed"
    elif field.default_factory is None and field.default not in (None, (), {}):
        assert TypeAdapter(field.rebuild_annotation()).validate_python(code_in(default)[0]) == field.default
    bounds = {kind: getattr(rule, kind) for rule in field.metadata for kind in ("ge", "le") if hasattr(rule, kind)}
    if len(bounds) == 2:
        assert values == "{ge:g} to {le:g}".format(**bounds)
    if get_origin(field.annotation) is Literal:
        assert code_in(values) == list(get_args(field.annotation))


def test_it_names_what_a_command_can_change():
    paragraph = (DOCS / "settings.md").read_text().split("can change")[1].split("and nothing else")[0]

    assert set(code_in(paragraph)) == set(CHANGEABLE)


@pytest.mark.parametrize("example", examples("settings.md", "yaml"), ids=lambda example: example.split(":")[0])
def test_an_example_loads(example, tmp_path):
    (tmp_path / "edge.yaml").write_text(example)

    assert load_settings(tmp_path / "edge.yaml") != Settings()
