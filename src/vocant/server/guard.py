"""Who may use the server, and how much they may send. Every HTTP request and WebSocket passes."""

import hmac
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vocant.server.arriving import patiently
from vocant.server.errors import RefusalError
from vocant.server.limits import LARGEST_MESSAGE, LARGEST_RECORDING
from vocant.server.metrics import Metrics

LOCAL_NAMES = ("localhost", "host.docker.internal")
# Open WebUI asks for its two lists without the key.
KEYLESS = ("/v1/audio/models", "/v1/audio/voices")
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    key: str | None = None
    hosts: Collection[str] = ()  # further names that the server goes by
    origins: Collection[str] = ()  # websites that may use it

    def admit(self, scope: Scope) -> bool:
        """Return whether the request has the key, if there is one."""
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin")
        if not self.key and not self._goes_by(host):
            message = f"this server does not go by {host!r}: start it with --allow-host or a key"
            raise RefusalError(403, message, code="host_not_allowed")
        if origin is not None and origin not in (
            f"http://{host}",
            f"https://{host}",
            *self.origins,
        ):
            message = "another website may use this server only if --allow-origin names it"
            raise RefusalError(403, message, code="origin_not_allowed")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        trusted = not self.key or (
            scheme.lower() == "bearer"
            and hmac.compare_digest(token.strip().encode("latin-1"), self.key.encode())
        )
        if not trusted and needs_key(scope.get("method"), scope["path"]):
            message = "the API key is missing or wrong: send Authorization: Bearer KEY"
            raise RefusalError(401, message, code="invalid_api_key")
        return trusted

    def _goes_by(self, host: str) -> bool:
        """A website can point its own name at this machine, and would then be its own origin."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            ip_address(name)
        except ValueError:
            return name in LOCAL_NAMES or name in map(str.lower, self.hosts)
        return True


def needs_key(method: str | None, path: str) -> bool:
    return path.startswith(("/v1", "/metrics")) and not (method == "GET" and path in KEYLESS)


class Guard:
    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app, self._access, self._metrics = app, access, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def respond(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.responses.labels(route, message["status"]).inc()
            await send(message)

        try:
            scope["state"]["trusted"] = self._access.admit(scope)
        except RefusalError as refusal:
            return await refusal.response()(scope, receive, respond)
        limited = _Body(scope, receive) if scope["type"] == "http" else receive
        return await self._app(scope, limited, respond)


class _Body:
    """Receives one that is not too large, and keeps coming."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._receive, self._size, self._whole = receive, 0, False
        self._announced = int(Headers(scope=scope).get("content-length", 0))
        self._largest = LARGEST_MESSAGE + LARGEST_RECORDING * (scope["path"] == "/v1/audio/voices")

    async def __call__(self) -> Message:
        if self._whole:
            return await self._receive()
        self._require_small(self._announced)
        try:
            async with patiently():
                message = await self._receive()
        except RefusalError as refusal:  # FastAPI lets only its own kind out of a body's reading
            raise HTTPException(refusal.status, str(refusal)) from refusal
        self._size += len(message.get("body", b""))
        self._require_small(self._size)
        self._whole = not message.get("more_body")
        return message

    def _require_small(self, size: int) -> None:
        if size > self._largest:
            raise HTTPException(413, f"the request has over {self._largest:,} bytes")
