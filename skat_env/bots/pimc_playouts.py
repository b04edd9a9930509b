"""How `pimc` bids and declares in tournament Skat: it plays likely deals out with `heuristic` in all seats.

Solving them would take far longer, and would misjudge the games that depend on what the defenders cannot see.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from skat_env.bots.heuristic import HeuristicBot
from skat_env.bots.heuristic.prospects import AFTER_DISCARDS, expected_gain
from skat_env.bots.heuristic.tournament import choose_tournament_action
from skat_env.bots.pimc_beliefs import likely_worlds
from skat_env.engine.cards import NUM_TOURNAMENT_CONTRACTS, card_set
from skat_env.engine.game_value import tournament_points
from skat_env.engine.jit import kernel
from skat_env.engine.many import Ints
from skat_env.engine.rules import apply_action
from skat_env.engine.state import FIRST_CONTRACT_ACTION, JUMP, ROUND_OVER, SKAT_SIZE, VIEW
from skat_env.engine.tricks import seat_after
from skat_env.engine.types import Structs
from skat_env.engine.view import write_view
from skat_env.game.seeds import Seed, derive_seed
from skat_env.game.view import SeatView
from skat_env.search.openings import after_each

DEALS_PER_LAP = 32
CANDIDATES_PER_DEAL = 3
STANDARD_ERRORS_TO_DROP = 2.5
PAIRS_PER_CONTRACT = 4

# In tournament points.
HEAD_START = 600
"""Added to the total of `heuristic`'s own choice, so that a few lucky deals do not overrule it."""
UPSET = 200
"""About what losing a game costs. The noise allows for one such deal, though none may have been drawn yet."""
SHORTLIST_MARGIN = 40
"""How much less than the best an opening may promise, and still be tried."""


def choose_by_playouts(view: SeatView, seed: Seed, most_deals: int) -> int:
    """The action with the best edge over the other two seats. One that falls clearly behind is dropped."""
    lines = _openings(view) if view.phase == "discard" else _single_actions(view)
    head_start = HEAD_START * (np.arange(len(lines)) == 0)
    edges = np.empty((0, len(lines)))
    while len(lines) > 1 and len(edges) < most_deals:
        deals = min(DEALS_PER_LAP, most_deals - len(edges))
        worlds = likely_worlds(view, derive_seed(seed, len(edges)), deals, CANDIDATES_PER_DEAL * deals)
        edges = np.concatenate([edges, _edges(worlds, lines, view.seat)])
        totals = edges.sum(axis=0) + head_start
        noise = np.sqrt(len(edges) * (edges - edges[:, [totals.argmax()]]).var(axis=0) + UPSET**2)
        in_reach = totals + STANDARD_ERRORS_TO_DROP * noise >= totals.max()
        lines, edges, head_start = lines[in_reach], edges[:, in_reach], head_start[in_reach]
    return int(lines[(edges.sum(axis=0) + head_start).argmax(), 0])


def _single_actions(view: SeatView) -> Ints:
    """A row for each legal action but a jump, with `heuristic`'s first."""
    habit = HeuristicBot().act(view)
    return np.reshape([habit, *sorted(set(view.legal_actions()) - {habit, JUMP})], (-1, 1))


def _openings(view: SeatView) -> Ints:
    """The best few discards for each promising contract, best first, as rows of the actions to come."""
    choices = np.array(list(combinations(view.hand, SKAT_SIZE - len(view.discards))))
    pairs = card_set(view.discards) | (1 << choices).sum(axis=1)
    gains = np.empty((len(pairs), NUM_TOURNAMENT_CONTRACTS))
    _write_gains(card_set(view.hand), pairs, view.bid, gains)
    places = np.argsort(-gains, axis=0, kind="stable").argsort(axis=0)
    rows, contracts = np.nonzero((places < PAIRS_PER_CONTRACT) & (gains >= gains.max() - SHORTLIST_MARGIN))
    lines = np.column_stack([choices[rows], FIRST_CONTRACT_ACTION + contracts])
    return lines[np.argsort(-gains[rows, contracts], kind="stable")]


def _edges(worlds: Structs, lines: Ints, seat: int) -> NDArray[np.float64]:
    """[worlds, lines]: the seat's tournament points, less the mean of the others'."""
    edges = np.empty((len(worlds), len(lines)))
    _play_out(after_each(worlds, lines), np.zeros(1, VIEW), seat, edges.ravel())
    return edges


@kernel
def _write_gains(hand: int, pairs: Ints, bid: int, gains: NDArray[np.float64]) -> None:
    for row, pair in enumerate(pairs):
        for contract in range(NUM_TOURNAMENT_CONTRACTS):
            gains[row, contract] = expected_gain(hand & ~pair, pair, contract, AFTER_DISCARDS, bid)


@kernel
def _play_out(tables: Structs, views: Structs, seat: int, edges: NDArray[np.float64]) -> None:
    """`views` is room for one view."""
    for row in range(len(tables)):
        table = tables[row]
        public = table.public
        while public.phase != ROUND_OVER:
            write_view(table, public.to_move, views[0])
            apply_action(table, choose_tournament_action(views[0]))
        edges[row] = tournament_points(public, seat)
        for steps in (1, 2):
            edges[row] -= tournament_points(public, seat_after(seat, steps)) / 2
