"""`Solver`: the checked face of the exact open-card search."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np

from skat_env.engine.cards import TOTAL_POINTS, card_set
from skat_env.engine.many import Ints
from skat_env.engine.state import HAND_SIZE, NUM_PLAYS, NUM_SEATS, PLAYING, ROUND_OVER, TABLE
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game import Game
from skat_env.game.deal import refuse_duplicates
from skat_env.game.settings import check_seat
from skat_env.notation import Cards, parse_cards, parse_contract
from skat_env.search.alphabeta import solve_tables
from skat_env.search.node import MAX_NODES, NODE
from skat_env.search.openings import after_each, openings
from skat_env.search.transpositions import ENTRY, NUM_ENTRIES


class Solver:
    """A search with its own transposition table, which makes later answers faster but never different."""

    def __init__(self) -> None:
        self.nodes = 0
        """How many cards its searches have played."""
        self._stack = np.zeros(MAX_NODES, NODE)
        self._entries = np.zeros(NUM_ENTRIES, ENTRY)
        self._in_use = threading.Lock()

    def solve(self, game: Game) -> int:
        """The declarer's final card points under best open-card play from here."""
        return self._best(_table_of(game), 0, TOTAL_POINTS)

    def reaches(self, game: Game, points: int) -> bool:
        """Whether `solve(game)` is at least `points`. This is several times faster."""
        points = whole_number("points", points, 0, TOTAL_POINTS + 1)
        return self._best(_table_of(game), points - 1, points) == points

    def action_values(self, game: Game) -> dict[int, int]:
        """For each legal action, `solve` of the game after it."""
        return {action: self._best(table, 0, TOTAL_POINTS) for action, table in _outcomes(game)}

    def best_action(self, game: Game) -> int:
        """The lowest of the actions that are best for the side to move. It is faster than `action_values`."""
        outcomes = _outcomes(game)
        if not outcomes:
            raise SkatError("the round is over, so there is no action to choose")
        if len(outcomes) == 1:
            return outcomes[0][0]
        value = self.solve(game)
        window = (value - 1, value) if game.to_move == game.declarer else (value, value + 1)
        return next(action for action, table in outcomes if self._best(table, *window) == value)

    def solve_position(
        self, hands: Iterable[Cards], contract: str, *, declarer: int = 0, leader: int | None = None
    ) -> int:
        """The card points that the declarer takes from three hands of equal size, at the start of a trick."""
        return self._best(_lay_position(hands, contract, declarer, leader), 0, TOTAL_POINTS)

    def clipped_values(self, tables: Structs, low: int, high: int) -> Ints:
        """`solve` for engine tables whose contract is named, clipped to a range. A narrow one is faster."""
        values = np.empty(len(tables), np.int64)
        with self._in_use:
            self.nodes += solve_tables(tables, low, high, self._stack, self._entries, values)
        return values

    def _best(self, table: Structs, low: int, high: int) -> int:
        """The clipped value of one table in any phase."""
        public = table["public"][0]
        if public["phase"] in (PLAYING, ROUND_OVER):
            return int(self.clipped_values(table, low, high)[0])
        lines = openings(table["hands"][0, public["declarer"]], table["discards"][0])
        for outcome in after_each(table, lines).reshape(-1, 1):
            # One probe shows that most openings do not beat the best so far.
            if low < high and self._best(outcome, low, low + 1) > low:
                low = self._best(outcome, low, high)
        return low


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.solver = Solver()


_per_thread = _PerThread()


def thread_solver() -> Solver:
    """The calling thread's own solver."""
    return _per_thread.solver


def solve(game: Game) -> int:
    """The declarer's final card points under best open-card play from here, in any phase."""
    return thread_solver().solve(game)


def reaches(game: Game, points: int) -> bool:
    """Whether the declarer ends with at least `points` under best open-card play."""
    return thread_solver().reaches(game, points)


def action_values(game: Game) -> dict[int, int]:
    """For each legal action, the declarer's final card points under best open-card play after it."""
    return thread_solver().action_values(game)


def best_action(game: Game) -> int:
    """A best action under open-card play for the side to move."""
    return thread_solver().best_action(game)


def solve_position(
    hands: Iterable[Cards], contract: str, *, declarer: int = 0, leader: int | None = None
) -> int:
    """The card points that the declarer takes from three hands of equal size, at the start of a trick."""
    return thread_solver().solve_position(hands, contract, declarer=declarer, leader=leader)


def _table_of(game: Any) -> Structs:
    if not isinstance(game, Game):
        raise SkatError(f"the solver needs all cards, so it takes a Game, not {type(game).__name__}")
    return game.struct.copy()


def _outcomes(game: Game) -> list[tuple[int, Structs]]:
    """Each legal action, with the table after it."""
    table, actions = _table_of(game), game.legal_actions()
    return list(zip(actions, after_each(table, np.reshape(actions, (-1, 1))).reshape(-1, 1), strict=True))


def _lay_position(hands: Any, contract: str, declarer: int, leader: int | None) -> Structs:
    if isinstance(hands, str) or not isinstance(hands, Iterable) or len(hands := list(hands)) != NUM_SEATS:
        raise SkatError(f"hands must be a list of {NUM_SEATS} hands, not {hands!r}")
    hands = [parse_cards(hand) for hand in hands]
    sizes = [len(hand) for hand in hands]
    if len(set(sizes)) > 1 or sizes[0] > HAND_SIZE:
        raise SkatError(f"the hands must be of one size, at most {HAND_SIZE} cards, but they hold {sizes}")
    refuse_duplicates(card for hand in hands for card in hand)

    table = np.zeros(1, TABLE)
    table["hands"] = [card_set(hand) for hand in hands]
    public = table["public"]
    public["phase"], public["num_plays"] = PLAYING, NUM_PLAYS - sum(sizes)
    public["contract"] = parse_contract(contract)
    public["declarer"] = check_seat("declarer", declarer)
    public["leader"] = public["to_move"] = declarer if leader is None else check_seat("leader", leader)
    return table
