"""`POLICY+search`: the policy's best few moves, played out in the worlds that it believes in."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from skat_env.bots.base import Bot, check_ruleset, check_views
from skat_env.bots.beliefs import BeliefSpec, belief_of, load_belief
from skat_env.bots.playout_policy import PlayoutPolicy, play_choices
from skat_env.bots.policy import PolicyBot
from skat_env.bots.searching.candidates import likeliest_actions, likeliest_openings, whole_moves
from skat_env.bots.searching.limits import calls_to_win, policys_limit, staying_call, within_limit
from skat_env.bots.searching.playouts import Playouts
from skat_env.bots.searching.prospects import Outlook, Prospect, outlook, prospect
from skat_env.bots.searching.race import Race
from skat_env.bots.searching.values import ROUND_EVALUATORS, are_decided, move_values
from skat_env.engine.cards import card_set
from skat_env.engine.many import Ints
from skat_env.engine.state import BID, HOLD, JUMP, PASS
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game.rulesets import ruleset_of
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.endgames import EXACT_TRICKS, sure_wins
from skat_env.search.openings import after_each, before_discards
from skat_env.search.sampling import sample_tables

DEFAULT_WORLDS = 256
MAX_WORLDS = 1024
_VIEWS_PER_BATCH = 32
_MOST_PLANS = 1024


class SearchBot(Bot):
    """Leaves its policy's move only for one that does clearly better. A view and a seed fix its choice.

    Without a `belief`, it takes the policy's own output `hidden_cards` if there is one, and else `default`.
    If it `foresees`, it counts on the other seats to play exactly as the policy does.
    """

    searches = True
    deals_per_batch = 8
    spec_name: str | None = None

    def __init__(
        self,
        policy: Bot,
        seed: Seed = None,
        worlds: int = DEFAULT_WORLDS,
        belief: BeliefSpec | None = None,
        *,
        foresees: bool = False,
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
        self.temperature = 0 if foresees else ROUND_EVALUATORS[policy.file.ruleset.name].temperature
        self._player = PlayoutPolicy(policy)
        self.seed(seed)

    def seed(self, seed: Seed) -> None:
        self._key = int(random_streams(derive_seed(seed, "search bot"))[0])
        self._playouts = Playouts(self._player, self.temperature, self.worlds, self._key)
        self._plans: dict[bytes, list[int]] = {}

    def act_batch(self, views: Structs) -> Ints:
        views = check_views(views)
        actions = np.empty(len(views), np.int64)
        for start in range(0, len(views), size := _VIEWS_PER_BATCH):
            actions[start : start + size] = self._choose(views[start : start + size])
        return actions

    def prospects(self, view: SeatView, also: Sequence[Sequence[int]] = ()) -> list[Prospect]:
        """Those of the moves in `also`, of the search's own and of the others, all in the same worlds."""
        check_ruleset(self, self.policy.path.name, view.ruleset)
        moves: dict[frozenset[int], Sequence[int]] = {}
        for move in (*also, self.whole_move(view), *whole_moves(self.policy, view)):
            (trial,) = view.sample_games(1, seed=0)
            for action in move:
                trial.apply(action)  # The engine's kernels would not refuse an illegal one.
            moves.setdefault(frozenset(move), move)
        worlds = self._draw_worlds(view, self.worlds)
        ends = np.stack([self._played_out(worlds, move) for move in moves.values()], axis=1)
        return [*map(partial(prospect, view.seat), moves.values(), _stopping_in_time(view, ends).T)]

    def whole_move(self, view: SeatView) -> tuple[int, ...]:
        """The search's action and, after a discard, the rest of its opening. A jump counts as a bid."""
        if view.phase == "auction":
            return (BID,) if (call := self._plan(view)) == [JUMP] else tuple(call)
        (trial,), move = view.sample_games(1, seed=0), [self.act(view)]
        while view.phase == "discard" and trial.phase == "discard":
            trial.apply(move[-1])
            move.append(self.act(trial.view(view.seat)))
        return tuple(move)

    def outlook(self, view: SeatView) -> Outlook | None:
        """The game that a hand is for, how high it may bid, and its chance, if the seat can bid or hold."""
        if not {BID, HOLD} & {*view.legal_actions()}:
            return None
        limit = 0 if self._plan(view) == [PASS] else policys_limit(self.policy, view)
        worlds, legal = self._draw_worlds(view, self.worlds), view.legal_actions()
        if limit and PASS in legal:
            stayed, passed = (self._played_out(worlds, [call]) for call in (staying_call(legal), PASS))
            limit = min(limit, within_limit(stayed, passed, view.seat)[1])
        return outlook(view, self._played_out(worlds, calls_to_win(view)), limit)

    def _played_out(self, worlds: Structs, actions: Sequence[int]) -> Structs:
        return play_choices(after_each(worlds, np.array([actions])), self._player.act_batch)

    def _choose(self, views: Structs) -> Ints:
        check_ruleset(self, self.policy.path.name, ruleset_of(views))
        seats = [*map(SeatView, views.reshape(-1, 1))]
        moves = [self._planned(view) for view in seats]
        races = {row: self._race(view) for row, view in enumerate(seats) if not moves[row]}
        self._run([race for race in races.values() if race.view.phase == "play"], only_wins=True)
        self._run([race for race in races.values() if race.view.phase != "play"], only_wins=False)
        return np.array([(move or races[row].leader)[0] for row, move in enumerate(moves)])

    def _planned(self, view: SeatView) -> list[int]:
        """What is left of the opening that the twelve cards call for; nothing after other discards."""
        if view.phase not in ("discard", "contract") or not view.struct["skat"][0]:
            return []
        plan = self._plan(SeatView(before_discards(view.struct)))
        return (
            [action for action in plan if action not in view.discards] if {*view.discards} <= {*plan} else []
        )

    def _plan(self, view: SeatView) -> list[int]:
        """A move before the play. It is kept, since an opening's later steps and a hint ask for it again."""
        if (plan := self._plans.get(view.struct.tobytes())) is None:
            self._run([race := self._race(view)], only_wins=False)
            self._plans = {} if len(self._plans) >= _MOST_PLANS else self._plans
            plan = self._plans[view.struct.tobytes()] = race.leader.tolist()
        return plan

    def _run(self, races: list[Race], only_wins: bool) -> None:
        while races := [race for race in races if not race.is_over]:
            starts = [race.next_starts() for race in races]
            ends = self._playouts.ends(starts, [race.view.seat for race in races], only_wins)
            for race, start, end in zip(races, starts, ends, strict=True):
                race.add(move_values(race.view, start, _stopping_in_time(race.view, end)))

    def _race(self, view: SeatView) -> Race:
        moves = self._candidates(view)
        return Race(view, moves, self._draw_worlds(view, self.worlds) if len(moves) > 1 else view.struct[:0])

    def _candidates(self, view: SeatView) -> Ints:
        legal = view.legal_actions()
        if len(legal) == 1 or _is_left_to_the_policy(view):
            return np.array([[self.policy.act(view)]])
        if view.phase in ("discard", "contract"):
            return likeliest_openings(self.policy, view)
        if view.phase == "auction":  # A jump is left to the policy.
            legal = [JUMP] if self.policy.act(view) == JUMP else [call for call in legal if call != JUMP]
        elif not view.in_match and len(view.hand) <= EXACT_TRICKS:
            legal = sure_wins(view) or legal
        return likeliest_actions(self.policy, view, legal)

    def _draw_worlds(self, view: SeatView, number: int) -> Structs:
        seed = derive_seed(self._key, card_set(view.hand + view.discards), *view.plays)
        return sample_tables(view.struct, random_streams(seed), number, self.belief)


def _stopping_in_time(view: SeatView, finished: Structs) -> Structs:
    """Playouts [worlds, moves], in which a seat that stays in the auction keeps to a limit."""
    if view.phase != "auction" or PASS not in view.legal_actions():
        return finished
    own_levels = finished["public"]["levels"][0, :, view.seat]
    passed = finished[:, own_levels.argmin()]
    return np.stack([within_limit(ends, passed, view.seat)[0] for ends in finished.T], axis=1)


def _is_left_to_the_policy(view: SeatView) -> bool:
    if view.phase != "play" or view.in_match:
        return False
    return len(view.hand) > ROUND_EVALUATORS[view.ruleset.name].searched_tricks or are_decided(view.struct)[0]
