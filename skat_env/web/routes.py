"""Version 1 of the API. Every route runs on the event loop, so tables need no thread locks."""

from typing import Any, Literal, TypeAlias

from fastapi import APIRouter, Depends, Request, Response

from skat_env.game.rulesets import DEFAULT_RULESET, RULESETS, TOURNAMENT, Ruleset, find_ruleset
from skat_env.history import view_from_history
from skat_env.web import schemas
from skat_env.web.coach import Coach
from skat_env.web.coach_schemas import Hint, Review
from skat_env.web.lobby import Lobby
from skat_env.web.problems import ApiError, refusing
from skat_env.web.registry import BotRegistry

State: TypeAlias = schemas.ListState | schemas.TableState

_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.Failure, "description": "Refused; nothing has changed."},
    "5XX": {"model": schemas.Failure, "description": "A search failed or ran out of time."},
}


async def _refuse_unread(request: Request) -> None:
    """The framework would pass over a query parameter or a body that the route does not take."""
    route = request.scope["route"]
    known = [parameter.name for parameter in route.dependant.query_params]
    for name in request.query_params:
        if name not in known:
            body = ["its fields in the JSON body"] if route.body_field else []
            takes = " and ".join([*body, *known]) or "none"
            raise ApiError("malformed_request", f"no query parameter {name!r}; this route takes {takes}")
        if len({*request.query_params.getlist(name)}) > 1:
            raise ApiError("malformed_request", f"the query gives {name} more than one value")
    if not route.body_field and b"".join((await request.body()).split()) not in (b"", b"{}", b"null"):
        raise ApiError("malformed_request", "this route takes no body")


def _router(path: str, tag: str) -> APIRouter:
    checks = [Depends(_refuse_unread)]
    return APIRouter(prefix=f"/api/v1{path}", tags=[tag], dependencies=checks, responses=_FAILURES)


def bot_routes(lineup: BotRegistry) -> APIRouter:
    router = _router("", "Bots")

    @router.get("/bots")
    async def list_bots(ruleset: str | None = None) -> schemas.Bots:
        """The bots that this server was started with. For tournament Skat's, add ?ruleset=tournament."""
        rules = _named_ruleset(ruleset) or DEFAULT_RULESET
        return schemas.Bots(
            bots=[
                schemas.BotInfo(name=name, cheats=lineup.entry(name).cheats) for name in lineup.offered(rules)
            ],
            hint_bot=lineup.adviser(rules, in_match=True),
            levels=lineup.levels(rules),
            rulesets=[each.name for each in RULESETS if lineup.offered(each)],
        )

    @router.post("/act")
    async def act(request: schemas.ActRequest, bot: str | None = None) -> schemas.Decision:
        """A bot's action and probabilities for a seat's view. The server keeps nothing.

        The bot may also be named as ?bot=NAME, so that this route's URL is a bot for skat eval.
        """
        if bot is not None:
            if request.bot not in (None, bot):
                raise ApiError("malformed_request", "the query and the body name different bots")
            request.bot = bot
        rules = _named_ruleset(request.ruleset, request.view.ruleset) or _implied_ruleset(request, lineup)
        if request.view.declarer is None and not rules.has_auction:
            raise ApiError(
                "malformed_request",
                f"view.declarer: this key is missing; only the ruleset {TOURNAMENT.name} does without it",
            )
        history = request.view.model_dump(exclude={"ruleset"}, exclude_none=True)
        with refusing("impossible_view"):
            view = view_from_history(**history, ruleset=rules)
        if view.to_move != view.seat:
            cause = "the round is over" if view.is_over else f"it is seat {view.to_move}'s turn"
            raise ApiError("out_of_turn", f"seat {view.seat} cannot act: {cause}")
        name = lineup.adviser(rules, view.in_match) if request.bot is None else request.bot
        advice = await lineup.advice(name, view)
        return schemas.Decision(
            bot=name,
            action=rules.action_names[advice.action],
            action_id=advice.action,
            probabilities=advice.named_probabilities(),
        )

    return router


