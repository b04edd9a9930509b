"""The JSON that the API takes and gives. The descriptions become the OpenAPI docs."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema
from pydantic_core import core_schema

from skat_env.game.settings import DEFAULT_TARGET, MAX_ROUNDS

# Without its own message, a wrong type is reported once for each member of the union.
_NAME_OR_ID = core_schema.union_schema(
    [core_schema.str_schema(strict=True), core_schema.int_schema(strict=True)],
    custom_error_type="name_or_id",
    custom_error_message="Input should be a name, such as CJ, or an id",
)
NameOrId = Annotated[str | int, GetPydanticSchema(lambda *_: _NAME_OR_ID)]
_TEXT_OR_LIST = core_schema.union_schema(
    [core_schema.str_schema(strict=True), core_schema.list_schema(_NAME_OR_ID, strict=True)],
    custom_error_type="text_or_list",
    custom_error_message="Input should be one text, or a list of names and ids",
)
TextOrList = Annotated[str | list[str | int], GetPydanticSchema(lambda *_: _TEXT_OR_LIST)]
_RULESETS = "dealer-declares or tournament. By default the former, unless the bots or an auction rule it out."


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class View(Body):
    """What the seat to move knows. Cards are one text, or a list of names, such as CJ, or ids, 0 to 31."""

    seat: int = Field(description="The seat to move: 0, 1 or 2.")
    hand: TextOrList = Field(description="The cards that it holds now.")
    declarer: int | None = Field(None, description="In tournament Skat it follows from the auction.")
    contract: str | None = Field(
        None, description="clubs, spades, hearts, diamonds, grand or null, once named."
    )
    plays: TextOrList | None = Field(None, description="The cards played in this round, in order.")
    discards: TextOrList | None = Field(None, description="For the declarer only: the discards so far.")
    skat: TextOrList | None = Field(None, description="For the declarer only: the two cards picked up.")
    leader: int | None = Field(
        None, description="Who leads first; by default the declarer, or forehand in seat 0."
    )
    scores: list[int] | None = Field(None, description="In a match: the three public scores now.")
    target: int | None = Field(None, description="In a match: the score that wins it.")
    max_rounds: int | None = Field(None, description="In a match: the round limit.")
    round_index: int | None = Field(None, description="In a match: how many rounds came before this one.")
    phase: str | None = Field(None, description="As in a table's state. It is only checked.")
    ruleset: str | None = Field(None, description="It may stand here or in the request.")
    auction: TextOrList | None = Field(
        None, description="In tournament Skat: the calls, such as 18 y 20 p p."
    )
    is_hand: bool | None = Field(None, description="In tournament Skat, once the declarer has chosen.")
    announcement: str | None = Field(None, description="plain, schneider, schwarz or ouvert, once made.")
    open_hand: TextOrList | None = Field(None, description="The declarer's cards in an Ouvert.")


_ACT_EXAMPLE: dict[str, Any] = {
    "view": {
        "seat": 1,
        "hand": ["SJ", "HA", "H9", "CA", "CT", "C7", "SK", "S8", "DQ", "D7"],
        "declarer": 0,
        "contract": "hearts",
        "plays": ["CJ"],
    }
}


class ActRequest(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [_ACT_EXAMPLE]})

    bot: str | None = Field(
        None, description="One of the server's bots; by default the one that gives hints in the view's game."
    )
    view: View
    ruleset: str | None = Field(None, description=_RULESETS)
    legal: TextOrList | None = Field(None, description="An http: bot is sent this. The view says the same.")
    game: NameOrId | None = Field(None, description="An http: bot is sent this. This server needs no id.")


class NewTable(Body):
    opponents: Annotated[list[str], Field(min_length=2, max_length=2)] | None = Field(
        None, description="The bots for seats 1 and 2; by default the server's first bot for the ruleset."
    )
    target: int | None = Field(
        DEFAULT_TARGET, ge=1, le=1000, description="The score that wins a match. A list has none."
    )
    ruleset: str | None = Field(None, description=_RULESETS)
    max_rounds: int | None = Field(
        None,
        ge=1,
        le=MAX_ROUNDS,
        description="A list's length, by default 36; or a match's limit, by default 12.",
    )


class Step(Body):
    step: int = Field(description="The table's step as last seen. Any other is refused, and so is a repeat.")


class Move(Step):
    actions: list[NameOrId] = Field(
        min_length=1,
        max_length=2,
        description="The two discards together, or one other action. hand may come with its contract.",
    )


class Problem(BaseModel):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="The cause, in English.")


class Failure(BaseModel):
    error: Problem


class BotInfo(BaseModel):
    name: str
    cheats: bool = Field(description="It sees all cards, so it can only be an opponent.")


class Bots(BaseModel):
    bots: list[BotInfo] = Field(description="Those that play the ruleset. The first is the default opponent.")
    hint_bot: str
    levels: dict[str, str] = Field(description="Which of them is strong, medium and easy.")
    rulesets: list[str] = Field(description="All for which the server has a bot.")


class Decision(BaseModel):
    bot: str
    action: str = Field(description="A card, a contract, or a tournament action such as pass.")
    action_id: int
    probabilities: dict[str, float] = Field(description="For each legal action, the likeliest first.")


class HeldCard(BaseModel):
    card: str
    legal: bool
    trump: bool
    from_skat: bool


class Play(BaseModel):
    seat: int
    card: str


class ShownTrick(BaseModel):
    plays: list[Play]
    winner: int | None
    points: int


class RoundResult(BaseModel):
    declarer: int | None = Field(description="Null only for a tournament deal that was passed in.")
    contract: str | None
    discards: list[str]
    declarer_points: int
    defender_points: int
    declarer_won: bool | None
    gains: list[int] = Field(description="What each seat added to its score.")


class DealResult(RoundResult):
    """The result of a tournament deal. A Hand game's discards are its skat."""

    bid: int
    is_hand: bool
    announcement: str | None
    declarer_tricks: int
    matadors: int = Field(description="Positive for with, negative for without, and 0 in Null.")
    is_overbid: bool
    value: int = Field(description="As the score sheet has it: a lost game's is doubled and negative.")
    worth: int = Field(default=0, description="The value before a lost game's is doubled.")
    base_value: int | None = Field(default=None, description="Null games have none.")
    steps: dict[str, int] = Field(
        default={}, description="The multiplier after each step, such as game or Hand."
    )


