"""The dashboard and the HTTP API."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fastapi import FastAPI

    from stillwatch_host.recorder import Recorder
    from stillwatch_host.web.access import Access


def create_app(recorder: "Recorder", *, access: "Access | None", hosts: Sequence[str] = ()) -> "FastAPI":
    """`access=None` waives the login, for the demo. `hosts` are the public names under which a proxy serves it.

    Call `app.state.streams.close()` before stopping the server, which otherwise waits for the live streams.
    """
    from stillwatch_host.web.app import assemble  # the commands that change credentials do without FastAPI

    return assemble(recorder, access, hosts)
