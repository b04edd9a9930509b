"""Where a round was won and lost, judged by best play with all cards open."""

from dataclasses import dataclass
from typing import Any

from skat_env.engine.state import NUM_SEATS, SKAT_SIZE
from skat_env.errors import SkatError, whole_number
from skat_env.game import Game
from skat_env.game.rulesets import DEFAULT_RULESET
from skat_env.game.settings import check_seat
from skat_env.notation import ACTION_NAMES
from skat_env.records import first_position
from skat_env.search import action_values, solve

FIRST_PLAY = SKAT_SIZE + 1
"""The index of the first card played, after the discards and the contract."""


@dataclass(frozen=True)
class Mistake:
    """An action that cost its side points. Values are the declarer's final points under best play."""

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
        """The trick, from 1; `None` for a discard or the contract."""
        return None if self.index < FIRST_PLAY else (self.index - FIRST_PLAY) // NUM_SEATS + 1

    def to_dict(self) -> dict[str, Any]:
        return {
            "index": self.index,
            "trick": self.trick,
            "seat": self.seat,
            "action": ACTION_NAMES[self.action],
            "cost": self.cost,
            "before": self.before,
            "after": self.after,
            "decisive": self.decisive,
            "better": {ACTION_NAMES[action]: value for action, value in self.better.items()},
        }


@dataclass(frozen=True)
class Analysis:
    """Values are the declarer's final points under best play."""

    game: Game
    first_value: int
    """The value before the first action that was judged."""
    mistakes: tuple[Mistake, ...]
    start: int = 0
    """How many actions were taken as given."""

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
        return (self.last_value >= self.game.goal) == (check_seat("seat", seat) == self.game.declarer)

    def could_have_won(self, seat: int) -> bool:
        """Whether this seat's side could have forced a win at any time that was judged."""
        return self.wins(seat) or self.turning_point is not None

    def to_dict(self) -> dict[str, Any]:
        declarer, turning_point = self.game.declarer, self.turning_point
        return {
            "declarer": declarer,
            "contract": self.game.contract,
            "finished": self.game.is_over,
            "first_value": self.first_value,
            "last_value": self.last_value,
            "declarer_could_have_won": self.could_have_won(declarer),
            "defenders_could_have_won": self.could_have_won((declarer + 1) % NUM_SEATS),
            "turning_point": None if turning_point is None else turning_point.index,
            "mistakes": [mistake.to_dict() for mistake in self.mistakes],
        }


def analyze(game: Game, start: int = 0) -> Analysis:
    """Judge each action of a round, finished or not.

    The first `start` actions are taken as given: 3 leaves out the discards and the contract, which take most
    of the time.
    """
    if not isinstance(game, Game):
        raise SkatError(f"analyze takes a Game, such as record.game, not {type(game).__name__}")
    start = whole_number("start", start, 0, game.ruleset.max_actions)
    position, actions = first_position(game), game.actions
    for action in actions[:start]:
        position.apply(action)

    value = first_value = solve(position)
    mistakes = []
    for index, action in enumerate(actions[start:], start):
        previous = position.copy()
        position.apply(action)
        if len(previous.legal_actions()) > 1 and (after := solve(position)) != value:
            mistakes.append(_mistake(previous, index, action, value, after))
            value = after
    return Analysis(game.copy(), first_value, tuple(mistakes), start)


def _mistake(position: Game, index: int, action: int, before: int, after: int) -> Mistake:
    assert position.to_move is not None
    values = action_values(position)
    costs = {other: abs(value - before) for other, value in values.items()}
    better = sorted((other for other in values if costs[other] < costs[action]), key=costs.__getitem__)
    return Mistake(
        index,
        position.to_move,
        action,
        before,
        after,
        {other: values[other] for other in better},
        position.goal,
    )
