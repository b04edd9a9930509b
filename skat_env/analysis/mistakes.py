"""Where a round was won and lost, judged by best play with all cards open."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from skat_env.engine.state import NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError, whole_number
from skat_env.game import Game
from skat_env.game.auction import auction_actions
from skat_env.game.rulesets import DEALER_DECLARES, DEFAULT_RULESET, TOURNAMENT
from skat_env.game.settings import check_seat
from skat_env.notation import TOURNAMENT_ACTION_NAMES
from skat_env.records import Record, first_position
from skat_env.search import solve, solve_value

FIRST_PLAY = SKAT_SIZE + 1
"""The index of the first card played in a round without an auction. `first_play` suits any round."""


class Objective(NamedTuple):
    """What a ruleset's declarer maximises, and so the unit of an analysis."""

    name: str
    solve: Callable[[Game], int]
    goal: int
    """The lowest value that wins for the declarer."""
    heading: str
    sentence: str
    width: int
    """The most characters that a value takes."""


OBJECTIVES = {
    DEALER_DECLARES.name: Objective(
        "card_points", solve, DEALER_DECLARES.goal, "declarer's points", "the declarer takes {} points", 3
    ),
    TOURNAMENT.name: Objective("game_value", solve_value, 1, "game's value", "the game's value is {}", 4),
}


@dataclass(frozen=True)
class Mistake:
    """An action that cost its side something. Values are as in `Analysis`."""

    index: int
    """The action's place in `game.actions`."""
    seat: int
    action: int
    before: int
    after: int
    better: dict[int, int]
    """The value of each action that would have cost less, best first."""
    goal: int = DEFAULT_RULESET.goal
    """The value that wins for the declarer."""
    first_play: int = FIRST_PLAY
    """The index of the round's first card."""

    @property
    def cost(self) -> int:
        return abs(self.after - self.before)

    @property
    def best(self) -> tuple[int, ...]:
        """The actions that would have cost nothing."""
        return tuple(action for action, value in self.better.items() if value == self.before)

    @property
    def decisive(self) -> bool:
        """Whether it turned a won round into a lost one."""
        return (self.before >= self.goal) != (self.after >= self.goal)

    @property
    def trick(self) -> int | None:
        """The trick, from 1; `None` before the play."""
        return None if self.index < self.first_play else (self.index - self.first_play) // NUM_SEATS + 1

    def to_dict(self) -> dict[str, Any]:
        return {
            "index": self.index,
            "trick": self.trick,
            "seat": self.seat,
            "action": TOURNAMENT_ACTION_NAMES[self.action],
            "cost": self.cost,
            "before": self.before,
            "after": self.after,
            "decisive": self.decisive,
            "better": {TOURNAMENT_ACTION_NAMES[action]: value for action, value in self.better.items()},
        }


@dataclass(frozen=True)
class Analysis:
    """Values are the declarer's final card points under best play or, in tournament Skat, the game's value.

    A deal without a declarer has the value 0, and no winner.
    """

    game: Game
    first_value: int
    """The value before the first action that was judged."""
    mistakes: tuple[Mistake, ...]
    start: int = 0
    """How many actions were taken as given."""

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.game.ruleset.name]

    @property
    def last_value(self) -> int:
        """The value after the last action: the result, if the round is over."""
        return self.mistakes[-1].after if self.mistakes else self.first_value

    @property
    def turning_point(self) -> Mistake | None:
        """The action with which the losing side gave away its last chance; `None` if it never had one."""
        return next((mistake for mistake in reversed(self.mistakes) if mistake.decisive), None)

    def wins(self, seat: int) -> bool:
        """Whether this seat's side has won or, in an unfinished round, wins with best play."""
        is_declarer = check_seat("seat", seat) == self.game.declarer
        return self.game.declarer is not None and (self.last_value >= self.objective.goal) == is_declarer

    def could_have_won(self, seat: int) -> bool:
        """Whether this seat's side could have forced a win at any time that was judged."""
        return self.wins(seat) or self.turning_point is not None

    def to_dict(self) -> dict[str, Any]:
        declarer, turning_point = self.game.declarer, self.turning_point
        return {
            "declarer": declarer,
            "contract": self.game.contract,
            "finished": self.game.is_over,
            "measure": self.objective.name,
            "first_value": self.first_value,
            "last_value": self.last_value,
            "declarer_could_have_won": self.could_have_won(declarer or 0),
            "defenders_could_have_won": self.could_have_won(((declarer or 0) + 1) % NUM_SEATS),
            "turning_point": None if turning_point is None else turning_point.index,
            "mistakes": [mistake.to_dict() for mistake in self.mistakes],
        }


def analyze(game: Game | Record, start: int = 0) -> Analysis:
    """Judge each action of a round, finished or not.

    The first `start` actions are taken as given, and so is an auction. `first_play(game)` leaves out the
    discards and the contract too, which take most of the time.
    """
    if not isinstance(game, Game | Record):
        raise SkatError(f"analyze takes a Game or a Record, not {type(game).__name__}")
    game, first_choice = (game.game, game.first_choice) if isinstance(game, Record) else (game, 0)
    start = max(first_choice, whole_number("start", start, 0, game.ruleset.max_actions))
    position, actions = first_position(game), game.actions
    if game.declarer is None:
        return Analysis(game.copy(), 0, (), len(actions))
    if game.ruleset.has_auction:
        start = max(start, len(auction_actions(game.struct["public"][0])))
    for action in actions[:start]:
        position.apply(action)

    value = first_value = _value(position)
    goal, mistakes = OBJECTIVES[game.ruleset.name].goal, []
    for index, action in enumerate(actions[start:], start):
        legal, seat = position.legal_actions(), position.to_move
        assert seat is not None
        if len(legal) > 1 and (after := _value(position, action)) != value:
            values = {other: _value(position, other) for other in legal}
            better = _better_than(action, values, value)
            mistakes.append(Mistake(index, seat, action, value, after, better, goal, first_play(game)))
            value = after
        position.apply(action)
    return Analysis(game.copy(), first_value, tuple(mistakes), start)


def first_play(game: Game) -> int:
    """The index of a round's first card in `game.actions`; before the play, the number of actions so far."""
    return len(game.actions) - len(game.plays)


def _value(position: Game, action: int | None = None) -> int:
    if action is not None:
        position = position.copy()
        position.apply(action)
    return OBJECTIVES[position.ruleset.name].solve(position)


def _better_than(action: int, values: dict[int, int], best: int) -> dict[int, int]:
    costs = {other: abs(value - best) for other, value in values.items()}
    better = sorted((other for other in values if costs[other] < costs[action]), key=costs.__getitem__)
    return {other: values[other] for other in better}
