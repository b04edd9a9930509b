"""A tournament game's name and value, as people say them."""

from typing import NamedTuple, Self

from skat_env.engine.game_value import BASE_VALUES
from skat_env.game import Outcome
from skat_env.game.rulesets import TOURNAMENT
from skat_env.game.view import PublicFacts
from skat_env.notation import ANNOUNCEMENT_NAMES
from skat_env.notation.contracts import parse_game


class Declaration(NamedTuple):
    """What a declarer has said so far."""

    contract: str | None
    is_hand: bool
    announcement: str | None

    @classmethod
    def of(cls, game: PublicFacts) -> Self:
        return cls(game.contract, game.is_hand, game.announcement)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a game's name.

        >>> print(Declaration.parse("Grand, Schneider schwarz"))
        grand hand schwarz
        """
        return cls(*parse_game(text))

    def __str__(self) -> str:
        words = (self.contract, "hand" if self.is_hand else None, self.announcement)
        return " ".join(word for word in words if word not in (None, "plain"))


class Reckoning(NamedTuple):
    """How a tournament game's value is counted."""

    value: int
    """Not yet doubled for a loss."""
    base: int | None
    """`None` in Null, whose values are fixed."""
    steps: dict[str, int]
    """The multiplier after each step beyond the matadors. Null and an overbid game have none."""

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        assert outcome.value is not None
        assert outcome.matadors is not None
        value = outcome.value if outcome.declarer_won else outcome.value // -2
        if outcome.contract == "null":
            return cls(value, None, {})
        base, matadors = int(BASE_VALUES[TOURNAMENT.parse_contract(outcome.contract)]), abs(outcome.matadors)
        if outcome.is_overbid:
            return cls(value, base, {})
        announced = ANNOUNCEMENT_NAMES.index(outcome.announcement)
        steps = ["game", *["Hand"] * bool(outcome.is_hand)]
        for level, name in enumerate(("schneider", "schwarz"), 1):
            steps += [name, f"{name} announced"] if announced >= level else [name]
        # Each step needs those before it, so the engine's value tells how many of them count.
        multipliers = range(matadors + 1, value // base + 1)
        return cls(value, base, dict(zip([*steps, "Ouvert"], multipliers, strict=False)))


def value_text(outcome: Outcome) -> str:
    """How a tournament game is counted, as in `with 2, game 3, Hand 4, times 11 = 44`."""
    assert outcome.matadors is not None
    value, base, steps = Reckoning.of(outcome)
    entry = "" if outcome.declarer_won else f", lost and doubled: {outcome.value}"
    if base is None:
        return f"{Declaration('null', bool(outcome.is_hand), outcome.announcement)} is worth {value}{entry}"
    run = f"{'with' if outcome.matadors > 0 else 'without'} {abs(outcome.matadors)}"
    if outcome.is_overbid:
        return f"{run}, overbid: the bid of {outcome.bid} needs {value // base} times {base} = {value}{entry}"
    counts = (f"{step} {multiplier}" for step, multiplier in steps.items())
    return f"{run}, {', '.join(counts)}, times {base} = {value}{entry}"
