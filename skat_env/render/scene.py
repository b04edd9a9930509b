"""`Scene`: what a picture of the table shows, whether it is drawn in text or in pixels."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from skat_env.engine import single
from skat_env.engine.bits import members_of
from skat_env.engine.state import HAND_SIZE, NUM_SEATS, NUM_TRICKS, SKAT_SIZE, TABLE
from skat_env.errors import SkatError
from skat_env.game import Game, Outcome
from skat_env.game.view import PublicFacts, SeatView, Trick
from skat_env.notation import sort_for_display

SEAT_NAMES = tuple(f"player_{seat}" for seat in range(NUM_SEATS))

ShownCards: TypeAlias = Sequence[int | None]
"""Cards in the order drawn. `None` lies face down."""


class Scene(NamedTuple):
    facts: PublicFacts
    names: Sequence[str]
    viewer: int
    hands: Sequence[ShownCards]
    discards: ShownCards
    skat: Sequence[int]
    """The cards that the declarer picked up, if the viewer knows them."""

    @classmethod
    def of(cls, table: Game | SeatView, names: Sequence[str] = SEAT_NAMES) -> Self:
        """All cards of a game, or the cards that a view holds and the backs of the others."""
        if not isinstance(table, Game | SeatView):
            raise SkatError(f"only a Game or a SeatView can be drawn, not {type(table).__name__}")
        if isinstance(names, str) or len(names) != NUM_SEATS:
            raise SkatError(f"names must be a list of {NUM_SEATS} names, not {names!r}")
        viewer = table.seat if isinstance(table, SeatView) else 0
        known = dict(enumerate(table.hands)) if isinstance(table, Game) else {viewer: table.hand}
        hands: list[ShownCards] = [
            sort_for_display(known[seat], table.contract)
            if seat in known
            else [None] * _hand_size(table, seat)
            for seat in range(NUM_SEATS)
        ]
        face_down = () if table.phase == "discard" else (None,) * SKAT_SIZE
        return cls(
            table, [str(name) for name in names], viewer, hands, table.discards or face_down, table.skat
        )

    @property
    def trick(self) -> Trick | None:
        """The cards in the middle. A full trick stays there until the next lead."""
        return tricks[-1] if (tricks := self.facts.tricks) else None

    @property
    def previous_trick(self) -> Trick | None:
        return tricks[-2] if len(tricks := self.facts.tricks) > 1 else None

    def role(self, seat: int) -> str:
        return "declarer" if seat == self.facts.declarer else "defender"

    @property
    def occasion(self) -> str:
        facts = self.facts
        if facts.target is None:
            return "Single round"
        return f"Round {facts.round_index + 1} of {facts.max_rounds}, match to {facts.target}"

    @property
    def status(self) -> str:
        """What happens next, or how the round ended."""
        facts = self.facts
        if (outcome := facts.outcome) is not None:
            return self._round_result(outcome) + self._match_result()
        assert facts.to_move is not None
        mover = self.names[facts.to_move]
        if facts.phase == "discard":
            return f"{mover} discards two cards"
        if facts.phase == "contract":
            return f"{mover} names the contract"
        verb = "plays" if facts.current_trick else "leads"
        return f"Trick {len(facts.plays) // NUM_SEATS + 1} of {NUM_TRICKS}: {mover} {verb}"

    def _round_result(self, outcome: Outcome) -> str:
        verb, points = "wins" if outcome.declarer_won else "loses", outcome.declarer_points
        return f"{self.names[outcome.declarer]} {verb} the round, {points} to {outcome.defender_points}"

    def _match_result(self) -> str:
        table = np.zeros(1, TABLE)  # The engine judges tables, but needs no cards for it.
        table["public"] = self.facts.struct["public"]
        winners = [self.names[seat] for seat in members_of(single.match_winners(table))]
        if self.facts.target is None or not winners:
            return ""
        return f"; {' and '.join(winners)} {'wins' if len(winners) == 1 else 'share'} the match"


def _hand_size(facts: PublicFacts, seat: int) -> int:
    """As far as it is public: a defender does not see the first discard leave the declarer's hand."""
    holds_skat = facts.phase == "discard" and seat == facts.declarer
    return HAND_SIZE + SKAT_SIZE * holds_skat - sum(seat in trick.seats for trick in facts.tricks)
