"""`stillwatch prune`"""

import sys
import time
from datetime import datetime
from typing import Annotated

import typer

from stillwatch.errors import SettingsError
from stillwatch_host.commands.options import DEFAULT_DATA, Data, Keep, KeepSize, limit_changes
from stillwatch_host.store import Store
from stillwatch_host.store.retention import Retention


def prune(
    data: Data = DEFAULT_DATA,
    keep: Keep = None,
    keep_size: KeepSize = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Change how much is kept, and delete what lies beyond the limits now. It says how much that is, and asks."""
    changes, now = limit_changes(keep, keep_size), time.time()
    with Store(data) as store:
        limits = store.limits.get()._replace(**changes)
        if (excess := store.limits.excess(limits, now)).bytes:
            print(f"By this clock it is {datetime.now():%Y-%m-%d %H:%M}. With {limits.as_options}, {excess} will go.")
            if not yes and not sys.stdin.isatty():
                raise SettingsError("nothing was deleted; add --yes to go ahead")
            if not yes:
                typer.confirm("Delete for good?", abort=True)
        Retention(store).prune(limits, now)
        print(f"{data} is now kept with {limits.as_options}")
