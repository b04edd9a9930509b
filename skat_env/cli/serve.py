"""`skat serve`."""

import logging
import socket
from typing import Annotated

import typer

from skat_env.cli.common import refuse_idle_timeout, require_extra
from skat_env.cli.stopping import handling_signals
from skat_env.errors import SkatError
from skat_env.web.limits import Limits

_SECONDS_TO_FINISH = 3  # For open requests, once the server is told to stop.


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    bot: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]BOT",
            help="A bot to offer; repeat it for more. By default, all shipped bots but oracle.",
        ),
    ] = None,
    hint_bot: Annotated[
        str | None,
        typer.Option(metavar="BOT", help="Gives hints. By default a search on the strongest policy."),
    ] = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets a phone on your network join.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name to answer under, such as a proxy's; repeat it for more."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    max_tables: Annotated[int, typer.Option(help="How many tables may be open.")] = Limits.max_tables,
    idle_minutes: Annotated[float, typer.Option(help="When an idle table expires.")] = Limits.idle_minutes,
    search_seconds: Annotated[float, typer.Option(help="When a search is stopped.")] = Limits.search_seconds,
    workers: Annotated[int, typer.Option(help="Searches that each bot may run at once.")] = Limits.workers,
    seed: Annotated[int | None, typer.Option(min=0, help="Fixes the deals, for tests.")] = None,
    move_timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="For each decision of a cmd: or http: bot; by default a search's."
        ),
    ] = None,
) -> None:
    """Serve a table for the browser, and the bots over HTTP."""
    require_extra("web")
    limits = Limits(max_tables, idle_minutes, search_seconds=search_seconds, workers=workers)
    with _listen(host, port) as listener:
        import uvicorn

        from skat_env.web.app import create_app
        from skat_env.web.hosts import needs_no_dns
        from skat_env.web.registry import name_and_spec

        named = filter(None, [*(bot or ()), hint_bot])
        refuse_idle_timeout(move_timeout, (name_and_spec(text)[1] for text in named))
        names = [*(allow_host or ()), *([host] if host and not needs_no_dns(host) else [])]
        app = create_app(bot or (), hint_bot, limits, seed, allowed_hosts=names, move_timeout=move_timeout)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        # An access log would hold table ids, which are the keys to the tables.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            timeout_keep_alive=30,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        logging.getLogger("uvicorn.error").addFilter(_is_no_cancelled_request)
        server = uvicorn.Server(config)
        with handling_signals(server.handle_exit):
            typer.echo(f"Play at {address}/ and read the API at {address}/docs. Ctrl+C stops the server.")
            server.run([listener])


def _is_no_cancelled_request(record: logging.LogRecord) -> bool:
    """A request that is cut off when the server stops needs no traceback."""
    from asyncio import CancelledError

    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))


def _listen(host: str, port: int) -> socket.socket:
    """Bind here, because uvicorn would report a taken port with a log line and its own exit status."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise SkatError(
            f"cannot listen on {host} port {port}: {cause}; try another --port or --host"
        ) from None
    # Connections inherit this. Without it, the body of each answer waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
