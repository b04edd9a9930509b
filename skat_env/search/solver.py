"""`Solver`: the exact open-card search for `Game`s, with its input checked."""

import threading
from collections.abc import Iterable
from typing import Any

import numpy as np

from skat_env.engine.cards import TOTAL_POINTS, card_set
from skat_env.engine.state import HAND_SIZE, NUM_PLAYS, NUM_SEATS, PLAYING, ROUND_OVER, TABLE
from skat_env.engine.types import Structs
from skat_env.errors import SkatError, whole_number
from skat_env.game import Game
from skat_env.game.deal import refuse_duplicates
from skat_env.game.settings import check_seat
from skat_env.notation import Cards, parse_cards, parse_contract
from skat_env.search.batches import BatchSolver
from skat_env.search.grades import VALUE_LIMIT, declared_games
from skat_env.search.openings import after_each, openings


class Solver(BatchSolver):
    """A search with its own transposition tables, which make later answers faster but never different."""

    def solve(self, game: Game) -> int:
        """The declarer's final card points under best open-card play from here."""
        return self._points(game, 0, TOTAL_POINTS)

    def reaches(self, game: Game, points: int) -> bool:
        """Whether `solve(game)` is at least `points`. This is several times faster."""
        points = whole_number("points", points, 0, TOTAL_POINTS + 1)
        return self._points(game, points - 1, points) >= points

    def action_values(self, game: Game) -> dict[int, int]:
        """For each legal action, `solve` of the game after it."""
        _check_played_for_points(game)
        return {action: self._best(table, 0, TOTAL_POINTS) for action, table in _outcomes(game)}

    def makes(self, game: Game) -> bool:
        """Whether the declarer wins under best open-card play, whatever is declared and bid."""
        if _checked(game).ruleset.has_auction:
            return self._value(game, 0, 1) > 0
        return self.reaches(game, game.goal)

    def solve_value(self, game: Game) -> int:
        """A tournament game's final `value` under best open-card play, from the end of the auction on."""
        return self._value(game, -VALUE_LIMIT, VALUE_LIMIT)

    def best_action(self, game: Game) -> int:
        """The lowest of the actions that are best for the side to move. It is faster than `action_values`.

        In tournament Skat the game's value comes first, and then, in the play, the card points.
        """
        outcomes = _outcomes(game)
        if not outcomes:
            raise SkatError("the round is over, so there is no action to choose")
        if game.ruleset.has_auction:
            value = self.solve_value(game)
            keeping = (
                (action, table)
                for action, table in outcomes
                if self._value(Game.from_struct(table), *_window(game, value)) == value
            )
            if game.phase != "play" or game.contract == "null":
                return next(keeping)[0]
            outcomes = list(keeping)
        if len(outcomes) == 1:
            return outcomes[0][0]
        points = self._best(game.struct.copy(), 0, TOTAL_POINTS)
        window = _window(game, points)
        return next(action for action, table in outcomes if self._best(table, *window) == points)

    def solve_position(
        self, hands: Iterable[Cards], contract: str, *, declarer: int = 0, leader: int | None = None
    ) -> int:
        """The card points that the declarer takes from three hands of equal size, at the start of a trick."""
        return self._best(_lay_position(hands, contract, declarer, leader), 0, TOTAL_POINTS)

    def _value(self, game: Game, low: int, high: int) -> int:
        """The clipped game value of the best declaration that is still open."""
        if _checked(game).phase == "auction":
            raise SkatError("the solver needs a declarer and two defenders, so finish the auction first")
        for declared in declared_games(game) if game.ruleset.has_auction else [game]:
            if (low := int(self.game_values(declared.struct, low, high)[0])) == high:
                break
        return low

    def _points(self, game: Game, low: int, high: int) -> int:
        _check_played_for_points(game)
        return game.declarer_points if game.is_over else self._best(game.struct.copy(), low, high)

    def _best(self, table: Structs, low: int, high: int) -> int:
        """The clipped card points of one table, before its contract too if it has no auction."""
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
    """The declarer's final card points under best open-card play from here."""
    return thread_solver().solve(game)


def reaches(game: Game, points: int) -> bool:
    """Whether the declarer ends with at least `points` under best open-card play."""
    return thread_solver().reaches(game, points)


def action_values(game: Game) -> dict[int, int]:
    """For each legal action, the declarer's final card points under best open-card play after it."""
    return thread_solver().action_values(game)


def makes(game: Game) -> bool:
    """Whether the declarer wins under best open-card play: Null, announcements and the bid included."""
    return thread_solver().makes(game)


def solve_value(game: Game) -> int:
    """A tournament game's final `value` under best open-card play, from the end of the auction on."""
    return thread_solver().solve_value(game)


def best_action(game: Game) -> int:
    """A best action under open-card play for the side to move."""
    return thread_solver().best_action(game)


def solve_position(
    hands: Iterable[Cards], contract: str, *, declarer: int = 0, leader: int | None = None
) -> int:
    """The card points that the declarer takes from three hands of equal size, at the start of a trick."""
    return thread_solver().solve_position(hands, contract, declarer=declarer, leader=leader)


def _checked(game: Any) -> Game:
    if not isinstance(game, Game):
        raise SkatError(f"the solver needs all cards, so it takes a Game, not {type(game).__name__}")
    return game


def _check_played_for_points(game: Game) -> None:
    """Refuse a tournament position whose best play is not a matter of the most card points."""
    if not _checked(game).ruleset.has_auction:
        return
    if game.declarer is None:
        cause = "the deal was passed in" if game.is_over else "the auction is not over"
        raise SkatError(f"{cause}, so there is no declarer")
    if game.is_over or (game.announcement == "plain" and game.contract != "null"):
        return
    if game.announcement is None:
        cause = "the best declaration is not the one with the most card points"
    elif game.contract == "null":
        cause = "card points do not count in Null"
    else:
        cause = f"with {game.announcement} announced, the game may end before all card points are taken"
    raise SkatError(f"{cause}; ask solve_value, makes or best_action")


def _window(game: Game, value: int) -> tuple[int, int]:
    """The range that tells whether an action of the seat to move keeps this value."""
    return (value - 1, value) if game.to_move == game.declarer else (value, value + 1)


def _outcomes(game: Game) -> list[tuple[int, Structs]]:
    """Each legal action, with the table after it."""
    table, actions = _checked(game).struct.copy(), game.legal_actions()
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
