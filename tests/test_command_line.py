import subprocess
import sys

import pytest

FAILING = """
import typer
from stillwatch import StillwatchError, command_line
app = typer.Typer()
@app.command()
def fail():
    password = "hunter" + "2"
    {}
command_line.run(app)
"""
COMPILING = """
from stillwatch.compiling import compiling_announced
with compiling_announced(print):
    import stillwatch.colour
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


def test_compiling_is_announced_once_and_only_on_a_first_run(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert [python(COMPILING).stdout.count("Compiling") for _ in range(2)] == [1, 0]