class Call(BaseModel):
    seat: int
    action: str = Field(description="bid, hold or pass.")
    value: int = Field(description="The highest bid once the call is made, or 0.")


class TableState(BaseModel):
    """All that the player, who has seat 0, may know."""

    id: str
    step: int = Field(description="Grows by one with each change.")
    opponents: list[str]
    target: int | None = Field(description="A tournament list has none.")
    round: int = Field(description="Counts from 1.")
    phase: str = Field(
        description="discard, contract, play or over; in a list also auction, pickup, announcement."
    )
    declarer: int | None = Field(description="Null until an auction is won.")
    contract: str | None
    to_move: int | None
    hand: list[HeldCard] = Field(description="Sorted for the contract.")
    hand_sizes: list[int] = Field(description="How many cards each seat holds, the skat aside.")
    contracts: list[str] = Field(description="The contracts that the player may name now.")
    must_follow: str | None = Field(description="The suit, or trumps, that rules out some of the hand.")
    discards: list[str]
    trick: ShownTrick | None = Field(description="The unfinished trick.")
    last_trick: ShownTrick | None
    trick_points: list[int]
    scores: list[int]
    results: Sequence[RoundResult] = Field(description="The finished rounds.")
    winners: list[int] = Field(description="Empty until the match is over.")
    stand_in: bool = Field(description="The last move's bot failed or ran out of time, so heuristic made it.")
    replay_of: str | None = Field(
        default=None, description="For a round that is played again, the id of the table that it is from."
    )


class HandGame(BaseModel):
    """What the player may name after the action hand."""

    choices: list[str]
    null_is_ouvert: bool


class ListState(TableState):
    """A table that plays tournament Skat."""

    results: Sequence[DealResult] = Field(description="The finished deals.")
    ruleset: str
    max_rounds: int = Field(description="How many deals the list has.")
    positions: list[str] = Field(description="For each seat: forehand, middlehand or rearhand.")
    auction: list[Call]
    bid: int = Field(description="The highest so far, or 0.")
    next_bid: int | None = Field(description="What the action bid would name.")
    choices: list[str] = Field(description="The player's legal actions, other than cards.")
    null_is_ouvert: bool = Field(description="The player may name Null now, but at this bid only open.")
    hand_game: HandGame | None = Field(description="While the player chooses between pickup and hand.")
    is_hand: bool
    announcement: str | None
    open_hand: list[str] = Field(description="The declarer's cards in an Ouvert, or after an early end.")
