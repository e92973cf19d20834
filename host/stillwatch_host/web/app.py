"""The FastAPI application: routes, the guard middleware, and the mapping of errors to HTTP statuses."""

from collections.abc import Sequence
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from stillwatch.errors import NoReplyError, StillwatchError, StorageError, TuningError
from stillwatch.system.text import printable
from stillwatch_host.recorder import Recorder
from stillwatch_host.web import metrics, pages
from stillwatch_host.web.access import Access
from stillwatch_host.web.access.guard import Guard
from stillwatch_host.web.access.login import login_routes
from stillwatch_host.web.access.sessions import Sessions
from stillwatch_host.web.api import activity, cameras, events, health, live, media, schemas, tuning
from stillwatch_host.web.api.models import Problem
from stillwatch_host.web.streams import Streams

_STATUSES = {TuningError: 409, StorageError: 503, NoReplyError: 504}


def create_app(recorder: Recorder, *, access: Access | None, hosts: Sequence[str] = ()) -> FastAPI:
    """`access=None` waives the login, for the demo. `hosts` are the public names under which a proxy serves it.

    Call `app.state.streams.close()` before stopping the server, which otherwise waits for the live streams.
    """
    app = FastAPI(
        title="Stillwatch",
        version=version("stillwatch"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both viewers load scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={StillwatchError: _explain, RequestValidationError: _explain_invalid},
    )
    app.state.recorder = recorder
    app.state.streams = Streams(recorder)
    app.state.has_login = access is not None

    # The guard checks tokens. This dependency only tells OpenAPI about them.
    api = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))], responses={"4XX": {"model": Problem}})
    for module in (cameras, live, tuning, events, media, activity, health, schemas):
        api.include_router(module.router, prefix="/api")
    api.include_router(metrics.router)
    app.include_router(api)
    app.include_router(pages.router)
    app.mount("/static", pages.Files())

    login = (access, Sessions(access)) if access else None
    if login:
        app.include_router(login_routes(*login))
    app.add_middleware(Guard, login=login, hosts=hosts)
    return app


async def _explain(_: Request, error: StillwatchError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 422))


async def _explain_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"][1:])) or first["loc"][0]
    return JSONResponse({"detail": printable(f"{place}: {first['msg'].removeprefix('Value error, ')}")}, 422)
