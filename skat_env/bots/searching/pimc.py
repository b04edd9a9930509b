"""The `pimc` bot: perfect-information Monte Carlo search."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.base import Bot, check_views, struct_of
from skat_env.bots.heuristic.bot import HeuristicBot, choose_tournament_action
from skat_env.bots.searching.candidates import (
    heuristic_actions,
    heuristic_openings,
    heuristic_openings_at_bid,
)
from skat_env.bots.searching.inference import likely_worlds
from skat_env.engine.cards import TOTAL_POINTS, card_set
from skat_env.engine.game_value import tournament_points
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.rules import apply_action
from skat_env.engine.state import ROUND_OVER, VIEW
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.engine.view import write_view
from skat_env.errors import whole_number
from skat_env.game.seeds import Seed, derive_seed, random_streams
from skat_env.game.view import SeatView
from skat_env.search.openings import after_each
from skat_env.search.solver import thread_solver

DEFAULT_WORLDS = 32
MAX_WORLDS = 1024
OVERSAMPLING = 12
"""How many uniform worlds are drawn for each one that is solved."""
WORLDS_PER_STEP = 4
TIE_BREAK_SHARE = {12: 1 / 8, 11: 1 / 8, 10: 1 / 8, 9: 1 / 8, 8: 1 / 4, 7: 1 / 2}
"""By the cards in hand: the share of the worlds that are solved for points, which is slow early on."""

# Tournament Skat is bid and declared by playouts.
PLAYOUTS_PER_WORLD = 16
PLAYOUTS_PER_STEP = 32
PLAYOUT_OVERSAMPLING = 3
STANDARD_ERRORS_TO_DROP = 2.5
PRIOR_BONUS = 600
"""Tournament points added to the total of `heuristic`'s own choice, so that a few lucky deals do not win."""
COST_OF_A_LOSS = 200
"""In tournament points, roughly. The standard error allows for one lost game, even if none was drawn yet."""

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
        if view.contract == "null" and view.phase == "play":  # Null has no points to break a tie.
            preferred = HeuristicBot().act(view)
            legal.sort(key=lambda card: card != preferred)
        if view.phase == "play":
            return _best_line(view, np.reshape(legal, (-1, 1)), self._settings)[0]
        if view.ruleset.has_auction:
            return _choose_by_playouts(view, self._settings)

        # The opening is one decision, so all its actions follow the plan for the twelve cards.
        made = view.discards
        plan = _plan(card_set(view.hand + made), view.declarer, view.leader, self._settings)
        if not set(made) <= set(plan):
            plan = _best_line(view, heuristic_openings(card_set(view.hand), card_set(made)), self._settings)
        return next(action for action in plan if action not in made)


@functools.lru_cache(maxsize=1 << 14)
def _plan(cards: int, declarer: int, leader: int, settings: SearchSettings) -> tuple[int, ...]:
    """The two discards and the contract for twelve cards."""
    view = np.zeros(1, VIEW)
    public = view["public"]
    view["hand"] = cards
    view["seat"] = public["declarer"] = public["to_move"] = declarer
    public["leader"] = public["first_leader"] = leader
    return _best_line(SeatView(view), heuristic_openings(cards, 0), settings)


def _seed(view: SeatView, settings: SearchSettings) -> Seed:
    return derive_seed(settings.key, card_set(view.hand), *view.plays)


def _draw_worlds(view: SeatView, settings: SearchSettings) -> Structs:
    return likely_worlds(view, _seed(view, settings), settings.worlds, OVERSAMPLING)


def _best_line(view: SeatView, lines: Ints, settings: SearchSettings) -> tuple[int, ...]:
    """The row of actions that wins most worlds. Ties go to the most points, and then to the first row."""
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
        step, worlds = worlds[:WORLDS_PER_STEP], worlds[WORLDS_PER_STEP:]
        totals += _side_totals(view, step, lines, score)
        in_reach = totals + len(worlds) * most >= totals.max()
        lines, totals = lines[in_reach], totals[in_reach]
    return lines


def _side_totals(view: SeatView, worlds: Structs, lines: Ints, score: Score) -> Ints:
    """Each line's scores, added up over the worlds, and negated for a defender."""
    totals = score(after_each(worlds, lines)).reshape(len(worlds), -1).sum(0)
    return np.asarray(totals if view.seat == view.declarer else -totals)


def _choose_by_playouts(view: SeatView, settings: SearchSettings) -> int:
    """The action with the best edge over the other two seats, when `heuristic` plays likely deals out.

    Solving them would take far longer, and would misjudge games that depend on what the defenders cannot see.
    An action that falls clearly behind is dropped.
    """
    seed, most_deals = _seed(view, settings), PLAYOUTS_PER_WORLD * settings.worlds
    lines = heuristic_openings_at_bid(view) if view.phase == "discard" else heuristic_actions(view)
    prior = PRIOR_BONUS * (np.arange(len(lines)) == 0)
    edges = np.empty((0, len(lines)))
    while len(lines) > 1 and len(edges) < most_deals:
        deals = min(PLAYOUTS_PER_STEP, most_deals - len(edges))
        worlds = likely_worlds(view, derive_seed(seed, len(edges)), deals, PLAYOUT_OVERSAMPLING)
        edges = np.concatenate([edges, _edges(worlds, lines, view.seat)])
        totals = edges.sum(axis=0) + prior
        noise = np.sqrt(len(edges) * (edges - edges[:, [totals.argmax()]]).var(axis=0) + COST_OF_A_LOSS**2)
        in_reach = totals + STANDARD_ERRORS_TO_DROP * noise >= totals.max()
        lines, edges, prior = lines[in_reach], edges[:, in_reach], prior[in_reach]
    return int(lines[(edges.sum(axis=0) + prior).argmax(), 0])


def _edges(worlds: Structs, lines: Ints, seat: int) -> NDArray[np.float64]:
    """[worlds, lines]: the seat's tournament points, less the mean of the others'."""
    edges = np.empty((len(worlds), len(lines)))
    _play_out(after_each(worlds, lines), np.zeros(1, VIEW), seat, edges.ravel())
    return edges


@kernel
def _play_out(tables: Structs, views: Structs, seat: int, edges: NDArray[np.float64]) -> None:
    """`views` is a buffer for one view."""
    for row in range(len(tables)):
        table = tables[row]
        public = table.public
        while public.phase != ROUND_OVER:
            write_view(table, public.to_move, views[0])
            apply_action(table, choose_tournament_action(views[0]))
        edges[row] = tournament_points(public, seat)
        for steps in (1, 2):
            edges[row] -= tournament_points(public, seat_after(seat, steps)) / 2
