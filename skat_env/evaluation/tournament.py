"""What an evaluation finds in tournament Skat. Rates are fractions, and all else is in tournament points."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from skat_env.engine.state import NOBODY, NUM_SEATS, OUVERT
from skat_env.engine.types import Structs
from skat_env.evaluation.edges import leads, of_the_bot
from skat_env.evaluation.intervals import estimate_points
from skat_env.evaluation.results import MatchWins, Result, RoleGains, win_interval
from skat_env.evaluation.schedule import BOT, OPPONENT
from skat_env.game.rulesets import TOURNAMENT


@dataclass(frozen=True)
class Games:
    """Some games, from the declarer's side. With no games there are no rates."""

    games: int
    share: float | None = None
    """Of all games in this role."""
    mean_value: float | None = None
    """As the score sheet has it: a lost game's is doubled and negative."""
    win_rate: float | None = None
    win_rate_low: float | None = None
    win_rate_high: float | None = None

    @classmethod
    def of(cls, rounds: Structs, total: int) -> Self:
        if not len(rounds):
            return cls(0, 0.0 if total else None)
        value, won = (float(rounds[field].mean()) for field in ("value", "won"))
        return cls(len(rounds), len(rounds) / total, value, won, *win_interval(rounds))


def by_game(rounds: Structs) -> dict[str, Games]:
    """All games among these rounds, those of each contract, and across the contracts Hand and Ouvert."""
    games = rounds[rounds["declarer_place"] != NOBODY]
    parts = {
        "all": games,
        **{name: games[games["contract"] == index] for index, name in enumerate(TOURNAMENT.contract_names)},
        "hand": games[games["is_hand"]],
        "ouvert": games[games["announcement"] == OUVERT],
    }
    return {name: Games.of(part, len(games)) for name, part in parts.items()}


@dataclass(frozen=True, kw_only=True)
class _Points(Result[Games]):
    ruleset: ClassVar = TOURNAMENT

    edge: float
    """`points` minus `opponent_points`."""
    edge_low: float
    edge_high: float
    points: float
    """The bot's mean for a deal."""
    opponent_points: float
    """The mean of its opponents at the same tables."""
    passed_share: float
    declarer_share: float
    """Of all rounds, those that the bot declared."""
    declarer_win_rate: float | None
    defender_win_rate: float | None
    contract_shares: dict[str, float]
    """How often the bot named each contract, when it declared."""


@dataclass(frozen=True, kw_only=True)
class TournamentResult(_Points):
    kind: ClassVar[str] = "deals"

    deals: int
    """Each is played three times."""


@dataclass(frozen=True, kw_only=True)
class ListResult(MatchWins, _Points):
    kind: ClassVar[str] = "matches"


@dataclass(frozen=True, kw_only=True)
class TournamentResponseResult(RoleGains, _Points):
    kind: ClassVar[str] = "response"


def points_figures(rounds: Structs) -> dict[str, Any]:
    """What all these results hold, from rounds [deal or list, seating, round] under `EACH_SEAT`."""
    # The three seatings share their cards, so together they are one sample.
    edge = estimate_points(of_the_bot(leads(rounds)).mean(axis=(1, 2)), deals_each=rounds.shape[2])
    own = of_the_bot(rounds["gains"])
    declared, defended = (by_game(rounds[rounds["declarer_role"] == role]) for role in (BOT, OPPONENT))
    lost = defended["all"].win_rate
    return {
        **edge.fields("edge"),
        "points": float(own.mean()),
        "opponent_points": float((rounds["gains"].sum(axis=-1) - own).mean() / (NUM_SEATS - 1)),
        "passed_share": float(np.mean(rounds["declarer_place"] == NOBODY)),
        "declarer_share": declared["all"].games / rounds.size,
        "declarer_win_rate": declared["all"].win_rate,
        "defender_win_rate": None if lost is None else 1 - lost,
        "contract_shares": {name: declared[name].share or 0.0 for name in TOURNAMENT.contract_names},
        "roles": {"declarer": declared, "defender": defended},
    }


def response_figures(rounds: Structs) -> dict[str, Any]:
    """From rounds [deal, seating] under `EACH_SEAT` and then self-play, in which the leads add up to zero."""
    figures = points_figures(rounds[:, :NUM_SEATS, None])
    figures["roles"]["self_play"] = by_game(rounds[:, NUM_SEATS])
    declares = rounds["declarer_place"][..., None] == np.arange(NUM_SEATS)
    for name, is_in_role in (("gain", True), ("declarer_gain", declares), ("defender_gain", ~declares)):
        in_role = leads(rounds) * is_in_role
        figures |= estimate_points((of_the_bot(in_role) - in_role[:, NUM_SEATS]).mean(axis=1)).fields(name)
    return figures
