"""`create_app`: the page, the API and its docs as one ASGI application."""

import mimetypes
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from pathlib import Path

import anyio
from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from skat_env.bots import Bot
from skat_env.bots.advice import legal_move
from skat_env.bots.base import plays
from skat_env.bots.loading import is_external
from skat_env.game import Game, Match
from skat_env.game.rulesets import RULESETS
from skat_env.game.seeds import Seed
from skat_env.history import history_of, view_from_history
from skat_env.records import first_position
from skat_env.web.api_docs import docs_page
from skat_env.web.coach import Coach, judged_moves
from skat_env.web.estimates import judged_view
from skat_env.web.guard import Guard
from skat_env.web.hosts import OwnHosts
from skat_env.web.limits import Limits
from skat_env.web.lobby import Lobby
from skat_env.web.problems import ApiError, failure_kept_private, handle_errors
from skat_env.web.registry import BotRegistry, Entry, ask_by_spec
from skat_env.web.review import judged_review
from skat_env.web.routes import bot_routes, table_routes
from skat_env.web.snapshot import round_result
from skat_env.web.table import PLAYER
from skat_env.web.workers import Workers

STATIC = Path(__file__).with_name("static")
_WARM_UP_SECONDS = 300
_WARM_UP_PLAYS = (0, 21)  # A search of the last tricks uses kernels of its own.


def create_app(
    bots: Iterable[str] = (),
    hint_bot: str | None = None,
    limits: Limits | None = None,
    seed: Seed = None,
    warm_up: bool = True,
    allowed_hosts: Iterable[str] = (),
    move_timeout: float | None = None,
) -> FastAPI:
    """Each bot is `SPEC` or `NAME=SPEC`. A seed fixes the deals, so it is for tests only.

    The server answers under `localhost`, any IP address, and the names in `allowed_hosts`, such as a proxy's.
    A `cmd:` or `http:` bot has `move_timeout` seconds for a decision, by default as long as a search.
    Tables live in this process's memory: run one server process, not several.
    """
    limits, hosts = limits or Limits(), OwnHosts(allowed_hosts)
    workers = Workers(limits)
    move_timeout = limits.search_seconds if move_timeout is None else move_timeout
    lineup = BotRegistry(bots, hint_bot, workers, seed, move_timeout)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(workers.pool):
            async with anyio.create_task_group() as tasks:
                if warm_up:
                    tasks.start_soon(_warm_up_searches, lineup, workers, _warm_up_instant_bots(lineup))
                yield
                tasks.cancel_scope.cancel()

    # The stock docs pages load their scripts from another site.
    app = FastAPI(title="Skat bot API", version="1", docs_url=None, redoc_url=None, lifespan=lifespan)
    lobby = Lobby(lineup, limits, seed)
    app.state.lobby, app.state.workers = lobby, workers
    app.add_middleware(Guard, hosts=hosts, request_bytes=limits.request_bytes)
    handle_errors(app)
    app.include_router(bot_routes(lineup))
    app.include_router(table_routes(lobby, lineup, Coach(lineup)))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return HTMLResponse(docs_page(app.openapi()))

    # Windows may call .js plain text, and browsers refuse such a module.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


def _play_round(bot: Bot, game: Game) -> Game:
    while not game.is_over:
        game.apply(legal_move(bot, game))
    return game


def _games_for(entry: Entry) -> list[Game]:
    return [Game.deal(seed=0, ruleset=ruleset) for ruleset in RULESETS if plays(entry.bot, ruleset)]


def _warm_up_instant_bots(lineup: BotRegistry) -> list[Game]:
    """Load their kernels and a table's before the first request. Return a finished round of each ruleset."""
    for entry in lineup.all_entries():
        for game in _games_for(entry) if entry.is_instant else ():
            _play_round(entry.bot, game)
    finished = []
    for ruleset in RULESETS:
        match = Match(seed=0, max_rounds=2, ruleset=ruleset)
        view_from_history(**history_of(match.view(match.to_move or 0))).sample_games(1, seed=0)
        while not match.is_over:
            match.apply(legal_move(lineup.stand_in, match.game))
        round_result(match.game)
        finished.append(match.game)
    return finished


def _warm_up_coach(finished: Game) -> None:
    judged_review(finished, finished.declarer or PLAYER)
    game = first_position(finished)
    for action in finished.actions:
        if game.phase == "play" and len(game.plays) in _WARM_UP_PLAYS:
            judged_moves(judged_view(game))
        game.apply(action)


async def _warm_up_searches(lineup: BotRegistry, workers: Workers, finished: list[Game]) -> None:
    """Load or compile the searches' kernels before a request has to wait for them."""
    run = partial(workers.run_at_once, _WARM_UP_SECONDS)
    jobs = [partial(run, _warm_up_coach, game) for game in finished]
    for entry in lineup.all_entries():
        if not entry.is_instant and not is_external(entry.spec):
            jobs += [partial(run, ask_by_spec, entry.spec, _play_round, game) for game in _games_for(entry)]
    for job in jobs:
        with suppress(ApiError), failure_kept_private("warming up"):
            await job()
