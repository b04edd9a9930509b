"""The JSON that the API takes and gives. The descriptions become the OpenAPI docs."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema
from pydantic_core import core_schema

from skat_env.game.settings import DEFAULT_TARGET

# Without its own message, a wrong type is reported once for each member of the union.
_NAME_OR_ID = core_schema.union_schema(
    [core_schema.str_schema(strict=True), core_schema.int_schema(strict=True)],
    custom_error_type="name_or_id",
    custom_error_message="Input should be a name, such as CJ, or an id",
)
NameOrId = Annotated[str | int, GetPydanticSchema(lambda *_: _NAME_OR_ID)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class View(Body):
    """What the seat to move knows. A card is a name, such as CJ or H10, or an id from 0 to 31."""

    seat: int = Field(description="The seat to move: 0, 1 or 2.")
    hand: list[NameOrId] = Field(description="The cards that it holds now.")
    declarer: int
    contract: str | None = Field(None, description="clubs, spades, hearts, diamonds or grand, once named.")
    plays: list[NameOrId] = Field([], description="The cards played in this round, in order.")
    discards: list[NameOrId] = Field([], description="For the declarer only: the discards so far.")
    skat: list[NameOrId] = Field([], description="For the declarer only: the two cards picked up.")
    leader: int | None = Field(None, description="Who leads the first trick; by default the declarer.")
    scores: list[int] | None = Field(None, description="In a match: the three public scores now.")
    target: int | None = Field(None, description="In a match: the score that wins it.")
    max_rounds: int | None = Field(None, description="In a match: the round limit.")
    round_index: int | None = Field(None, description="In a match: how many rounds came before this one.")
    phase: str | None = Field(None, description="discard, contract or play. It is only checked.")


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
        None, description="One of the server's bots; by default the one that gives hints."
    )
    view: View


class NewTable(Body):
    opponents: Annotated[list[str], Field(min_length=2, max_length=2)] | None = Field(
        None, description="The bots for seats 1 and 2; by default the server's first bot."
    )
    target: int = Field(DEFAULT_TARGET, ge=1, le=1000, description="The score that wins the match.")


class Step(Body):
    step: int = Field(description="The table's step as last seen. Any other is refused, and so is a repeat.")


class Move(Step):
    actions: list[NameOrId] = Field(
        min_length=1, max_length=2, description="The two discards together, or a contract, or a card."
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
    bots: list[BotInfo] = Field(description="The first is the default opponent.")
    hint_bot: str


class Decision(BaseModel):
    bot: str
    action: str = Field(description="A card or a contract.")
    action_id: int
    probabilities: dict[str, float] = Field(description="For each legal action, the likeliest first.")


class Hint(BaseModel):
    bot: str
    actions: list[str] = Field(description="A whole move: two discards, a contract or a card.")
    probabilities: dict[str, float] = Field(description="For the move's first action, the likeliest first.")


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
    declarer: int
    contract: str
    discards: list[str]
    declarer_points: int
    defender_points: int
    declarer_won: bool
    gains: list[int] = Field(description="What each seat added to its score.")


class TableState(BaseModel):
    """All that the player, who has seat 0, may know."""

    id: str
    step: int = Field(description="Grows by one with each change.")
    opponents: list[str]
    target: int
    round: int = Field(description="Counts from 1.")
    phase: str = Field(description="discard, contract, play or over.")
    declarer: int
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
    results: list[RoundResult] = Field(description="The finished rounds.")
    winners: list[int] = Field(description="Empty until the match is over.")
    stand_in: bool = Field(description="The last move's bot failed or ran out of time, so heuristic made it.")


class Mistake(BaseModel):
    seat: int
    phase: str
    trick: int | None = Field(description="Counts from 1.")
    lying: list[str] = Field(description="The cards that already lay in the trick.")
    action: str
    best: list[str] = Field(description="The actions that would have cost nothing.")
    cost: int = Field(description="In card points, with best open-card play afterwards.")
    decisive: bool = Field(description="It turned a won round into a lost one.")


class Review(BaseModel):
    round: int
    won: bool
    could_have_won: bool = Field(description="At some time the player's side could force a win.")
    mistakes: list[Mistake] = Field(description="Of all three seats, in order.")
