"""`Measure`: how a ruleset's bots are seated, scored and rated, and the words for it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.game_value import DEFENDER_BONUS
from skat_env.engine.state import NOBODY, NUM_SEATS
from skat_env.engine.types import Structs
from skat_env.evaluation import results
from skat_env.evaluation.batch import BOT, OPPONENT, Seating
from skat_env.evaluation.results import by_contract, by_game
from skat_env.evaluation.statistics import (
    Estimate,
    Floats,
    Pair,
    estimate_mean,
    estimate_percentage,
    estimate_points,
    fit_elo_ratings,
    fit_point_ratings,
)
from skat_env.game.match import MOST_LOST
from skat_env.game.rulesets import DEALER_DECLARES, TOURNAMENT, Ruleset
from skat_env.starts import DEAL, check_start_at

Outcomes: TypeAlias = NDArray[Any]
"""[deal, ...]: all that a measure's edge and ratings need to know of each deal."""

EACH_SEAT = ((BOT, OPPONENT, OPPONENT), (OPPONENT, BOT, OPPONENT), (OPPONENT, OPPONENT, BOT))
EACH_SIDE = ((BOT, OPPONENT, OPPONENT), (OPPONENT, BOT, BOT))
_SIXTHS = 6
"""An edge in tournament points is a mean of three halves, so its sixths are whole."""


class Measure(ABC):
    """Every edge takes one way: rounds [deal, seating], `outcomes`, `samples`, `estimate`."""

    seatings: tuple[Seating, ...]
    round_fields: tuple[str, ...]
    """All that a result on single deals needs to know of a round."""
    bound: float
    """No edge lies further from zero."""
    is_symmetric: bool
    """Whether the opponent's edge is the negative of the bot's, so that a pair need not play both ways."""
    why_no_partner: str | None = None

    unit: str
    unit_suffix: str
    """What follows an edge in a sentence."""
    matches_name: str
    first_turn: str
    """What the player in the first place does."""
    rating_unit: str
    rating_decimals: int
    rating_note: str

    @abstractmethod
    def outcomes(self, rounds: Structs) -> Outcomes: ...

    @abstractmethod
    def samples(self, outcomes: Outcomes) -> Floats:
        """[deal]: the bot's edge on each deal. Its seatings share their cards, so they are one sample."""

    def samples_of(self, rounds: Structs) -> Floats:
        return self.samples(self.outcomes(rounds))

    @abstractmethod
    def estimate(self, samples: Floats) -> Estimate: ...

    def edge(self, outcomes: Outcomes) -> Estimate:
        return self.estimate(self.samples(outcomes))

    @abstractmethod
    def role_samples(self, rounds: Structs, self_play: Structs) -> Iterator[Floats]:
        """Split the samples into the gains over the opponent's self-play as declarer, and as defender."""

    @abstractmethod
    def fit_ratings(self, pairings: Mapping[Pair, Outcomes], count: int, anchor: int) -> list[Estimate]: ...

    @abstractmethod
    def encode(self, outcomes: Outcomes) -> dict[str, Any]:
        """The outcomes as a pairing's file holds them."""

    @abstractmethod
    def decode(self, stored: Mapping[str, Any], deals: int) -> Outcomes:
        """The reverse of `encode`. Another number of deals raises `ValueError`."""

    @abstractmethod
    def deal_result(self, rounds: Structs, **fields: Any) -> results.AnyDealResult:
        """Each kind of result takes the `fields` that all rulesets share, and adds this one's own."""

    @abstractmethod
    def match_result(self, rounds: Structs, target: int, **fields: Any) -> results.AnyMatchResult:
        """Matches can differ in length, so these rounds are flat: ordered by match, seating and round."""

    @abstractmethod
    def response_result(
        self, rounds: Structs, self_play: Structs, **fields: Any
    ) -> results.AnyResponseResult: ...


