"""Version 1 of the API. Every route runs on the event loop, so tables need no thread locks."""

from typing import Any

from fastapi import APIRouter, Response

from skat_env.errors import SkatError
from skat_env.history import view_from_history
from skat_env.notation import ACTION_NAMES
from skat_env.web import schemas
from skat_env.web.lobby import Lobby
from skat_env.web.problems import ApiError
from skat_env.web.registry import BotRegistry
from skat_env.web.workers import Workers

_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Failure, "description": "Refused; nothing has changed."},
    "5XX": {"model": schemas.Failure, "description": "A search failed or ran out of time."},
}


def bot_routes(lineup: BotRegistry) -> APIRouter:
    router = APIRouter(prefix="/api/v1", tags=["Bots"], responses=_FAILURES)

    @router.get("/bots")
    async def list_bots() -> schemas.Bots:
        """The bots that this server was started with."""
        bots = [schemas.BotInfo(name=name, cheats=entry.cheats) for name, entry in lineup.entries.items()]
        return schemas.Bots(bots=bots, hint_bot=lineup.hint_name)

    @router.post("/act")
    async def act(request: schemas.ActRequest) -> schemas.Decision:
        """A bot's action and probabilities for a seat's view. The server keeps nothing."""
        try:
            view = view_from_history(**request.view.model_dump())
        except SkatError as error:
            raise ApiError("impossible_view", str(error)) from None
        if view.to_move != view.seat:
            cause = "the round is over" if view.is_over else f"it is seat {view.to_move}'s turn"
            raise ApiError("out_of_turn", f"seat {view.seat} cannot act: {cause}")
        name = lineup.hint_name if request.bot is None else request.bot
        advice = await lineup.advice(name, view)
        return schemas.Decision(
            bot=name,
            action=ACTION_NAMES[advice.action],
            action_id=advice.action,
            probabilities=advice.named_probabilities(),
        )

    return router


def table_routes(lobby: Lobby, lineup: BotRegistry, workers: Workers) -> APIRouter:
    router = APIRouter(prefix="/api/v1/tables", tags=["Tables"], responses=_FAILURES)

    @router.post("", status_code=201)
    async def open_table(request: schemas.NewTable) -> schemas.TableState:
        """Start a match. The id is the only key to the table, so keep it private."""
        return lobby.open(request.opponents or [next(iter(lineup.entries))] * 2, request.target).state()

    @router.get("/{table_id}")
    async def get_table(table_id: str) -> schemas.TableState:
        """The table as the player sees it."""
        return lobby.find(table_id).state()

    @router.delete("/{table_id}", status_code=204)
    async def close_table(table_id: str) -> None:
        """Give the table up."""
        lobby.close(table_id)

    @router.post("/{table_id}/move")
    async def move(table_id: str, request: schemas.Move) -> schemas.TableState:
        """Make the player's move."""
        table = lobby.find(table_id)
        async with table.lock:
            table.move(request.step, request.actions)
            return table.state()

    @router.post("/{table_id}/bot-move")
    async def bot_move(table_id: str, request: schemas.Step) -> schemas.TableState:
        """Let the bot whose turn it is take one action. So the client sets the pace."""
        table = lobby.find(table_id)
        async with table.lock:
            await table.bot_move(request.step)
            return table.state()

    @router.post("/{table_id}/next-round")
    async def next_round(table_id: str, request: schemas.Step) -> schemas.TableState:
        """Go on from a finished round to the next."""
        table = lobby.find(table_id)
        async with table.lock:
            table.next_round(request.step)
            return table.state()

    @router.get("/{table_id}/hint")
    async def hint(table_id: str) -> schemas.Hint:
        """What the hint bot would do, knowing only what the player knows."""
        table = lobby.find(table_id)
        async with table.lock:
            return await table.hint()

    @router.get("/{table_id}/rounds/{number}/review")
    async def review_round(table_id: str, number: int) -> schemas.Review:
        """The moves of a finished round that cost points, judged with all cards open."""
        table = lobby.find(table_id)
        return await table.review(number, workers)

    @router.get("/{table_id}/record", response_class=Response)
    async def record(table_id: str) -> Response:
        """The finished rounds as JSON Lines, for skat replay and skat analyze."""
        headers = {"content-disposition": 'attachment; filename="skat-match.jsonl"'}
        return Response(lobby.find(table_id).record(), media_type="application/jsonl", headers=headers)

    return router
