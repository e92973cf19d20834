"""Stream and broker addresses, which often hold secrets."""

import re

_URL = re.compile(
    r"\s*(?P<scheme>[a-z][a-z0-9+.-]+:/+)(?:(?P<login>.*)@)?(?P<host>[\w.:\[\]-]*)(?P<rest>.*)", re.I | re.S
)


def is_url(source: object) -> bool:
    return isinstance(source, str) and re.match(r"\s*[a-z][a-z0-9+.-]*://", source, re.I) is not None


def redact(url: str) -> str:
    """Keep only the scheme, host and port: cameras take passwords and tokens in the login, path and query alike.

    Text that is no URL, such as a file's path, comes back as it is.
    """
    if not (parts := _URL.fullmatch(url)):
        return url
    login = parts["login"] or ""
    if "/" in login or "?" in login or not re.fullmatch(r"(\[.*\]|[^:]*)(:\d+)?", parts["host"]):
        return f"{parts['scheme']}***"  # no telling where the secret ends and the host begins
    return parts["scheme"] + ("***@" if login else "") + parts["host"] + ("/***" if parts["rest"].strip("/ ") else "")