def table_routes(lobby: Lobby, lineup: BotRegistry, coach: Coach) -> APIRouter:
    router = _router("/tables", "Tables")

    @router.post("", status_code=201)
    async def open_table(request: schemas.NewTable) -> State:
        """Start a match or a list. The id is the only key to the table, so keep it private."""
        rules = _named_ruleset(request.ruleset) or lineup.ruleset_for(request.opponents or lineup.entries)
        if not (opponents := request.opponents or lineup.offered(rules)[:1] * 2):
            raise ApiError("unknown_bot", f"no bot of this server plays the ruleset {rules.name}")
        length = request.model_dump(
            include={"target", "max_rounds"}, exclude_defaults=True, exclude_none=True
        )
        with refusing("malformed_request"):
            return lobby.open(opponents, rules, **length).state()

    @router.get("/{table_id}")
    async def get_table(table_id: str) -> State:
        """The table as the player sees it."""
        return lobby.find(table_id).state()

    @router.delete("/{table_id}", status_code=204)
    async def close_table(table_id: str) -> None:
        """Give the table up."""
        lobby.close(table_id)

    @router.post("/{table_id}/move")
    async def move(table_id: str, request: schemas.Move) -> State:
        """Make the player's move."""
        table = lobby.find(table_id)
        async with table.lock:
            table.move(request.step, request.actions)
            return table.state()

    @router.post("/{table_id}/bot-move")
    async def bot_move(table_id: str, request: schemas.Step) -> State:
        """Let the bot whose turn it is take one action. So the client sets the pace."""
        table = lobby.find(table_id)
        async with table.lock:
            await table.bot_move(request.step)
            return table.state()

    @router.post("/{table_id}/next-round")
    async def next_round(table_id: str, request: schemas.Step) -> State:
        """Go on from a finished round to the next."""
        table = lobby.find(table_id)
        async with table.lock:
            table.next_round(request.step)
            return table.state()

    @router.get("/{table_id}/hint")
    async def hint(table_id: str, after: Literal["hand"] | None = None) -> Hint:
        """A recommended move, and what each move promises, knowing only what the player knows.

        In the pickup phase, ?after=hand asks which contract to name in a Hand game.
        """
        table = lobby.find(table_id)
        async with table.lock:
            return await table.hint(coach, for_hand_game=after is not None)

    @router.get("/{table_id}/rounds/{number}/review")
    async def review_round(table_id: str, number: int) -> Review:
        """A finished round's turning point, its mistakes, and verdicts on the player's calls and game."""
        table = lobby.find(table_id)
        return await table.review(number, coach)

    @router.post("/{table_id}/rounds/{number}/replay", status_code=201)
    async def replay_round(table_id: str, number: int) -> State:
        """Open a new table for that finished round alone, with the same cards and bots. Nobody wins it."""
        return lobby.open_replay(table_id, number).state()

    @router.get("/{table_id}/record", response_class=Response)
    async def record(table_id: str) -> Response:
        """The finished rounds as JSON Lines, for skat replay and skat analyze."""
        headers = {"content-disposition": 'attachment; filename="skat-match.jsonl"'}
        return Response(lobby.find(table_id).record(), media_type="application/jsonl", headers=headers)

    return router


def _named_ruleset(*names: str | None) -> Ruleset | None:
    with refusing("malformed_request"):
        named = {find_ruleset(name) for name in names if name is not None}
    if len(named) > 1:
        raise ApiError("malformed_request", "the request and its view name different rulesets")
    return named.pop() if named else None


def _implied_ruleset(request: schemas.ActRequest, lineup: BotRegistry) -> Ruleset:
    view = request.view
    if view.declarer is not None:
        return TOURNAMENT if view.auction else DEFAULT_RULESET
    if view.auction is not None or view.phase == "auction":
        return TOURNAMENT
    return lineup.ruleset_for([] if request.bot is None else [request.bot])
