"""What both programs do around a command: log to standard error, and turn a known failure into one line."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from stillwatch.errors import StillwatchError


def run(app: typer.Typer) -> None:
    """Run the command that the arguments name. A StillwatchError or a refusal by the system exits with status 1."""
    app.pretty_exceptions_enable = False  # they can print local variables, passwords among them
    log_to_stderr()
    _trim_overheads()
    try:
        app()
    except (StillwatchError, OSError) as error:
        report(error)
        sys.exit(error.exit_status if isinstance(error, StillwatchError) else 1)


def _trim_overheads() -> None:
    """Avoid three costs that together would double the start-up and exit time of a command that detects."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # OpenBLAS would start an unused, spinning thread per core
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]  # Numba imports it if it can; no kernel needs it
    atexit.register(gc.freeze)  # skips the garbage collection at exit


@contextmanager
def loading() -> Iterator[None]:
    """Pause garbage collection around large imports, which make many objects and little garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def report(error: Exception) -> None:
    """Print the error's one line, for a command that carries on after it."""
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    print(f"error: {message}", file=sys.stderr)


def log_to_stderr(level: int = logging.INFO) -> None:
    """Show Stillwatch's own log from `level` up, and other libraries' warnings. Call again to change the level."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S", level=logging.WARNING)
    for package in ("stillwatch", "stillwatch_edge", "stillwatch_host"):
        logging.getLogger(package).setLevel(level)
    logging.getLogger("libav").setLevel(logging.CRITICAL + 1)  # FFmpeg's chatter can quote a URL's password
