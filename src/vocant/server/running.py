"""Listen, serve until told to stop, and then let what is under way finish."""

import asyncio
import logging
import os
import socket
from ipaddress import ip_address

import uvicorn

from vocant.errors import VocantError
from vocant.server import connections
from vocant.server.app import application
from vocant.server.guard import Access
from vocant.server.limits import LARGEST_MESSAGE
from vocant.server.service import Service
from vocant.server.wyoming import Wyoming

log = logging.getLogger(__name__)

# The system would take megabytes for each client, and so have minutes spoken that nobody hears.
SEND_BUFFER = 128 * 2**10
KEEP_ALIVE = 75  # seconds; longer than a load balancer's usual 60, so that it closes first


def is_loopback(host: str) -> bool:
    return ip_address(_resolved(host, 0)[1][0]).is_loopback


def listen(host: str, port: int) -> socket.socket:
    family, address = _resolved(host, port)
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise VocantError(f"cannot listen on {host} port {port}: {cause}") from error
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Server(uvicorn.Server):
    """Run it on the sockets for HTTP. It stops at SIGTERM or SIGINT, or once `should_exit`."""

    def __init__(self, service: Service, access: Access, wyoming: socket.socket | None) -> None:
        config = uvicorn.Config(
            application(service, access), http=connections.Http, ws=connections.WebSocket,
            lifespan="off", log_config=None, access_log=False,
            proxy_headers=False, server_header=False, timeout_keep_alive=KEEP_ALIVE,
            # A slow reader's pong would come late, and audio does not compress.
            ws_max_size=LARGEST_MESSAGE, ws_ping_interval=None, ws_per_message_deflate=False,
        )  # fmt: skip
        super().__init__(config)
        self._service, self._wyoming, self._wyoming_socket = service, Wyoming(service), wyoming

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if listener := self._wyoming_socket:
            loop = asyncio.get_running_loop()
            self.servers.append(await loop.create_server(self._wyoming.protocol, sock=listener))
            log.info("Wyoming is at tcp://%s", address_of(listener))
        for listener in sockets or []:
            log.info("listening on http://%s", address_of(listener))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Uvicorn would wait for HTTP's requests, but cut WebSockets off."""
        self._service.stopping = True
        log.info("stopping after the requests under way (%d)", self._service.underway)
        while (self._service.underway or self._service.conversations) and not self.force_exit:
            await asyncio.sleep(0.05)
        self._wyoming.hang_up()
        await super().shutdown(sockets)


def _resolved(host: str, port: int) -> tuple[socket.AddressFamily, tuple[str, int]]:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError) as error:
        raise VocantError(f"cannot listen on {host!r}: it is no address or known name") from error
    return family, (str(address[0]), port)
