"""`Match`: rounds until one seat has won, and the scores that can stand between them."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from skat_env.engine import single
from skat_env.engine.bits import members_of
from skat_env.engine.cards import TOTAL_POINTS
from skat_env.engine.chance import Streams
from skat_env.engine.state import NUM_SEATS
from skat_env.errors import IllegalActionError, SkatError, list_of, whole_number
from skat_env.game.deal import Deal
from skat_env.game.round import Game, deal_table
from skat_env.game.rulesets import DEFAULT_RULESET, Ruleset, RulesetLike, find_ruleset
from skat_env.game.seeds import Seed, random_streams
from skat_env.game.settings import SINGLE_ROUND, MatchLength, match_length
from skat_env.game.view import SeatView

MOST_WON, MOST_LOST = 314, 590
"""The tournament points of one deal: for the best Grand, and for Diamonds overbid at the top."""


class Match:
    """Rounds until a seat reaches the target or, in tournament Skat, a list of `max_rounds` deals.

    By default that is 301 points within 12 rounds, or 36 deals. When a round ends, the next is dealt at once.
    """

    game: Game
    """The current round, or the last one. It is for reading: actions go through the match."""
    rounds: list[Game]
    """The finished rounds."""

    def __init__(
        self,
        seed: Seed = None,
        target: int | None = None,
        max_rounds: int | None = None,
        declarer: int | None = None,
        deals: Iterable[Mapping[str, Any] | Deal] = (),
        *,
        leader: int | None = None,
        ruleset: RulesetLike = DEFAULT_RULESET.name,
    ) -> None:
        """`deals` fixes the cards of the first rounds. The seed decides the rest, and who deals first."""
        ruleset = find_ruleset(ruleset)
        length = match_length("match", target, max_rounds, ruleset)
        self._start(random_streams(seed), length, declarer, Deal.parse_all(deals), leader, ruleset)

    @classmethod
    def from_stream(
        cls,
        stream: Streams,
        length: MatchLength,
        declarer: int | None = None,
        deals: Sequence[Deal] = (),
        *,
        leader: int | None = None,
        ruleset: Ruleset = DEFAULT_RULESET,
    ) -> Self:
        """Start a match that deals from the caller's stream, and advances it."""
        match = cls.__new__(cls)
        match._start(stream, length, declarer, deals, leader, ruleset)
        return match

    def _start(
        self,
        stream: Streams,
        length: MatchLength,
        declarer: int | None,
        deals: Sequence[Deal],
        leader: int | None,
        ruleset: Ruleset,
    ) -> None:
        if len(deals) > length.max_rounds:
            raise SkatError(f"{len(deals)} deals are given, but only {length.max_rounds} can be played")
        self._deals, self._stream = deals, stream
        self.rounds = []
        self.game = game = Game.__new__(Game)  # The table is new, so `from_struct` would copy it for nothing.
        game.struct = deal_table(stream, length, ruleset, declarer, leader)
        if deals:
            deals[0].lay_on(game.struct)
            single.start_first_round(game.struct, game.declarer or 0, game.leader, *length)

    def copy(self) -> Self:
        return copy.deepcopy(self)

    __copy__ = copy

    @property
    def ruleset(self) -> Ruleset:
        return self.game.ruleset

    @property
    def to_move(self) -> int | None:
        return self.game.to_move

    @property
    def scores(self) -> tuple[int, ...]:
        return self.game.scores

    @property
    def is_over(self) -> bool:
        return single.match_winners(self.game.struct) != 0

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats that have won: more than one after a tie at the round limit, none before the end."""
        return tuple(members_of(single.match_winners(self.game.struct)))

    def legal_actions(self) -> list[int]:
        return self.game.legal_actions()

    def view(self, seat: int) -> SeatView:
        return self.game.view(seat)

    def apply(self, action: int | str) -> None:
        """Take an action for the seat to move, or raise `IllegalActionError` and change nothing."""
        if self.is_over:
            raise IllegalActionError("the match is over")
        self.game.apply(action)
        if self.game.is_over:
            self.finish_round()

    def finish_round(self) -> None:
        """Store the round that has just ended and, unless the match is over, deal the next."""
        if not self.game.is_over or len(self.rounds) > self.game.round_index:
            raise SkatError("no round has just ended")
        self.rounds.append(self.game)
        if self.is_over:
            return
        self.game = self.game.copy()
        single.lay_random_cards(self.game.struct, self._stream)
        if len(self.rounds) < len(self._deals):
            self._deals[len(self.rounds)].lay_on(self.game.struct)
        single.start_next_round(self.game.struct)

    def __repr__(self) -> str:
        return f"<Match rounds={len(self.rounds)} scores={self.scores} winners={self.winners}>"


def enter_match(game: Game, length: MatchLength, scores: Any, round_index: Any = None) -> None:
    """Make an unplayed game a round of a match that stands at `scores`. Impossible scores are refused."""
    scores = list_of("scores", "numbers", scores, NUM_SEATS)
    finished = (_deals_in_list if game.ruleset.plays_lists else _rounds_in_match)(length, scores, round_index)
    if finished >= length.max_rounds:
        raise SkatError(f"there are {finished} finished rounds, but max_rounds is {length.max_rounds}")
    public = game.struct["public"]
    public["target"], public["max_rounds"] = length
    public["scores"], public["round_index"] = scores, finished


def _deals_in_list(length: MatchLength, scores: list[Any], round_index: Any) -> int:
    if round_index is None and any(scores):
        raise SkatError("a list's scores do not tell how many deals are finished, so give round_index too")
    finished = whole_number("round_index", round_index or 0, 0, length.max_rounds)
    for score in scores:
        whole_number(f"a score after {finished} deals", score, -finished * MOST_LOST, finished * MOST_WON)
    return finished


def _rounds_in_match(length: MatchLength, scores: list[Any], round_index: Any) -> int:
    scores = [whole_number("a score", score, 0) for score in scores]
    finished, surplus = divmod(sum(scores), TOTAL_POINTS)
    if surplus:
        raise SkatError(
            f"the scores are impossible: before this round they were {scores}, "
            f"but they must add up to {TOTAL_POINTS} for each finished round"
        )
    for seat, score in enumerate(scores):
        if score == 1:
            raise SkatError(f"seat {seat} would have begun this round with 1 point, but no card is worth 1")
        if length != SINGLE_ROUND and score >= length.target:
            raise SkatError(f"seat {seat} had {score} points before this round, so the match was over")
    if round_index is not None and whole_number("round_index", round_index, 0) != finished:
        raise SkatError(f"round_index is {round_index}, but the scores show {finished} finished rounds")
    return finished
