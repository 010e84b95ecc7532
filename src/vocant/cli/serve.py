"""`vocant serve`."""

import gc
import logging
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from vocant.cli import options
from vocant.errors import VocantError

if TYPE_CHECKING:
    import socket

    from vocant.server.models import Model

log = logging.getLogger(__name__)

LOOPBACK, WYOMING_PORT = "127.0.0.1", 10_200
PORT = click.IntRange(0, 65_535)
EXTRA = ["av", "fastapi_offline", "prometheus_client", "uvicorn", "websockets", "wyoming"]


class ServeCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Note which -m each -mv and --voice follows. click keeps each option's values apart."""
        order = [option.name for option in self.make_parser(ctx).parse_args(list(args))[2]]
        for name in ("vocoders", "voices"):
            places = (at for at, each in enumerate(order) if each == name)
            ctx.meta[name] = [max(0, order[:at].count("models") - 1) for at in places]
        return super().parse_args(ctx, args)


@click.command(cls=ServeCommand)
@click.option(
    "-m", "--model", "models", metavar="MODEL", multiple=True, default=["builtin"],
    help="As for vocant say. Repeat it to serve several; the first is the default.",
)  # fmt: skip
@click.option(
    "-mv", "--vocoder", "--model-vocoder", "vocoders", metavar="MODEL", multiple=True,
    help="For the OuteTTS that it follows. By default the published one.",
)  # fmt: skip
@click.option(
    "--voice", "voices", metavar="VOICE", multiple=True,
    help="A name or a file, for the model that it follows. The first is that model's default.",
)  # fmt: skip
@click.option("--host", default=LOOPBACK, show_default=True, help="The address to listen on.")
@click.option("--port", type=PORT, default=8_000, show_default=True, help="0 takes any free one.")
@click.option("--api-key", metavar="KEY", envvar="VOCANT_API_KEY", show_envvar=True)
@click.option("--no-auth", is_flag=True, help="Listen beyond this machine without a key.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="A name that the server goes by.")
@click.option("--allow-origin", metavar="URL", multiple=True, help="A website that may use it.")
@click.option("--wyoming-port", type=PORT, help=f"By default {WYOMING_PORT}, if that is free.")
@click.option(
    "--wyoming-host", metavar="HOST",
    help="Wyoming has no keys, so by default this is loopback, or with --no-auth the --host.",
)  # fmt: skip
@click.option("--no-wyoming", is_flag=True, help="Serve only HTTP.")
@click.option(
    "--max-requests", type=click.IntRange(1), default=32, show_default=True,
    help="So many may be under way. More are answered with 429.",
)  # fmt: skip
@click.option("--transcriber", default="openai/whisper-small", help="For cloning.")
@options.threads
@options.device
def serve(
    models: tuple[str, ...], vocoders: tuple[str, ...], voices: tuple[str, ...],
    host: str, port: int, api_key: str | None, no_auth: bool,
    allow_host: tuple[str, ...], allow_origin: tuple[str, ...],
    wyoming_port: int | None, wyoming_host: str | None, no_wyoming: bool,
    max_requests: int, transcriber: str, threads: int | None, device: str | None,
) -> None:  # fmt: skip
    """Serve OpenAI's speech API, a web page, and Wyoming for Home Assistant."""
    if not all(map(find_spec, EXTRA)):
        raise VocantError("serving needs more libraries: install Vocant with its [server] extra")
    from vocant.server.guard import Access
    from vocant.server.logs import log_discreetly
    from vocant.server.running import Server, is_loopback, listen
    from vocant.server.service import Service

    if api_key is not None and api_key.split() != [api_key]:
        raise click.UsageError("a key cannot be empty, or hold spaces")
    if api_key and no_auth:
        raise click.UsageError("give a key or --no-auth, but not both")
    if not (api_key or no_auth or is_loopback(host)):
        raise click.UsageError(f"others can reach {host}: give --api-key, or else --no-auth")
    origins = [origin.rstrip("/").lower() for origin in allow_origin]
    if not all("://" in origin for origin in origins):
        raise click.UsageError("--allow-origin takes one website, such as https://example.com")

    # Before the models, which may take minutes to download.
    http = listen(host, port)
    wyoming_host = wyoming_host or (host if no_auth or is_loopback(host) else LOOPBACK)
    wyoming = None if no_wyoming else _wyoming_listener(wyoming_host, wyoming_port)
    service = Service(_loaded(models, vocoders, voices, threads, device), max_requests, transcriber)
    server = Server(service, Access(api_key, [host, *allow_host], origins), wyoming)
    log_discreetly()
    gc.freeze()  # a full collection would otherwise pause every stream
    with suppress(KeyboardInterrupt):  # uvicorn raises the signal again once it has stopped
        server.run([http])


def _wyoming_listener(host: str, port: int | None) -> socket.socket | None:
    from vocant.server.running import listen

    try:
        return listen(host, WYOMING_PORT if port is None else port)
    except VocantError as error:
        if port is not None:
            raise
        log.warning("Wyoming is off, until --wyoming-port names another: %s", error)
        return None


def _loaded(
    sources: tuple[str, ...], vocoders: tuple[str, ...], voices: tuple[str, ...],
    threads: int | None, device: str | None,
) -> list[Model]:  # fmt: skip
    from vocant.loading import load
    from vocant.server.models import Model, public_name

    def following(number: int, name: str, values: tuple[str, ...]) -> list[str]:
        owners = click.get_current_context().meta[name]
        return [value for value, owner in zip(values, owners, strict=True) if owner == number]

    names, models = list(map(public_name, sources)), []
    for number, (name, source) in enumerate(zip(names, sources, strict=True)):
        if names.count(name) > 1:
            raise click.UsageError(f"two models would both be called {name}")
        if len(own := following(number, "vocoders", vocoders)) > 1:
            raise click.UsageError("put each -mv after the -m that it belongs to")
        tts = load(source, own[0] if own else None, threads=threads, device=device)
        models.append(model := Model(name, tts, following(number, "voices", voices)))
        model.warm_up()
    return models
