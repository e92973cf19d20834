"""Addresses to listen on."""

import errno
import socket
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from stillwatch.errors import SettingsError

LOOPBACK = "127.0.0.1"
_EVERYWHERE = ("0.0.0.0", "::")


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str, default: Self) -> Self:
        """`host:port`, or either alone."""
        typed = text.strip().removeprefix("http://").rstrip("/")
        try:
            parts = urlsplit(f"//:{typed}" if typed.isdigit() else f"//{typed}")
            if parts.path or parts.username or not parts.netloc or len(typed.split()) > 1:
                raise ValueError
            return cls(parts.hostname or default.host, default.port if parts.port is None else parts.port)
        except ValueError:
            raise SettingsError(f"{text!r} is not an address; write one such as {default}") from None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def everywhere(self) -> bool:
        return self.host in _EVERYWHERE

    @property
    def local(self) -> Self:
        """The address for connecting from this machine: loopback in place of a wildcard."""
        return self._replace(host="::1" if ":" in self.host else LOOPBACK) if self.everywhere else self

    def listen(self, option: str) -> socket.socket:
        """`option` is the flag that would change the address."""
        try:
            return socket.create_server(self, family=socket.AF_INET6 if ":" in self.host else socket.AF_INET)
        except (OSError, TypeError, UnicodeError) as error:
            cause = {
                errno.EADDRINUSE: "another program is using that port; stop it, or choose another",
                errno.EACCES: "that port needs privileges; choose one above 1023",
            }.get(getattr(error, "errno", 0), "this machine has no such address; choose another")
            raise SettingsError(f"cannot listen on {self}: {cause} with {option}") from None
