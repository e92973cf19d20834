"""Long jobs on background threads, with progress and cancellation."""

import logging
import threading
from collections.abc import Callable
from secrets import token_hex
from typing import Generic, Literal, TypeVar

from fastapi import HTTPException

from stillwatch.errors import StillwatchError

MAX_KEPT = 4
State = Literal["running", "done", "failed", "cancelled"]
Result = TypeVar("Result")

log = logging.getLogger(__name__)


class _CancelledError(Exception):
    pass


class Job(Generic[Result]):
    def __init__(self, work: Callable[["Job[Result]"], Result], clean_up: Callable[[str], object]) -> None:
        self.id = token_hex(8)
        self.state: State = "running"
        self.progress = 0.0
        self.error: str | None = None
        self.result: Result | None = None
        self._clean_up = clean_up
        self._lock = threading.Lock()
        self.thread = threading.Thread(target=self._run, args=(work,), name="job", daemon=True)

    def report(self, share: float) -> None:
        """The work calls this often. It raises once the job is cancelled."""
        if self.state == "cancelled":
            raise _CancelledError
        self.progress = share

    def cancel(self) -> None:
        """Stop the work, or discard its result."""
        with self._lock:
            was, self.state, self.result = self.state, "cancelled", None
        if was == "done":
            self._clean_up(self.id)

    def _run(self, work: Callable[["Job[Result]"], Result]) -> None:
        result = None
        try:
            result = work(self)
        except _CancelledError:
            pass
        except StillwatchError as error:
            self.error = str(error)
        except Exception:
            log.exception("A job failed.")
            self.error = "The job failed; see the host's log."
        with self._lock:
            if self.state == "running" and self.error:
                self.state = "failed"
            elif self.state == "running":
                self.result, self.progress, self.state = result, 1.0, "done"
                return
        self._clean_up(self.id)


class Jobs(Generic[Result]):
    """The few latest jobs of one kind. `clean_up` removes what the job with an id has left behind."""

    def __init__(self, noun: str, max_running: int, clean_up: Callable[[str], object] = lambda id: None) -> None:
        self._noun, self._max_running, self._clean_up = noun, max_running, clean_up
        self._jobs: list[Job[Result]] = []
        self._lock = threading.Lock()

    def all(self) -> list[Job[Result]]:
        return self._jobs.copy()

    def get(self, id: str) -> Job[Result]:
        if job := next((job for job in self.all() if job.id == id), None):
            return job
        raise HTTPException(404, f"There is no such {self._noun}. Only the latest {MAX_KEPT} are kept.")

    def start(self, work: Callable[[Job[Result]], Result]) -> Job[Result]:
        with self._lock:
            if sum(job.state == "running" for job in self._jobs) >= self._max_running:
                raise HTTPException(409, f"Another {self._noun} is under way; wait for it, or stop it.")
            over = [job for job in self._jobs if not job.thread.is_alive()]
            for old in over[: max(len(self._jobs) + 1 - MAX_KEPT, 0)]:
                self._jobs.remove(old)
                old.cancel()
            self._jobs.append(job := Job(work, self._clean_up))
            job.thread.start()
        return job

    def close(self) -> None:
        for job in self.all():
            job.cancel()
        for job in self.all():
            job.thread.join()
