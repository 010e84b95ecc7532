"""The HTTP application: its routes, its page, and errors in OpenAI's form."""

import mimetypes
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from vocant.server import lists, live, speech, voices
from vocant.server.errors import RefusalError, documented, invalid
from vocant.server.guard import HEADERS, Access, Guard, needs_key
from vocant.server.service import Served, Service

PAGE = Path(__file__).with_name("page")
POLICY = "Content-Security-Policy"
PAGE_HEADERS = {POLICY: f"default-src 'self'; media-src blob:; base-uri 'none'; {HEADERS[POLICY]}"}
SUMMARY = "OpenAI's speech API. Text can also be streamed in, at ws://…/v1/audio/speech/stream."

router = APIRouter(tags=["Operations"])


@router.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(PAGE / "index.html", headers=PAGE_HEADERS)


@router.get("/health", responses=documented(503))
async def health(service: Served) -> dict[str, str]:
    """200 while the server takes requests, and 503 once it is stopping."""
    service.require_running()
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(service: Served) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def application(service: Service, access: Access) -> FastAPI:
    app = FastAPIOffline(
        title="Vocant", summary=SUMMARY, version=version("vocant"),
        redoc_url=None, swagger_ui_parameters={"validatorUrl": None}, redirect_slashes=False,
        telemetry={"logs": False},  # which would hold exceptions' messages, and so users' text
    )  # fmt: skip
    app.state.service = service
    for routes in (speech.router, live.router, lists.router, voices.router, router):
        app.include_router(routes, responses=documented(403))
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app.mount("/page", StaticFiles(directory=PAGE))
    for kind in (RefusalError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(Guard, access=access, metrics=service.metrics)
    if access.origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=list(access.origins),
            allow_methods=["*"], allow_headers=["*"], expose_headers=["Retry-After"],
        )  # fmt: skip
    _amend(app.openapi(), keyed=bool(access.key))
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors(), "the body must be a JSON object, sent as application/json")
    if isinstance(error, RefusalError):
        return error.response()
    assert isinstance(error, HTTPException)
    allowed = _methods(request) if error.status_code == 405 else ""
    headers = {"Allow": allowed} if allowed else error.headers
    return RefusalError(error.status_code, error.detail).response(headers)


def _methods(request: Request) -> str:
    """Starlette would name only those of the path's first route."""
    for path, operations in request.app.openapi()["paths"].items():
        if compile_path(path)[0].match(request.scope["path"]):
            return ", ".join(operations).upper()
    return ""


def _amend(document: dict[str, Any], keyed: bool) -> None:
    """Tell of the guard, and drop the 422 that FastAPI assumes."""
    components = document["components"]
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    if keyed:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            (responses := operation["responses"]).pop("422", None)
            if keyed and needs_key(method.upper(), path):
                operation["security"] = [{"key": []}]
                responses["401"] = responses["403"] | {"description": "Unauthorized"}
