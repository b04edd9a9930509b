"""`POLICY+search`: the policy's best few moves, played out in the worlds that it believes in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_ruleset, check_views
from skat_env.bots.beliefs import BeliefSpec, belief_of, load_belief
from skat_env.bots.playout import play_out
from skat_env.bots.policy import PolicyBot
from skat_env.bots.searching.candidates import likeliest_actions, likeliest_openings, whole_moves
from skat_env.bots.searching.values import ROUND_EVALUATORS, PlayoutPolicy, are_decided, move_values
from skat_env.engine.cards import card_set
from skat_env.engine.many import Ints
from skat_env.engine.state import NOBODY, TABLE
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game.outcome import outcomes
from skat_env.game.rulesets import ruleset_of
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.endgames import EXACT_TRICKS, sure_wins
from skat_env.search.openings import after_each
from skat_env.search.sampling import sample_tables

DEFAULT_WORLDS = 64
MAX_WORLDS = 1024
_WORLDS_PER_BATCH = 2048
_SCREENING_WORLDS = 16
_CLEAR_GAIN = 0.5
"""What a card must gain in some world to pass the screening: above a tie-break, below a tournament point."""


class Prospect(NamedTuple):
    """What a move can be expected to bring its seat."""

    actions: tuple[int, ...]
    win_chance: float
    """The chance that the seat's side wins the round."""
    points: float
    """What the round can be expected to add to the seat's own score."""


@dataclass
class _Choice:
    view: SeatView
    moves: Ints
    """The remaining candidates. The policy's own is first."""
    worlds: Structs
    """The screening's come first. There are none if the move is settled."""


class SearchBot(Bot):
    """Leaves its policy's move only for one that does clearly better. A view and a seed fix its choice.

    Without a `belief`, it takes the policy's own output `hidden_cards` if there is one, and else `default`.
    """

    searches = True
    deals_per_batch = 8

    def __init__(
        self, policy: Bot, seed: Seed = None, worlds: int = DEFAULT_WORLDS, belief: BeliefSpec | None = None
    ) -> None:
        if not isinstance(policy, PolicyBot) or policy.sample:
            raise SkatError("search needs a policy that plays its best action, such as ppo, a file or a run")
        self.policy, self.rulesets = policy, policy.rulesets
        self.worlds = whole_number("the search's number of worlds", worlds, 1, MAX_WORLDS)
        self.belief = belief_of(policy) if belief is None else load_belief(belief)
        if self.belief.rulesets not in (None, self.rulesets):
            raise SkatError(
                f"the belief {self.belief.name} and the policy {policy.path.name} are for different rulesets"
            )
        self.seed(seed)

    def seed(self, seed: Seed) -> None:
        self._key = int(random_streams(derive_seed(seed, "search bot"))[0])

    def act_batch(self, views: Structs) -> Ints:
        views = check_views(views)
        actions = np.empty(len(views), np.int64)
        for start in range(0, len(views), size := _WORLDS_PER_BATCH // max(self.worlds, _SCREENING_WORLDS)):
            actions[start : start + size] = self._choose(views[start : start + size])
        return actions

    def prospects(self, view: SeatView, also: Sequence[Sequence[int]] = ()) -> list[Prospect]:
        """The prospects of the moves in `also`, and then of the other moves, all in the same worlds."""
        check_ruleset(self, self.policy.path.name, view.ruleset)
        moves: dict[frozenset[int], Sequence[int]] = {}
        for move in (*also, *whole_moves(self.policy, view)):
            (trial,) = view.sample_games(1, seed=0)
            for action in move:
                trial.apply(action)  # The engine's kernels would not refuse an illegal one.
            moves.setdefault(frozenset(move), move)
        worlds = self._draw_worlds(view, self.worlds)
        starts = np.concatenate([after_each(worlds, np.array([move])) for move in moves.values()])
        ends = outcomes(play_out(starts, self.policy)).reshape(len(moves), -1)
        wins = (ends["declarer"] != NOBODY) & (ends["declarer_won"] == (ends["declarer"] == view.seat))
        chances, points = wins.mean(axis=1), ends["gains"][..., view.seat].mean(axis=1)
        return [*map(Prospect, map(tuple, moves.values()), chances.tolist(), points.tolist())]

    def _choose(self, views: Structs) -> Ints:
        check_ruleset(self, self.policy.path.name, ruleset_of(views))
        choices = [self._choice(view) for view in map(SeatView, views.reshape(-1, 1))]
        # Screening: at most turns no other card ever does better, and a few worlds show that.
        screened = [each for each in choices if each.view.phase == "play" and not each.view.in_match]
        for choice, gains in self._trials(screened, slice(_SCREENING_WORLDS)):
            choice.moves = choice.moves[np.union1d(0, np.flatnonzero(gains.max(axis=0) > _CLEAR_GAIN))]
        for choice, gains in self._trials(choices, slice(_SCREENING_WORLDS, None)):
            choice.moves = choice.moves[[_best_move(gains)]]
        return np.array([choice.moves[0, 0] for choice in choices])

    def _choice(self, view: SeatView) -> _Choice:
        if len(moves := self._candidates(view)) == 1:
            return _Choice(view, moves, np.zeros(0, TABLE))
        return _Choice(view, moves, self._draw_worlds(view, _SCREENING_WORLDS + self.worlds))

    def _candidates(self, view: SeatView) -> Ints:
        legal = view.legal_actions()
        if len(legal) == 1 or _is_left_to_the_policy(view):
            return np.array([[self.policy.act(view)]])
        if view.phase in ("discard", "contract"):
            return likeliest_openings(self.policy, view)
        if not view.in_match and len(view.hand) <= EXACT_TRICKS:
            legal = sure_wins(view) or legal
        return likeliest_actions(self.policy, view, legal)

    def _trials(self, choices: list[_Choice], worlds: slice) -> Iterator[tuple[_Choice, NDArray[np.float64]]]:
        """Play out all open choices as one batch. The gains [worlds, moves] are over the policy's move."""
        if not (choices := [choice for choice in choices if len(choice.moves) > 1]):
            return
        starts = [after_each(choice.worlds[worlds], choice.moves) for choice in choices]
        finished = play_out(np.concatenate(starts), PlayoutPolicy(self.policy))
        ends = np.split(finished, np.cumsum([*map(len, starts)])[:-1])
        for choice, start, end in zip(choices, starts, ends, strict=True):
            values = move_values(choice.view, *(each.reshape(-1, len(choice.moves)) for each in (start, end)))
            yield choice, values - values[:, :1]

    def _draw_worlds(self, view: SeatView, number: int) -> Structs:
        # The discards count as held, so that all steps of an opening draw from the same stream.
        seed = derive_seed(self._key, card_set(view.hand + view.discards), *view.plays)
        return sample_tables(view.struct, random_streams(seed), number, self.belief)


def _is_left_to_the_policy(view: SeatView) -> bool:
    if view.phase == "play" and not view.in_match:
        is_too_early = len(view.hand) > ROUND_EVALUATORS[view.ruleset.name].searched_tricks
        return is_too_early or are_decided(view.struct)[0]
    return view.phase == "auction"


def _best_move(gains: NDArray[np.float64]) -> int:
    """The move whose mean gain, less one standard error, is greatest."""
    return int(np.argmax(gains.mean(axis=0) - gains.std(axis=0) / np.sqrt(len(gains))))