class WinRate(Measure):
    """The bot's win rate as the declarer, minus the opponent's on the same cards."""

    seatings = EACH_SIDE
    round_fields = ("declarer_role", "contract", "won", "points")
    bound = 100.0
    is_symmetric = True

    unit, unit_suffix = "percentage points", ""
    matches_name, first_turn = "matches", "declares"
    rating_unit, rating_decimals = "on the Elo scale", 0
    rating_note = (
        "On the Elo scale: 400 points multiply a declarer's odds of winning by ten. An edge is a bot's win "
        "rate as the\ndeclarer minus its opponent's on the same cards, in percentage points."
    )

    estimate = staticmethod(estimate_percentage)
    fit_ratings = staticmethod(fit_elo_ratings)

    def outcomes(self, rounds: Structs) -> Outcomes:
        """[deal, seating]: whether the declarer won."""
        return rounds["won"].copy()

    def samples(self, outcomes: Outcomes) -> Floats:
        return np.asarray(100.0 * outcomes[:, 0] - 100.0 * outcomes[:, 1])

    def role_samples(self, rounds: Structs, self_play: Structs) -> Iterator[Floats]:
        declared, defended = rounds["won"].T
        yield 100.0 * declared - 100.0 * self_play["won"]
        yield 100.0 * self_play["won"] - 100.0 * defended

    def encode(self, outcomes: Outcomes) -> dict[str, Any]:
        return {"declarer_won": [np.packbits(seating).tobytes().hex() for seating in outcomes.T]}

    def decode(self, stored: Mapping[str, Any], deals: int) -> Outcomes:
        packed = np.array([list(bytes.fromhex(seating)) for seating in stored["declarer_won"]], np.uint8)
        if packed.shape != (len(self.seatings), (deals + 7) // 8):
            raise ValueError("the file holds other deals")
        return np.unpackbits(packed, axis=1, count=deals).T.astype(bool)

    def deal_result(self, rounds: Structs, **fields: Any) -> results.DealResult:
        declared, defended = rounds.T
        points_edge = estimate_mean(declared["points"] - defended["points"], -TOTAL_POINTS, TOTAL_POINTS)
        roles = self._roles(rounds)
        fields |= self.edge(self.outcomes(rounds)).fields("edge") | points_edge.fields("points_edge")
        return results.DealResult(
            **fields,
            samples=self.samples_of(rounds),
            declarer_win_rate=float(np.mean(declared["won"])),
            defender_win_rate=float(np.mean(~defended["won"])),
            contract_shares=_contract_shares(roles["declarer"], DEALER_DECLARES),
            roles=roles,
        )

    def match_result(self, rounds: Structs, target: int, **fields: Any) -> results.MatchResult:
        return results.MatchResult(**fields, target=target, roles=self._roles(rounds))

    def response_result(self, rounds: Structs, self_play: Structs, **fields: Any) -> results.ResponseResult:
        roles = self._roles(rounds) | {"self_play": by_contract(self_play)}
        return results.ResponseResult(**fields, roles=roles)

    def _roles(self, rounds: Structs) -> dict[str, dict[str, results.Rounds]]:
        return {role: by_contract(part) for role, part in _by_role(rounds).items()}


class TournamentPoints(Measure):
    """The bot's tournament points from each seat, minus those of the two opponents at its table."""

    seatings: tuple[Seating, ...] = EACH_SEAT
    round_fields = (*WinRate.round_fields, "declarer_place", "value", "is_hand", "announcement", "gains")
    bound = float(MOST_LOST + DEFENDER_BONUS)  # A game lost at the highest bid.
    is_symmetric = False
    why_no_partner = "in tournament Skat the auction decides who defends together, so it has no partner"

    unit = "tournament points a deal"
    unit_suffix = f" {unit}"
    matches_name, first_turn = "lists", "is forehand"
    rating_unit, rating_decimals = f"in {unit}", 1
    rating_note = (
        "An edge is a bot's mean tournament points a deal, in each seat against two opponents, minus\n"
        "theirs. The ratings' differences fit all edges as closely as they can."
    )

    estimate = staticmethod(estimate_points)
    fit_ratings = staticmethod(fit_point_ratings)

    def outcomes(self, rounds: Structs) -> Outcomes:
        """[deal or list]: the bot's mean lead, which is the sample itself."""
        return np.asarray(_of_the_bot(_leads(rounds)).reshape(len(rounds), -1).mean(axis=1))

    def samples(self, outcomes: Outcomes) -> Floats:
        return outcomes

    def role_samples(self, rounds: Structs, self_play: Structs) -> Iterator[Floats]:
        games = np.column_stack([rounds, self_play])
        declares = games["declarer_place"][..., None] == np.arange(NUM_SEATS)
        for is_in_role in (declares, ~declares):
            leads = _leads(games) * is_in_role
            yield (_of_the_bot(leads) - leads[:, -1]).mean(axis=1)

    def encode(self, outcomes: Outcomes) -> dict[str, Any]:
        return {"edge_sixths": np.rint(outcomes * _SIXTHS).astype(int).tolist()}

    def decode(self, stored: Mapping[str, Any], deals: int) -> Outcomes:
        sixths = np.array(stored["edge_sixths"])
        if sixths.shape != (deals,) or sixths.dtype.kind != "i":
            raise ValueError("the file holds other deals")
        return np.asarray(sixths / _SIXTHS)

    def deal_result(self, rounds: Structs, **fields: Any) -> results.TournamentResult:
        return results.TournamentResult(**fields, **self._figures(rounds))

    def match_result(self, rounds: Structs, target: int, **fields: Any) -> results.ListResult:
        lists = rounds.reshape(-1, len(self.seatings), fields["max_rounds"])
        return results.ListResult(**fields | self._figures(lists), target=None)

    def response_result(
        self, rounds: Structs, self_play: Structs, **fields: Any
    ) -> results.TournamentResponseResult:
        figures = self._figures(rounds)
        figures["roles"]["self_play"] = by_game(self_play)
        return results.TournamentResponseResult(**fields | figures)

    def _figures(self, rounds: Structs) -> dict[str, Any]:
        """From rounds [deal, seating] or [list, seating, round]. A whole list is one sample."""
        samples, (points, opponent_points) = self.samples_of(rounds), self._points(rounds)
        edge = self.estimate(samples, deals_each=rounds[0, 0].size)
        roles = {role: by_game(part) for role, part in _by_role(rounds).items()}
        declared, defended = roles["declarer"]["all"], roles["defender"]["all"]
        return {
            **edge.fields("edge"),
            "samples": samples,
            "points": points,
            "opponent_points": opponent_points,
            "passed_share": float(np.mean(rounds["declarer_role"] == NOBODY)),
            "declarer_share": declared.games / rounds.size,
            "declarer_win_rate": declared.win_rate,
            "defender_win_rate": None if defended.win_rate is None else 1 - defended.win_rate,
            "contract_shares": _contract_shares(roles["declarer"], TOURNAMENT),
            "roles": roles,
        }

    def _points(self, rounds: Structs) -> tuple[float, float]:
        """The bot's mean for a deal, and its opponents'."""
        own = _of_the_bot(rounds["gains"])
        return float(own.mean()), float((rounds["gains"].sum(axis=-1) - own).mean() / (NUM_SEATS - 1))


class PointsBySide(TournamentPoints):
    """After the auction: the bot's lead over the defenders as declarer, minus the opponent's.

    A player's points are those of both games of a deal: as the declarer, and as one of the defenders.
    """

    seatings = EACH_SIDE
    bound = 2 * TournamentPoints.bound

    def outcomes(self, rounds: Structs) -> Outcomes:
        declared, defended = _leads(rounds)[..., 0].T
        return np.asarray(declared - defended)

    def role_samples(self, rounds: Structs, self_play: Structs) -> Iterator[Floats]:
        (declared, defended), level = _leads(rounds)[..., 0].T, _leads(self_play)[:, 0]
        yield declared - level
        yield level - defended

    def _points(self, rounds: Structs) -> tuple[float, float]:
        gains = rounds["gains"].mean(axis=0)
        own, others = gains[:, 0] + gains[::-1, 1:].mean(axis=1)
        return float(own), float(others)


_MEASURES = {DEALER_DECLARES: (WinRate(), WinRate()), TOURNAMENT: (TournamentPoints(), PointsBySide())}
"""For play from the deal, and for play from a later start."""


def measure_of(ruleset: Ruleset, start_at: str = DEAL) -> Measure:
    return _MEASURES[ruleset][check_start_at(start_at) != DEAL]


def _by_role(rounds: Structs) -> dict[str, Structs]:
    declarer = rounds["declarer_role"]
    return {"declarer": rounds[declarer == BOT], "defender": rounds[declarer == OPPONENT]}


def _contract_shares(
    declared: Mapping[str, results.Rounds | results.Games], ruleset: Ruleset
) -> dict[str, float]:
    return {name: declared[name].share or 0.0 for name in ruleset.contract_names}


def _leads(rounds: Structs) -> Floats:
    """[..., place]: each player's tournament points minus the mean of the other two's."""
    gains = rounds["gains"].astype(float)
    return np.asarray(gains - (gains.sum(axis=-1, keepdims=True) - gains) / (NUM_SEATS - 1))


def _of_the_bot(figures: Floats) -> Floats:
    """From [deal, seating, ..., place] under `EACH_SEAT`, where seating `i` has the bot in place `i`."""
    return np.stack([figures[:, place, ..., place] for place in range(NUM_SEATS)], axis=1)
