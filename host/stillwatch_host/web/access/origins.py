"""Host and Origin checks, against DNS rebinding and cross-site request forgery."""

import ipaddress
import socket
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

# Nobody can register a name under these, so no outside site can point one at this host.
PRIVATE_SUFFIXES = (".local", ".localhost", ".localdomain", ".lan", ".home", ".home.arpa", ".internal")


def _name_in(address: str) -> str:
    """The host name in `name`, `name:port` or a URL; empty if there is none."""
    try:
        return (urlsplit(address if "://" in address else f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


class Origins:
    def __init__(self, hosts: Iterable[str]) -> None:
        self._declared = {_name_in(host) for host in hosts} - {""}
        self._own = socket.gethostname().lower()

    def knows(self, host: str) -> bool:
        """Whether this Host header can be ours, and not a stranger's name that was pointed here (DNS rebinding)."""
        name = _name_in(host)
        private = "." not in name or name.endswith(PRIVATE_SUFFIXES) or _is_address(name)
        return bool(name) and (private or name == self._own or name in self._declared)

    def is_own_page(self, headers: Mapping[str, str]) -> bool:
        """Whether a request comes from the dashboard itself, or from a program, which sends neither header."""
        if site := headers.get("sec-fetch-site"):
            return site in ("same-origin", "none")
        if (origin := headers.get("origin")) is None:
            return True
        # A proxy may replace the Host header, which leaves only the declared names to go by.
        return origin.partition("://")[2] == headers.get("host") or _name_in(origin) in self._declared
