"""A thread with a short queue, for work that must hold up neither capture nor the network."""

import logging
import queue
import threading
from collections.abc import Callable

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, name: str, most_waiting: int) -> None:
        self._jobs: queue.Queue[Callable[[], object]] = queue.Queue(most_waiting)
        threading.Thread(target=self._run, name=name, daemon=True).start()

    @property
    def idle(self) -> bool:
        return not self._jobs.unfinished_tasks

    def offer(self, job: Callable[[], object]) -> bool:
        """False if too many are waiting."""
        try:
            self._jobs.put_nowait(job)
        except queue.Full:
            return False
        return True

    def _run(self) -> None:
        while True:
            try:
                self._jobs.get()()
            except Exception:
                log.exception("Failed to carry out a command.")
            self._jobs.task_done()
