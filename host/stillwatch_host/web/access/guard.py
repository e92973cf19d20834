"""Authentication middleware in front of every route, so that a new route cannot be left open by mistake."""

import base64
import time
from collections.abc import Sequence
from typing import Literal
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stillwatch.errors import StorageError
from stillwatch_host.web.access.credentials import Access
from stillwatch_host.web.access.origins import Origins
from stillwatch_host.web.access.prefix import has_valid_prefix, prefix_of
from stillwatch_host.web.access.sessions import Sessions

MAX_BODY = 256 * 1024  # the largest set of zones, new and as expected
MAX_QUERY = 4096
OPEN_PATHS = frozenset(
    {"/healthz", "/login", "/static/styles/base.css", "/static/styles/login.css", "/static/logo.svg"}
)
READING_METHODS = ("GET", "HEAD")
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, so two dashboards on one machine need two names."""
    _, port = request.scope.get("server") or ("", "")
    return f"stillwatch_{port}"


def _token_in(authorization: str) -> str:
    """A bearer token, or the password of Basic authentication, which is all that some video players can send."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value.strip()
    try:
        return base64.b64decode(value).decode().partition(":")[2]
    except ValueError:
        return ""


def _is_overdue(deadline: str | None) -> bool:
    """A sender that has given up on a request must be able to trust that it will not take effect later."""
    try:
        return deadline is not None and not time.time() <= float(deadline)
    except ValueError:
        return True


def _refuse(status: int, reason: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": reason}, status, headers)


class Guard:
    """Checks the Host, the origin, the size and the credentials of each request. `login=None` waives the last."""

    def __init__(self, app: ASGIApp, login: tuple[Access, Sessions] | None, hosts: Sequence[str]) -> None:
        self._app = app
        self._login = login
        self._origins = Origins(hosts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        request = Request(scope)
        # A stream asks again as it goes, so that it ends when its token is removed or its browser logs out.
        request.state.still_admitted = lambda: self._rights(request) is not None
        try:
            refusal = self._check_form(request) or self._check_credentials(request)
        except StorageError:
            refusal = _refuse(503, "The host cannot read its credentials; run `stillwatch password` on it.")
        return await (refusal or self._app)(scope, receive, send_with_headers)

    def _check_form(self, request: Request) -> Response | None:
        headers = request.headers
        if request.scope["path"] != "/healthz" and not self._origins.knows(headers.get("host", "")):
            return _refuse(421, "Stillwatch does not know itself by this name; give it to `serve --allow-host`.")
        if request.method not in READING_METHODS and not self._origins.is_own_page(headers):
            return _refuse(403, "This came from another site. Behind a proxy, give its name to `serve --allow-host`.")
        if not has_valid_prefix(request):
            return _refuse(400, "X-Forwarded-Prefix must be a path such as /cams.")
        if _is_overdue(headers.get("stillwatch-deadline")):
            return _refuse(408, "This took too long to reach the host, so nothing was changed.")
        if len(request.scope["query_string"]) > MAX_QUERY:
            return _refuse(414, f"A query may have up to {MAX_QUERY} bytes.")
        if "transfer-encoding" in headers:
            return _refuse(411, "Send the body with a Content-Length.")
        if int(headers.get("content-length", 0)) > MAX_BODY:  # the server holds the body to that length
            return _refuse(413, f"A body may have up to {MAX_BODY} bytes.")
        return None

    def _check_credentials(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if path in OPEN_PATHS or (rights := self._rights(request)) == "write":
            return None
        if rights == "read":
            return None if request.method in READING_METHODS else _refuse(403, "This token can only read.")
        if "text/html" in request.headers.get("accept", ""):
            wanted = f"{path}?{query}" if (query := request.scope["query_string"].decode("latin-1")) else path
            returns = request.method == "GET" and wanted != "/"
            login = f"{prefix_of(request)}/login"
            return RedirectResponse(f"{login}?{urlencode({'next': wanted})}" if returns else login, 303)
        challenge = 'Basic realm="Stillwatch token"' if path.endswith(".mjpeg") else "Bearer"
        return _refuse(401, "Log in, or send a token from `stillwatch token add`.", {"WWW-Authenticate": challenge})

    def _rights(self, request: Request) -> Literal["read", "write"] | None:
        if self._login is None:
            return "write"
        access, sessions = self._login
        if sessions.is_open(request.cookies.get(cookie_name(request), "")):
            return "write"
        if token := access.find_token(_token_in(request.headers.get("authorization", ""))):
            return "read" if token.read_only else "write"
        return None
