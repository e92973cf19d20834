"""`stillwatch backup`"""

from pathlib import Path
from typing import Annotated

import typer

from stillwatch_host.commands.options import DEFAULT_DATA, Data, showing_progress
from stillwatch_host.quantities import format_size
from stillwatch_host.store.backup import back_up, size_of


def backup(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder for the copy.")],
    data: Data = DEFAULT_DATA,
) -> None:
    """Copy the recordings, the logins and the broker's keys. It is safe while `serve` records."""
    folder = folder.expanduser()
    with showing_progress("Copying", size := size_of(data)) as advance:
        back_up(data, folder, advance)
    print(f"Copied {format_size(size)} to {folder}. It holds keys and pictures, so keep it private.")
