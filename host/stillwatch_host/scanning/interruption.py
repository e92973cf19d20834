"""Graceful Ctrl-C: stops the scan, but lets it finish its files and print its results."""

import mmap
import signal
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Self, TypeVar

Item = TypeVar("Item")


class Interruption:
    """The first Ctrl-C ends every loop over `until`. A second one raises KeyboardInterrupt as usual."""

    def __init__(self) -> None:
        self._flag = mmap.mmap(-1, 1)  # shared with forked workers

    @property
    def happened(self) -> bool:
        return bool(self._flag[0])

    def until(self, items: Iterable[Item]) -> Iterator[Item]:
        return takewhile(lambda _: not self.happened, items)

    def __enter__(self) -> Self:
        self._usual = signal.signal(signal.SIGINT, self._note)
        return self

    def __exit__(self, *exception: object) -> None:
        signal.signal(signal.SIGINT, self._usual)

    def _note(self, *_: object) -> None:
        self._flag[0] = True
        signal.signal(signal.SIGINT, self._usual)
