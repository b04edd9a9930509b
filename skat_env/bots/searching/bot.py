"""`SearchBot`: from a prior, a belief and an evaluator to a move."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_ruleset, check_views
from skat_env.bots.policy import PolicyBot
from skat_env.bots.rollouts import play_out
from skat_env.bots.searching.beliefs import Belief, believe
from skat_env.bots.searching.candidates import likeliest_actions, likeliest_openings, whole_moves
from skat_env.bots.searching.prospects import Prospect, prospects
from skat_env.bots.searching.thrift import ThriftyPolicy, are_decided
from skat_env.bots.searching.values import is_single_round, move_values
from skat_env.engine.cards import card_set
from skat_env.engine.many import Ints
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game.rulesets import ruleset_of
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.endgames import EXACT_TRICKS, sure_wins
from skat_env.search.openings import after_each

DEFAULT_WORLDS = 48
MAX_WORLDS = 1024
_WORLDS_PER_BATCH = 2048


class _Trial(NamedTuple):
    """One view's moves, ready to be played out."""

    view: SeatView
    moves: Ints
    weights: NDArray[np.float64]
    after: Structs
    """[worlds, moves]"""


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
        for start in range(0, len(views), size := _WORLDS_PER_BATCH // self.worlds):
            actions[start : start + size] = self._choose(views[start : start + size])
        return actions

    def prospects(self, view: SeatView, also: Sequence[Sequence[int]] = ()) -> list[Prospect]:
        """What the moves in `also` promise the seat to move, and then what its other moves do."""
        check_ruleset(self, self.policy.path.name, view.ruleset)
        moves: dict[frozenset[int], Sequence[int]] = {}
        for move in (*also, *whole_moves(self.policy, view)):
            (trial,) = view.sample_games(1, seed=0)
            for action in move:
                trial.apply(action)  # The engine's kernels would not refuse an illegal one.
            moves.setdefault(frozenset(move), move)
        return prospects(self.policy, view.seat, self._belief(view), [*moves.values()])

    def _choose(self, views: Structs) -> Ints:
        check_ruleset(self, self.policy.path.name, ruleset_of(views))
        actions, trials = np.empty(len(views), np.int64), {}
        for row, view in enumerate(map(SeatView, views.reshape(-1, 1))):
            moves = self._candidates(view)
            actions[row] = moves[0, 0]
            if len(moves) > 1:
                trials[row] = self._trial(view, moves)
        if trials:
            starts = [trial.after.ravel() for trial in trials.values()]
            finished = play_out(np.concatenate(starts), ThriftyPolicy(self.policy))
            ends = np.split(finished, np.cumsum([*map(len, starts)])[:-1])
            actions[[*trials]] = [*map(_best_action, trials.values(), ends)]
        return actions

    def _candidates(self, view: SeatView) -> Ints:
        legal = view.legal_actions()
        if len(legal) == 1 or view.phase == "auction" or are_decided(view.struct)[0]:
            return np.array([[self.policy.act(view)]])
        if view.phase in ("discard", "contract"):
            return likeliest_openings(self.policy, view)
        if is_single_round(view) and len(view.hand) <= EXACT_TRICKS:
            legal = sure_wins(view) or legal
        return likeliest_actions(self.policy, view, legal)

    def _trial(self, view: SeatView, moves: Ints) -> _Trial:
        worlds, weights = self._belief(view)
        return _Trial(view, moves, weights, after_each(worlds, moves).reshape(len(worlds), -1))

    def _belief(self, view: SeatView) -> Belief:
        # The discards count as held, so that all steps of an opening are judged in the same worlds.
        seed = derive_seed(self._key, card_set(view.hand + view.discards), *view.plays)
        return believe(self.policy, view, seed, self.worlds)


def _best_action(trial: _Trial, finished: Structs) -> int:
    """The first action of the move whose gain over the policy's, less one standard error, is greatest."""
    values = move_values(trial.view, trial.after, finished.reshape(trial.after.shape))
    gains = values - values[:, :1]
    means = trial.weights @ gains
    errors = np.sqrt(trial.weights**2 @ (gains - means) ** 2)
    return int(trial.moves[np.argmax(means - errors), 0])
