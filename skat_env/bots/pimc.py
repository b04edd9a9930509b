"""The `pimc` bot: perfect-information Monte Carlo search."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_views, struct_of
from skat_env.bots.inference import resample_by_contract, shortlist
from skat_env.engine.cards import TOTAL_POINTS, card_set
from skat_env.engine.many import Ints
from skat_env.engine.state import VIEW
from skat_env.engine.types import Structs
from skat_env.errors import whole_number
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.openings import after_each
from skat_env.search.solver import thread_solver
from skat_env.search.worlds import sample_worlds

DEFAULT_WORLDS = 32
MAX_WORLDS = 1024
CANDIDATES_PER_WORLD = 12
"""How many uniform deals a defender draws for each world that it keeps."""
WORLDS_PER_LAP = 4
TIE_BREAK_SHARE = {12: 1 / 8, 11: 1 / 8, 10: 1 / 8, 9: 1 / 8, 8: 1 / 4, 7: 1 / 2}
"""By the cards in hand: the share of the worlds that are solved for points, which is slow early on."""


class SearchSettings(NamedTuple):
    """All that a choice depends on, besides the view."""

    key: int
    worlds: int


class PimcBot(Bot):
    """Solves deals that fit its view, and takes the action that wins most of them. Points break ties.

    It plays each round to win it, whatever the match score. A view and a seed always give the same action.
    """

    searches = True

    def __init__(self, seed: Seed = None, worlds: int = DEFAULT_WORLDS) -> None:
        self.worlds = whole_number("pimc's number of worlds", worlds, 1, MAX_WORLDS)
        self.seed(seed)

    def seed(self, seed: Seed) -> None:
        self._settings = SearchSettings(int(random_streams(derive_seed(seed, "pimc bot"))[0]), self.worlds)

    def act_batch(self, views: Structs) -> Ints:
        rows = check_views(views).reshape(-1, 1)
        return np.array([self._choose(SeatView(row)) for row in rows], np.int64)

    def probabilities(self, view: SeatView) -> NDArray[np.float32]:
        """[actions]: in the play, a softmax over the number of worlds won, plus one for the chosen card."""
        check_views(struct_of(view))
        legal = view.legal_actions()
        if view.phase != "play" or len(legal) == 1:
            return super().probabilities(view)
        worlds = _draw_worlds(view, self._settings)
        wins = _side_totals(view, worlds, np.reshape(legal, (-1, 1)), view.goal - 1, view.goal)
        wins[legal.index(self._choose(view))] += 1
        odds = np.zeros(view.ruleset.num_actions, np.float32)
        odds[legal] = np.exp(wins - wins.max())
        return np.asarray(odds / odds.sum())

    def _choose(self, view: SeatView) -> int:
        legal = view.legal_actions()
        if len(legal) == 1:
            return legal[0]
        if view.phase == "play":
            return _best_line(view, np.reshape(legal, (-1, 1)), self._settings)[0]

        # The opening is one decision, so all its actions follow the plan for the twelve cards.
        made = view.discards
        plan = _plan(card_set(view.hand + made), view.declarer, view.leader, self._settings)
        if not set(made) <= set(plan):
            plan = _best_line(view, shortlist(card_set(view.hand), card_set(made)), self._settings)
        return next(action for action in plan if action not in made)


@functools.lru_cache(maxsize=1 << 14)
def _plan(cards: int, declarer: int, leader: int, settings: SearchSettings) -> tuple[int, ...]:
    """The two discards and the contract for twelve cards."""
    view = np.zeros(1, VIEW)
    public = view["public"]
    view["hand"] = cards
    view["seat"] = public["declarer"] = public["to_move"] = declarer
    public["leader"] = public["first_leader"] = leader
    return _best_line(SeatView(view), shortlist(cards, 0), settings)


def _draw_worlds(view: SeatView, settings: SearchSettings) -> Structs:
    seed = derive_seed(settings.key, card_set(view.hand), *view.plays)
    if view.seat == view.declarer:
        return sample_worlds(view.struct, random_streams(seed), settings.worlds)
    candidates = sample_worlds(view.struct, random_streams(seed), CANDIDATES_PER_WORLD * settings.worlds)
    return resample_by_contract(candidates, settings.worlds, np.random.default_rng(derive_seed(seed, "keep")))


def _best_line(view: SeatView, lines: Ints, settings: SearchSettings) -> tuple[int, ...]:
    """The row of actions that wins most worlds; of equals, the one with most points, and then the first."""
    worlds = _draw_worlds(view, settings)
    lines = _race(view, worlds, lines, view.goal - 1, view.goal)
    fewer = max(1, int(len(worlds) * TIE_BREAK_SHARE.get(len(view.hand), 1)))
    return tuple(_race(view, worlds[:fewer], lines, 0, TOTAL_POINTS)[0].tolist())


def _race(view: SeatView, worlds: Structs, lines: Ints, low: int, high: int) -> Ints:
    """The lines with the best total. One is dropped as soon as it can no longer catch up."""
    totals = np.zeros(len(lines), np.int64)
    while len(worlds) and len(lines) > 1:
        lap, worlds = worlds[:WORLDS_PER_LAP], worlds[WORLDS_PER_LAP:]
        totals += _side_totals(view, lap, lines, low, high)
        in_reach = totals + len(worlds) * (high - low) >= totals.max()
        lines, totals = lines[in_reach], totals[in_reach]
    return lines


def _side_totals(view: SeatView, worlds: Structs, lines: Ints, low: int, high: int) -> Ints:
    """Each line's clipped values, added up over the worlds, and negated for a defender."""
    totals = (
        thread_solver().clipped_values(after_each(worlds, lines), low, high).reshape(len(worlds), -1).sum(0)
    )
    return np.asarray(totals if view.seat == view.declarer else -totals)
