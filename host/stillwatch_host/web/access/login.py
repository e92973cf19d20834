"""The login page. It is a plain form, so that it needs no script and suits password stores."""

import asyncio
import html
import logging
import re
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.concurrency import run_in_threadpool

from stillwatch_host.web.access.credentials import Access
from stillwatch_host.web.access.guard import cookie_name
from stillwatch_host.web.access.prefix import prefix_of
from stillwatch_host.web.access.rate_limit import LoginRateLimit
from stillwatch_host.web.access.sessions import LIFETIME, Sessions

log = logging.getLogger(__name__)


def _destination(request: Request) -> str:
    """The page to return to after the login, provided that it is on this site."""
    wanted = request.query_params.get("next", "")
    return prefix_of(request) + (wanted if re.fullmatch(r"/\w[!-~]*", wanted) else "/")


def login_routes(access: Access, sessions: Sessions) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    rate_limit = LoginRateLimit()
    one_at_a_time = asyncio.Lock()  # a check takes 16 MiB
    template = Template(Path(__file__).with_name("login.html").read_text(encoding="utf-8"))

    def page(problem: str = "", status: int = 200, headers: dict[str, str] | None = None) -> Response:
        return HTMLResponse(template.substitute(problem=html.escape(problem)), status, headers)

    @router.get("/login")
    async def show() -> Response:
        return page()

    @router.post("/login")
    async def log_in(request: Request) -> Response:
        address = request.client.host if request.client else ""
        if wait := rate_limit.admit(address):
            return page(f"Too many tries. Wait {wait} seconds.", 429, {"Retry-After": str(wait)})
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        async with one_at_a_time:
            right = await run_in_threadpool(access.is_password, form.get("password", ""))
        if not right:
            log.warning("Wrong dashboard password from %r.", address)
            return page("That is not the password.", 401)
        rate_limit.refund(address)
        response = RedirectResponse(_destination(request), 303)
        secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https://")
        path = prefix_of(request) or "/"
        response.set_cookie(cookie_name(request), sessions.open(), LIFETIME, path=path, secure=secure, httponly=True)
        return response

    @router.post("/logout")
    async def log_out(request: Request) -> Response:
        sessions.close(request.cookies.get(cookie_name(request), ""))
        response = RedirectResponse(f"{prefix_of(request)}/login", 303)
        response.delete_cookie(cookie_name(request), prefix_of(request) or "/")
        return response

    return router
