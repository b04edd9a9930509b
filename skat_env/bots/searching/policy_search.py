"""`POLICY+search`: the policy's best few moves, played out in the worlds that it believes in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_ruleset, check_views
from skat_env.bots.playout import play_out
from skat_env.bots.policy import PolicyBot
from skat_env.bots.searching.beliefs import WeightedWorlds, policy_belief, quick_belief
from skat_env.bots.searching.candidates import likeliest_actions, likeliest_openings, whole_moves
from skat_env.bots.searching.values import ROUND_EVALUATORS, PlayoutPolicy, are_decided, move_values
from skat_env.engine.cards import card_set
from skat_env.engine.many import Ints
from skat_env.engine.state import NOBODY
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game.outcome import outcomes
from skat_env.game.rulesets import ruleset_of
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.endgames import EXACT_TRICKS, sure_wins
from skat_env.search.openings import after_each

DEFAULT_WORLDS = 48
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


class _Trial(NamedTuple):
    choice: _Choice
    gains: NDArray[np.float64]
    """[worlds, moves], over the policy's own move."""
    weights: NDArray[np.float64]


class SearchBot(Bot):
    """Leaves its policy's move only for one that does clearly better. A view and a seed fix its choice."""

    searches = True
    deals_per_batch = 8

    def __init__(self, policy: Bot, seed: Seed = None, worlds: int = DEFAULT_WORLDS) -> None:
        if not isinstance(policy, PolicyBot) or policy.sample:
            raise SkatError("search needs a policy that plays its best action, such as ppo, a file or a run")
        self.policy, self.rulesets = policy, policy.rulesets
        self.worlds = whole_number("the search's number of worlds", worlds, 1, MAX_WORLDS)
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
        worlds, weights = self._belief(view)
        starts = np.concatenate([after_each(worlds, np.array([move])) for move in moves.values()])
        ends = outcomes(play_out(starts, self.policy)).reshape(len(moves), -1)
        wins = (ends["declarer"] != NOBODY) & (ends["declarer_won"] == (ends["declarer"] == view.seat))
        chances, points = wins @ weights, ends["gains"][..., view.seat] @ weights
        return [*map(Prospect, map(tuple, moves.values()), chances.tolist(), points.tolist())]

    def _choose(self, views: Structs) -> Ints:
        check_ruleset(self, self.policy.path.name, ruleset_of(views))
        choices = [_Choice(view, self._candidates(view)) for view in map(SeatView, views.reshape(-1, 1))]
        # Screening: at most turns no other card ever does better, and a few cheap worlds show that.
        screened = [each for each in choices if each.view.phase == "play" and not each.view.in_match]
        for choice, gains, _ in self._trials(screened, self._screening_belief):
            choice.moves = choice.moves[np.union1d(0, np.flatnonzero(gains.max(axis=0) > _CLEAR_GAIN))]
        for choice, gains, weights in self._trials(choices, self._belief):
            choice.moves = choice.moves[[_best_move(gains, weights)]]
        return np.array([choice.moves[0, 0] for choice in choices])

    def _candidates(self, view: SeatView) -> Ints:
        legal = view.legal_actions()
        if len(legal) == 1 or _is_left_to_the_policy(view):
            return np.array([[self.policy.act(view)]])
        if view.phase in ("discard", "contract"):
            return likeliest_openings(self.policy, view)
        if not view.in_match and len(view.hand) <= EXACT_TRICKS:
            legal = sure_wins(view) or legal
        return likeliest_actions(self.policy, view, legal)

    def _trials(
        self, choices: list[_Choice], belief_of: Callable[[SeatView], WeightedWorlds]
    ) -> Iterator[_Trial]:
        """Play out the moves of all choices that are still open, as one batch."""
        if not (choices := [choice for choice in choices if len(choice.moves) > 1]):
            return
        beliefs = [belief_of(choice.view) for choice in choices]
        starts = [
            after_each(each.worlds, choice.moves) for choice, each in zip(choices, beliefs, strict=True)
        ]
        finished = play_out(np.concatenate(starts), PlayoutPolicy(self.policy))
        ends = np.split(finished, np.cumsum([*map(len, starts)])[:-1])
        for choice, belief, start, end in zip(choices, beliefs, starts, ends, strict=True):
            values = move_values(choice.view, *(each.reshape(-1, len(choice.moves)) for each in (start, end)))
            yield _Trial(choice, values - values[:, :1], belief.weights)

    def _screening_belief(self, view: SeatView) -> WeightedWorlds:
        return quick_belief(view, derive_seed(self._seed_for(view), "glance"), _SCREENING_WORLDS)

    def _belief(self, view: SeatView) -> WeightedWorlds:
        return policy_belief(self.policy, view, self._seed_for(view), self.worlds)

    def _seed_for(self, view: SeatView) -> Seed:
        # The discards count as held, so that all steps of an opening are judged in the same worlds.
        return derive_seed(self._key, card_set(view.hand + view.discards), *view.plays)


def _is_left_to_the_policy(view: SeatView) -> bool:
    if view.phase == "play" and not view.in_match:
        is_too_early = len(view.hand) > ROUND_EVALUATORS[view.ruleset.name].searched_tricks
        return is_too_early or are_decided(view.struct)[0]
    return view.phase == "auction"


def _best_move(gains: NDArray[np.float64], weights: NDArray[np.float64]) -> int:
    """The move whose mean gain, less one standard error, is greatest."""
    means = weights @ gains
    errors = np.sqrt(weights**2 @ (gains - means) ** 2)
    return int(np.argmax(means - errors))
