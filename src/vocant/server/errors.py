"""Why a request is not served, in OpenAI's form."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel
from starlette.responses import JSONResponse

from vocant.errors import VocantError

log = logging.getLogger(__name__)

RETRY = {"Retry-After": "1"}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: RETRY, 503: RETRY}
LONGEST_MESSAGE = 600  # characters; one may quote the request


class Fault(BaseModel):
    message: str
    type: str
    param: str | None
    code: str | None


class ErrorBody(BaseModel):
    error: Fault


class RefusalError(Exception):
    """Its message is for the client. It may quote their text, and so is never logged."""

    def __init__(
        self, status: int, message: str, param: str | None = None, code: str | None = None
    ) -> None:
        super().__init__(message[:LONGEST_MESSAGE].encode(errors="replace").decode())
        self.status, self.param, self.code = status, param, code

    @property
    def body(self) -> dict[str, Any]:
        kind = "rate_limit_error" if self.status == 429 else "invalid_request_error"
        kind = "server_error" if self.status >= 500 else kind
        fault = Fault(message=str(self), type=kind, param=self.param, code=self.code)
        return ErrorBody(error=fault).model_dump()

    def response(self, headers: Mapping[str, str] | None = None) -> JSONResponse:
        return JSONResponse(self.body, self.status, headers or HEADERS.get(self.status))


@contextmanager
def blaming(param: str | None, status: int = 400) -> Iterator[None]:
    """Whatever the engine refuses within this is the fault of that parameter."""
    try:
        yield
    except VocantError as error:
        raise RefusalError(status, str(error), param) from error


def invalid(faults: Sequence[Mapping[str, Any]], advice: str) -> RefusalError:
    """The first of pydantic's complaints, whose locations are a message and then its field."""
    fault = faults[0]
    if len(fault["loc"]) < 2 or not isinstance(param := fault["loc"][1], str):
        return RefusalError(400, advice)
    return RefusalError(400, f"{param}: {fault['msg']}", param, fault["type"])


def failure(error: Exception) -> RefusalError:
    """What a client is told of something that is not its fault."""
    log.error("a request failed", exc_info=error)
    message = str(error) if isinstance(error, VocantError) else "the server failed: see its log"
    return RefusalError(500, message)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorBody} for status in statuses}
