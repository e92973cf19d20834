"""The sub-path under which a proxy serves the dashboard. The proxy removes it from each request's path."""

import re

from starlette.requests import Request

_PREFIX = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)  # safe in a page, a redirect and a cookie, and never another site


def prefix_of(request: Request) -> str:
    """Such as `/cams`, or empty. The guard has refused any request whose prefix is not valid."""
    return request.headers.get("x-forwarded-prefix", "").removesuffix("/")


def has_valid_prefix(request: Request) -> bool:
    return _PREFIX.fullmatch(prefix_of(request)) is not None
