"""The `pimc` bot: perfect-information Monte Carlo search."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_views, struct_of
from skat_env.bots.heuristic import HeuristicBot
from skat_env.bots.inference import resample_by_contract, shortlist
from skat_env.bots.pimc_beliefs import likely_worlds
from skat_env.bots.pimc_playouts import choose_by_playouts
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
PLAYOUTS_PER_WORLD = 16
"""Tournament Skat is bid and declared on playouts, of at most this many deals for each world."""

Score = Callable[[Structs], NDArray[np.bool_] | Ints]
"""What each of some tables is worth to the declarer."""


class SearchSettings(NamedTuple):
    """All that a choice depends on, besides the view."""

    key: int
    worlds: int


class PimcBot(Bot):
    """Solves deals that fit its view, and takes the action that wins most of them. Points break ties.

    It plays each round to win it, whatever the match score. A view and a seed always give the same action.
    In tournament Skat it bids and declares by playing such deals out with the `heuristic` bot's rules.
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
        wins = _side_totals(view, worlds, np.reshape(legal, (-1, 1)), thread_solver().are_made)
        wins[legal.index(self._choose(view))] += 1
        odds = np.zeros(view.ruleset.num_actions, np.float32)
        odds[legal] = np.exp(wins - wins.max())
        return np.asarray(odds / odds.sum())

    def _choose(self, view: SeatView) -> int:
        legal = view.legal_actions()
        if len(legal) == 1:
            return legal[0]
        if view.contract == "null" and view.phase == "play":  # No points break a tie, so habit does.
            habit = HeuristicBot().act(view)
            legal.sort(key=lambda card: card != habit)
        if view.phase == "play":
            return _best_line(view, np.reshape(legal, (-1, 1)), self._settings)[0]
        if view.ruleset.has_auction:
            most_deals = PLAYOUTS_PER_WORLD * self._settings.worlds
            return choose_by_playouts(view, _seed(view, self._settings), most_deals)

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


def _seed(view: SeatView, settings: SearchSettings) -> Seed:
    return derive_seed(settings.key, card_set(view.hand), *view.plays)


def _draw_worlds(view: SeatView, settings: SearchSettings) -> Structs:
    seed = _seed(view, settings)
    if view.ruleset.has_auction:
        return likely_worlds(view, seed, settings.worlds, CANDIDATES_PER_WORLD * settings.worlds)
    if view.seat == view.declarer:
        return sample_worlds(view.struct, random_streams(seed), settings.worlds)
    candidates = sample_worlds(view.struct, random_streams(seed), CANDIDATES_PER_WORLD * settings.worlds)
    return resample_by_contract(candidates, settings.worlds, np.random.default_rng(derive_seed(seed, "keep")))


def _best_line(view: SeatView, lines: Ints, settings: SearchSettings) -> tuple[int, ...]:
    """The row of actions that wins most worlds; of equals, the one with most points, and then the first."""
    worlds = _draw_worlds(view, settings)
    lines = _race(view, worlds, lines, thread_solver().are_made, 1)
    if view.contract != "null":
        fewer = max(1, int(len(worlds) * TIE_BREAK_SHARE.get(len(view.hand), 1)))
        points = functools.partial(thread_solver().clipped_values, low=0, high=TOTAL_POINTS)
        lines = _race(view, worlds[:fewer], lines, points, TOTAL_POINTS)
    return tuple(lines[0].tolist())


def _race(view: SeatView, worlds: Structs, lines: Ints, score: Score, most: int) -> Ints:
    """The lines with the best total of scores from 0 to `most`. One is dropped once it cannot catch up."""
    totals = np.zeros(len(lines), np.int64)
    while len(worlds) and len(lines) > 1:
        lap, worlds = worlds[:WORLDS_PER_LAP], worlds[WORLDS_PER_LAP:]
        totals += _side_totals(view, lap, lines, score)
        in_reach = totals + len(worlds) * most >= totals.max()
        lines, totals = lines[in_reach], totals[in_reach]
    return lines


def _side_totals(view: SeatView, worlds: Structs, lines: Ints, score: Score) -> Ints:
    """Each line's scores, added up over the worlds, and negated for a defender."""
    totals = score(after_each(worlds, lines)).reshape(len(worlds), -1).sum(0)
    return np.asarray(totals if view.seat == view.declarer else -totals)
