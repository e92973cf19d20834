"""`stillwatch restore`"""

from pathlib import Path
from typing import Annotated

import typer

from stillwatch.errors import StorageError
from stillwatch_host import serving
from stillwatch_host.commands.options import DEFAULT_DATA, Data, showing_progress
from stillwatch_host.store import backup
from stillwatch_host.store.database import FILE_NAME


def restore(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="One that `stillwatch backup` made.")],
    data: Data = DEFAULT_DATA,
) -> None:
    """Put a backup in place. Stop `serve` first. What was recorded is moved aside, not deleted."""
    folder = folder.expanduser()
    if not (folder / FILE_NAME).is_file():
        raise StorageError(f"{folder} is not a backup, as it has no {FILE_NAME}; name the folder that `backup` made")
    data.mkdir(0o700, parents=True, exist_ok=True)
    with serving.lock_data_folder(data), showing_progress("Copying", backup.size_of(folder)) as advance:
        aside = backup.restore(folder, data, advance)
    print(f"Restored {folder} to {data}. `stillwatch serve` will fetch what the cameras have kept since.")
    if aside:
        print(f"What was there before is in {aside}; delete that when you no longer want it.")
