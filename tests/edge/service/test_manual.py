"""docs/install.md and docs/troubleshooting.md against the code. tests/system runs the installer itself."""

import re
import shlex

import pytest
from typer.main import get_command

from stillwatch.settings.loading import load_settings
from stillwatch_edge.cli import app
from stillwatch_host.cli import build
from tests.rigs.paths import CHECKOUT

INSTALL, TROUBLES = ((CHECKOUT / f"docs/{name}.md").read_text() for name in ("install", "troubleshooting"))


def examples(language, page):
    return re.findall(rf"```{language}\n(.*?)```", page, re.S)


def commands():
    text = "".join(examples("sh", INSTALL + TROUBLES))
    text = text.replace("./install.sh host", "stillwatch install").replace("./install.sh", "stillwatch-edge install")
    return re.findall(r"(?:sudo |bin/)(stillwatch(?:-edge)? [^&\n]+)", text)


@pytest.mark.parametrize("line", commands())
def test_each_command_and_its_flags_exist(line):
    program, name, *arguments = shlex.split(line)
    command = get_command(app if program == "stillwatch-edge" else build(name)).commands[name]
    assert not command.make_context(name, arguments).args


def test_the_settings_example_loads(tmp_path):
    [example] = examples("yaml", INSTALL)
    (tmp_path / "edge.yaml").write_text(example)
    assert load_settings(tmp_path / "edge.yaml").controls["AfMode"] == "manual"


def test_each_message_that_is_explained_is_one_that_can_be_printed():
    files = [
        CHECKOUT / "install.sh",
        *(file for part in ("shared", "edge", "host") for file in CHECKOUT.glob(f"{part}/**/*.py")),
    ]
    source = "".join(file.read_text() for file in files)
    messages = re.findall(r"^\| `(.+?)` \|", TROUBLES.partition("## Messages")[2].partition("## ")[0], re.M)
    assert len(messages) > 10
    assert [message for message in messages if message not in source] == []
