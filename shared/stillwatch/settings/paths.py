"""Paths in a settings file, resolved against the file's folder, not the working directory."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo


def resolve_path(path: Path, info: ValidationInfo) -> Path:
    """Expand `~`, and take a relative path from the folder of the file that is being read, if there is one."""
    if "\0" in str(path):
        raise ValueError("a path cannot hold a null character")
    folder: Path = (info.context or {}).get("folder", Path())
    return folder / os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises for an unknown user)


SettingsPath = Annotated[Path, AfterValidator(resolve_path)]
