"""Who wins rounds and matches, and the rewards that follow from it."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from skat_env.engine.bits import contains, count, unsigned
from skat_env.engine.cards import TOTAL_POINTS, card_points, points_of
from skat_env.engine.game_value import HALF_THE_POINTS, goal, highest_bid, tournament_points
from skat_env.engine.jit import inlined, inner
from skat_env.engine.state import (
    NO_TARGET,
    NOBODY,
    NUM_SEATS,
    ROUND_OVER,
    TOURNAMENT_RULES,
    Public,
    RoundOutcome,
    Table,
)

_TOURNAMENT_REWARD_SCALE = 100


class RewardWeights(NamedTuple):
    """How much of each reward scheme is paid."""

    win: float = 0.0
    points: float = 0.0
    score: float = 0.0


@inner
def add_to_score(public: Public, seat: int, points: int) -> None:
    public.scores[seat] += points
    if public.first_to_target == NOBODY and NO_TARGET < public.target <= public.scores[seat]:
        public.first_to_target = seat


@inner
def declarer_points(public: Public, discards: int) -> int:
    # With `NOBODY` as the declarer this reads the last seat, which has no points yet either.
    return public.trick_points[public.declarer] + points_of(discards)


@inner
def defender_points(public: Public) -> int:
    taken = public.trick_points[0] + public.trick_points[1] + public.trick_points[2]
    return taken - public.trick_points[public.declarer]


@inner
def points_needed(public: Public, discards: int, by_declarer: bool) -> int:
    """What a side still lacks to win on card points: zero or less once it has them."""
    if by_declarer:
        return goal(public) - declarer_points(public, discards)
    return TOTAL_POINTS + 1 - goal(public) - defender_points(public)


@inner
def is_decided(public: Public, discards: int) -> bool:
    """Whether a side has the card points that it needs."""
    return min(points_needed(public, discards, True), points_needed(public, discards, False)) <= 0


@inner
def declarer_has_won(public: Public, discards: int) -> bool:
    """For a round that is over."""
    if public.ruleset == TOURNAMENT_RULES:
        return public.value > 0
    return points_needed(public, discards, True) <= 0


@inner
def write_outcome(public: Public, discards: int, outcome: RoundOutcome) -> None:
    outcome.declarer, outcome.contract = public.declarer, public.contract
    outcome.declarer_points = declarer_points(public, discards)
    outcome.defender_points = defender_points(public)
    outcome.declarer_won = declarer_has_won(public, discards)
    outcome.bid, outcome.is_hand, outcome.announcement = (
        highest_bid(public),
        public.is_hand,
        public.announcement,
    )
    outcome.declarer_tricks, outcome.matadors = public.declarer_tricks, public.matadors
    outcome.is_overbid, outcome.value = public.is_overbid, public.value
    for seat in range(NUM_SEATS):
        if public.ruleset == TOURNAMENT_RULES:
            outcome.gains[seat] = tournament_points(public, seat)
        else:
            outcome.gains[seat] = public.trick_points[seat] + (seat == public.declarer) * points_of(discards)


@inner
def last_trick(public: Public) -> tuple[int, int, int]:
    """The cards of the trick that has just ended."""
    start = unsigned(public.num_plays - NUM_SEATS)
    return public.plays[start], public.plays[start + 1], public.plays[start + 2]


@inner
def last_trick_points(public: Public) -> int:
    return points_in_trick(*last_trick(public))


@inner
def points_in_trick(first: int, second: int, third: int) -> int:
    return card_points(first) + card_points(second) + card_points(third)


@inner
def match_is_over(public: Public) -> bool:
    """A round that is played on its own counts as a match of one round."""
    is_last_round = public.first_to_target != NOBODY or public.round_index + 1 == public.max_rounds
    return public.phase == ROUND_OVER and is_last_round


@inner
def match_winners(public: Public) -> int:
    """The set of seats that win a finished match."""
    if public.first_to_target != NOBODY:
        return 1 << public.first_to_target
    best = max(public.scores[0], public.scores[1], public.scores[2])
    winners = 0
    for seat in range(NUM_SEATS):
        winners |= (public.scores[seat] == best) << seat
    return winners


@inlined
def write_rewards(table: Table, weights: RewardWeights, rewards: NDArray[Any]) -> None:
    """Write each seat's reward for the action that has just been applied."""
    for seat in range(NUM_SEATS):
        rewards[seat] = 0.0
    add_rewards(table, weights, rewards)


@inlined
def add_rewards(table: Table, weights: RewardWeights, rewards: NDArray[Any]) -> None:
    public = table.public
    is_paid_by_trick = weights.score != 0 and public.ruleset != TOURNAMENT_RULES
    if is_paid_by_trick and public.num_plays > 0 and public.num_plays % NUM_SEATS == 0:
        rewards[public.leader] += weights.score * last_trick_points(public) / TOTAL_POINTS
    if public.phase == ROUND_OVER:
        _add_round_end_rewards(table, weights, rewards)


@inner
def _add_round_end_rewards(table: Table, weights: RewardWeights, rewards: NDArray[Any]) -> None:
    public = table.public
    stake = 0.0  # The declarer's, of which each defender pays half.
    if public.ruleset == TOURNAMENT_RULES:
        _add_tournament_rewards(public, weights, rewards)
    else:
        rewards[public.declarer] += weights.score * points_of(table.discards) / TOTAL_POINTS
        stake = weights.points * (declarer_points(public, table.discards) - HALF_THE_POINTS) / HALF_THE_POINTS
    if public.target == NO_TARGET and public.declarer != NOBODY:
        stake += weights.win if declarer_has_won(public, table.discards) else -weights.win
    for seat in range(NUM_SEATS):
        rewards[seat] += stake if seat == public.declarer else -stake / 2

    if public.target != NO_TARGET and match_is_over(public):
        # Each seat pays 0.5 into a pot, and the winners share it.
        winners = match_winners(public)
        for seat in range(NUM_SEATS):
            rewards[seat] += weights.win * (1.5 * contains(winners, seat) / count(winners) - 0.5)


@inner
def _add_tournament_rewards(public: Public, weights: RewardWeights, rewards: NDArray[Any]) -> None:
    total = tournament_points(public, 0) + tournament_points(public, 1) + tournament_points(public, 2)
    for seat in range(NUM_SEATS):
        own = tournament_points(public, seat)
        lead = own - (total - own) / 2
        rewards[seat] += (weights.points * lead + weights.score * own) / _TOURNAMENT_REWARD_SCALE
