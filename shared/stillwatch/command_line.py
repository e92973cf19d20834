"""What both programs do around a command: log to standard error, and turn a known failure into one line."""

import logging
import sys

import typer

from stillwatch.errors import StillwatchError


def run(app: typer.Typer) -> None:
    """Run the command that the arguments name. A StillwatchError or a refusal by the system exits with status 1."""
    app.pretty_exceptions_enable = False  # they can print local variables, passwords among them
    log_to_stderr()
    try:
        app()
    except (StillwatchError, OSError) as error:
        report(error)
        sys.exit(1)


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
