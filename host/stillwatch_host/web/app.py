"""The FastAPI application: routes, the guard middleware, and the mapping of errors to HTTP statuses.

Routes import PyAV and NumPy only when first used, since a host that only records needs neither.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, closing
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from stillwatch.errors import NoReplyError, StillwatchError, StorageError, TuningError
from stillwatch.system.text import printable
from stillwatch_host.recorder import Recorder
from stillwatch_host.store.backup import CACHE_FOLDER
from stillwatch_host.web import metrics, pages
from stillwatch_host.web.access import Access
from stillwatch_host.web.access.guard import Guard
from stillwatch_host.web.access.login import login_routes
from stillwatch_host.web.access.sessions import Sessions
from stillwatch_host.web.api import (
    activity,
    cameras,
    clips,
    events,
    health,
    live,
    media,
    replays,
    schemas,
    session,
    summaries,
    tuning,
)
from stillwatch_host.web.api.models import Problem
from stillwatch_host.web.jobs import Jobs
from stillwatch_host.web.streams import Streams
from stillwatch_host.web.videos import VideoCache

_STATUSES = {TuningError: 409, StorageError: 503, NoReplyError: 504}


def create_app(recorder: Recorder, *, access: Access | None, hosts: Sequence[str] = ()) -> FastAPI:
    """`access=None` waives the login, for the demo. `hosts` are the public names under which a proxy serves it.

    Call `app.state.streams.close()` before stopping the server, which otherwise waits for the live streams.
    """
    app = FastAPI(
        title="Stillwatch",
        version=version("stillwatch"),
        openapi_url="/api/openapi.json",
        servers=[{"url": ".."}],  # relative to that address, so that it holds behind a sub-path
        docs_url=None,  # both viewers load scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={StillwatchError: _explain, RequestValidationError: _explain_invalid, 404: _not_found},
        lifespan=_background_work,
    )
    app.state.recorder = recorder
    app.state.streams = Streams(recorder)
    app.state.has_login = access is not None

    # The guard checks tokens. This dependency only tells OpenAPI about them.
    api = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))], responses={"4XX": {"model": Problem}})
    for module in (cameras, live, tuning, events, clips, media, activity, summaries, replays, health, schemas, session):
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


@asynccontextmanager
async def _background_work(app: FastAPI) -> AsyncIterator[None]:
    state, recorder = app.state, app.state.recorder
    state.videos = VideoCache(recorder.store.folder / CACHE_FOLDER)  # not in /tmp, which is often memory
    state.replays = Jobs[None]("replay", max_running=1)
    with closing(state.videos), closing(state.replays), ExitStack() as stack:
        stack.callback(recorder.feed.listen(state.videos.drop_copies_of_deleted))
        yield


async def _not_found(request: Request, error: HTTPException) -> Response:
    """A person who opens an unknown address gets the dashboard, which says so."""
    if "text/html" in request.headers.get("accept", ""):
        return pages.page(request, 404)
    return await http_exception_handler(request, error)


async def _explain(_: Request, error: StillwatchError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, _STATUSES.get(type(error), 422))


async def _explain_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"][1:])) or first["loc"][0]
    return JSONResponse({"detail": printable(f"{place}: {first['msg'].removeprefix('Value error, ')}")}, 422)
