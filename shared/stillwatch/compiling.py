"""Telling the user why a first run is slow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

_NOTICE = "Compiling the detector for this processor. This happens once; later runs start quickly."


@contextmanager
def compiling_announced(tell: Callable[[str], object]) -> Iterator[None]:
    """Tell once, as soon as a kernel inside the block is compiled rather than loaded from the cache."""
    with event.install_listener("numba:compile", _Announcer(tell)):
        yield


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, tell: Callable[[str], object]) -> None:
        self._tell = tell
        self._told = False

    def on_start(self, _: object) -> None:
        if not self._told:
            self._told = True
            self._tell(_NOTICE)

    def on_end(self, _: object) -> None:
        pass
