"""The dashboard's files. Every view's address gives the same page, whose script draws that view."""

from pathlib import Path
from string import Template

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from stillwatch_host.web.access.prefix import prefix_of

STATIC = Path(__file__).with_name("static")
VIEWS = (
    "/",
    "/cameras",
    "/cameras/{name}",
    "/events",
    "/events/{id}",
    "/summary",
    "/activity",
    "/settings",
    "/settings/{name}",
    "/health",
)
_CHECK_EACH_TIME = "private, no-cache"  # so that an upgrade never mixes old modules with new

router = APIRouter(include_in_schema=False)


class Files(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=STATIC)

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = _CHECK_EACH_TIME
        return response


def page(request: Request, status: int = 200) -> Response:
    template = Template((STATIC / "index.html").read_text(encoding="utf-8"))
    return HTMLResponse(template.substitute(prefix=prefix_of(request)), status)


async def dashboard(request: Request) -> Response:
    return page(request)


for view in VIEWS:
    router.add_api_route(view, dashboard, methods=["GET", "HEAD"])


@router.api_route("/healthz", methods=["GET", "HEAD"])
async def healthz() -> Response:
    """Open to all, so it says only that the server answers."""
    return PlainTextResponse("ok\n")
