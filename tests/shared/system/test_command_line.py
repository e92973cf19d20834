import subprocess
import sys

import pytest

FAILING = """
import typer
from stillwatch import StillwatchError
from stillwatch.system import command_line
app = typer.Typer()
@app.command()
def fail():
    password = "hunter" + "2"
    {}
command_line.run(app)
"""


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("statement", "line"),
    [
        ("raise StillwatchError('no camera; plug one in')", "error: no camera; plug one in\n"),
        ("open('no/such/file')", "error: no/such/file: No such file or directory\n"),
    ],
)
def test_a_known_failure_is_one_line(statement, line):
    finished = python(FAILING.format(statement))
    assert (finished.returncode, finished.stdout, finished.stderr) == (1, "", line)


def test_a_bug_gives_a_traceback_without_local_variables():
    finished = python(FAILING.format("1 / 0"))
    assert "ZeroDivisionError" in finished.stderr
    assert "hunter2" not in finished.stderr
