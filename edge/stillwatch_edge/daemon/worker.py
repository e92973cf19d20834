"""A thread for work that is too slow for the main loop."""

import logging
import threading
from collections.abc import Callable
from queue import SimpleQueue

log = logging.getLogger(__name__)


class Worker:
    """Runs jobs in order, and logs any that fails.

    Unlike `ThreadPoolExecutor`, it reports its backlog, which every caller bounds, and its thread is a daemon, so a job
    that is blocked on the broker cannot delay the exit.
    """

    def __init__(self, name: str) -> None:
        self._jobs: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        return self._jobs.qsize()

    def submit(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)

    def finish(self) -> None:
        """Run the queued jobs, then end the thread."""
        self._jobs.put(None)
        self._thread.join()

    def _run(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            except Exception:
                log.exception("A job on the %s thread failed.", self._thread.name)
            del job  # it may hold a picture
