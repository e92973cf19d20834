import dataclasses
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from stillwatch import Result, simulation

DOCS = Path(__file__).parents[2] / "docs"
LIBRARY, SCAN = ((DOCS / name).read_text() for name in ("library.md", "scan.md"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def first_column(page, heading):
    table = page[page.index(heading) :].partition("\n\n")[0]
    return re.findall(r"\n\| `(\w+)`", table)


@pytest.fixture(autouse=True)
def files_of_the_examples(drive, tmp_path):
    for folder in ("recordings", "pictures"):
        (tmp_path / folder).mkdir()
    for path in ("drive.mp4", "recordings/monday.mp4"):
        shutil.copy(drive, tmp_path / path)
    Image.new("RGB", (96, 64)).save(tmp_path / "pictures/1.jpg")
    (tmp_path / "porch.yaml").write_text("sensitivity: 0.6\n")


@pytest.mark.parametrize("code", blocks(LIBRARY, "python"), ids=["scan", "settings", "frames"])
def test_the_librarys_examples_find_motion(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert re.match(r"motion \D+ [1-9]", capsys.readouterr().out)


@pytest.mark.parametrize("line", "".join(blocks(SCAN, "sh")).splitlines())
def test_the_commands_run(run, line):
    finished = run(*shlex.split(line)[1:])
    assert finished.exit_code == 0, finished.stderr


def test_every_field_and_element_is_described(run):
    line = run("scan", "drive.mp4", "--json").stdout.splitlines()[0]
    assert first_column(SCAN, "| Field |") == list(json.loads(line))
    assert first_column(LIBRARY, "| `Result` |") == [field.name for field in dataclasses.fields(Result)]
    named = set(re.findall(r"`(\w+)`", LIBRARY[LIBRARY.index("## The simulated scene") :]))
    assert named == set(simulation.__all__) - {"Actor", "Condition", "Element", "Waypoint"}
