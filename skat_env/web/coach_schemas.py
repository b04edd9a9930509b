"""The JSON of hints and reviews. The descriptions become the OpenAPI docs."""

from pydantic import BaseModel, Field

from skat_env.web.schemas import Call

_ERROR = "Half the width of its 95% interval."


class Prospect(BaseModel):
    """What a search expects of a whole move, knowing only what its seat knows."""

    actions: list[str] = Field(description="Discards come with their contract, and jumps with their bid.")
    win_chance: float = Field(description="That the seat's side wins the round.")
    win_error: float = Field(description=_ERROR)
    points: float = Field(description="What the round can be expected to add to the seat's own score.")
    points_error: float = Field(description=_ERROR)


class Outlook(BaseModel):
    """What a hand is worth in the auction."""

    contract: str = Field(description="The game that the hand is for.")
    limit: int = Field(description="The highest value to bid or hold; 0 for a hand that should pass now.")
    win_chance: float = Field(description="If the seat became the declarer at the value now at stake.")
    win_error: float = Field(description=_ERROR)


class Hint(BaseModel):
    bot: str = Field(description="The hint bot that the server was started with, or the search's policy.")
    actions: list[str] = Field(description="The recommended move: two discards, or one other action.")
    probabilities: dict[str, float] = Field(
        description="How often the bot would choose each first action, the likeliest first."
    )
    moves: list[Prospect] = Field(
        default=[],
        description="The recommended move, and then the others by expected points. "
        "Empty if the search gave no answer.",
    )
    outlook: Outlook | None = Field(default=None, description="In the auction only.")
    belief: list[list[float]] = Field(
        default=[],
        description="For each card id, its chances of lying with seat 1, with seat 2 and in the skat, from "
        "the player's view alone. A card that the player has seen has zeros.",
    )
    step: int = Field(default=0, description="The table's step, for which the hint holds.")


class Position(BaseModel):
    """What the seat to move had before it."""

    seat: int
    phase: str
    trick: int | None = Field(description="Counts from 1.")
    hand: list[str] = Field(description="The seat's cards before the move.")
    lying: list[str] = Field(description="The cards that already lay in the trick.")
    declarer: int | None
    contract: str | None
    auction: list[Call]
    bid: int = Field(description="The highest so far, or 0.")
    next_bid: int | None
    is_hand: bool
    announcement: str | None


class Mistake(Position):
    action: str
    best: list[str] = Field(description="The actions that would have cost nothing.")
    cost: int = Field(description="In card points, or a tournament game's value, with best play afterwards.")
    decisive: bool = Field(description="It turned a won round into a lost one.")


class Moment(Mistake):
    """A whole move that cost points. As in a hint, the discards and their contract are one move."""

    chosen: list[str]
    better: list[list[str]] = Field(description="Whole moves that would have cost nothing.")


class Foresight(BaseModel):
    """The turning point as a hint's search sees it, knowing only what the seat knew."""

    could_have_known: bool = Field(
        description="The better move's chance was higher beyond the errors, and the chosen one not advised."
    )
    was_advised: bool = Field(description="The search would have chosen the same move.")
    chosen: Prospect
    better: Prospect = Field(description="The most promising of the moves that would have won.")


class Verdict(Position):
    """One of the player's moves before the first trick, as a hint's search sees it."""

    chosen: Prospect
    advised: Prospect
    is_fault: bool = Field(description="The advised move promised more points, beyond the errors.")
    outlook: Outlook | None = Field(description="In the auction only.")


class Review(BaseModel):
    round: int
    passed_in: bool
    won: bool
    could_have_won: bool = Field(description="At some time the player's side could force a win.")
    mistakes: list[Mistake] = Field(description="Of all three seats, in order.")
    moments: list[Moment] = Field(default=[], description="The same mistakes as whole moves.")
    turning_point: Moment | None = Field(
        default=None, description="Where the losers gave away their last chance."
    )
    foresight: Foresight | None = None
    verdicts: list[Verdict] = Field(
        description="On the player's highest bid or hold, its pass, and each step of its declaration."
    )
