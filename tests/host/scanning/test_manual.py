import dataclasses
import json
import re
import shlex
import shutil

import pytest
from PIL import Image

from stillwatch import Result, simulation
from tests.rigs.manual import DOCS, code_in, examples, rows

LIBRARY, SCAN = "library.md", "scan.md"


def first_column(page, heading):
    return [code_in(row[0])[0] for row in rows(page, heading)]


@pytest.fixture(autouse=True)
def files_of_the_examples(drive, tmp_path):
    for folder in ("recordings", "pictures"):
        (tmp_path / folder).mkdir()
    for path in ("drive.mp4", "recordings/monday.mp4"):
        shutil.copy(drive, tmp_path / path)
    Image.new("RGB", (96, 64)).save(tmp_path / "pictures/1.jpg")
    (tmp_path / "porch.yaml").write_text("sensitivity: 0.6\n")


@pytest.mark.parametrize("code", examples(LIBRARY, "python"), ids=["scan", "settings", "frames"])
def test_the_librarys_examples_find_motion(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert re.match(r"motion \D+ [1-9]", capsys.readouterr().out)


@pytest.mark.parametrize("line", "".join(examples(SCAN, "sh")).splitlines())
def test_the_commands_run(run, line):
    finished = run(*shlex.split(line)[1:])
    assert finished.exit_code == 0, finished.stderr


def test_every_field_and_element_is_described(run):
    line = run("scan", "drive.mp4", "--json").stdout.splitlines()[0]
    assert first_column(SCAN, "JSON") == list(json.loads(line))
    assert first_column(LIBRARY, "Scanning a video") == ["Result", *(each.name for each in dataclasses.fields(Result))]
    named = set(re.findall(r"`(\w+)`", (DOCS / LIBRARY).read_text().partition("## The simulated scene")[2]))
    assert named == set(simulation.__all__) - {"Actor", "Condition", "Element", "Waypoint"}
