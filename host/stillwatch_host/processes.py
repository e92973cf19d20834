"""Child processes that are terminated when their parent exits."""

import shutil
import subprocess
from collections.abc import Sequence
from typing import Any

STOP_SECONDS = 5


def start_child(command: Sequence[object], **options: Any) -> subprocess.Popen[str]:
    """Call this from a thread that outlives the child: on Linux, the child is stopped when that thread dies."""
    kill_with_parent = ["setpriv", "--pdeathsig", "TERM", "--"] if shutil.which("setpriv") else []
    # In a session of its own it does not get the terminal's Ctrl-C, so that we can stop things in order.
    return subprocess.Popen(
        [*kill_with_parent, *map(str, command)], stdin=subprocess.DEVNULL, text=True, start_new_session=True, **options
    )


def stop_child(child: subprocess.Popen[str]) -> None:
    child.terminate()
    try:
        child.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
