"""The browsers that are logged in."""

import logging
import secrets
import time
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel, ValidationError

from stillwatch.system.files import write_atomically
from stillwatch_host.web.access.credentials import Access, digest_of

LIFETIME = 30 * 24 * 3600
MAX_SESSIONS = 200

log = logging.getLogger(__name__)


class _Stored(BaseModel):
    version: Literal[1] = 1
    expiries: dict[str, float] = {}


class Sessions:
    """They outlive a restart if the disk allows, and never outlive the password that opened them."""

    def __init__(self, access: Access, clock: Callable[[], float] = time.time) -> None:
        self._access = access
        self._clock = clock
        self._path = access.folder / "sessions.json"
        try:
            self._expiries = _Stored.model_validate_json(self._path.read_bytes()).expiries
        except (OSError, ValidationError):  # all that is lost is that people log in again
            self._expiries = {}

    def open(self) -> str:
        secret = secrets.token_urlsafe(32)
        newest = list(self._expiries.items())[-(MAX_SESSIONS - 1) :]
        self._expiries = dict(newest) | {self._key(secret): self._clock() + LIFETIME}
        self._save()
        return secret

    def is_open(self, secret: str) -> bool:
        return self._expiries.get(self._key(secret), 0) > self._clock()

    def close(self, secret: str) -> None:
        if self._expiries.pop(self._key(secret), None):
            self._save()

    def _key(self, secret: str) -> str:
        return digest_of(self._access.password_id + secret)

    def _save(self) -> None:
        try:
            write_atomically(self._path, _Stored(expiries=self._expiries).model_dump_json().encode())
        except OSError as error:  # a full disk is exactly when someone needs to log in and look
            log.warning("Cannot write %s (%s); logins last until the next restart.", self._path, error.strerror)
