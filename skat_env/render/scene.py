"""`Scene`: what a picture of the table shows, whether it is drawn in text or in pixels."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from skat_env.engine import single
from skat_env.engine.bits import members_of
from skat_env.engine.state import HAND_SIZE, NUM_SEATS, NUM_TRICKS, SKAT_SIZE, TABLE
from skat_env.errors import SkatError, printable
from skat_env.game import Game, Outcome
from skat_env.game.view import PublicFacts, SeatView, Trick
from skat_env.notation import sort_for_display
from skat_env.notation.names import POSITION_NAMES

SEAT_NAMES = tuple(f"player_{seat}" for seat in range(NUM_SEATS))
_TASKS = {
    "pickup": "picks up the skat or plays Hand",
    "discard": "discards two cards",
    "contract": "names the contract",
    "announcement": "makes the announcement",
}

ShownCards: TypeAlias = Sequence[int | None]
"""Cards in the order drawn. `None` lies face down."""


class Scene(NamedTuple):
    facts: PublicFacts
    names: Sequence[str]
    viewer: int
    hands: Sequence[ShownCards]
    pile: ShownCards
    """The discards, or the skat while it lies untouched."""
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
        known = dict(enumerate(table.hands)) if isinstance(table, Game) else _known_hands(table)
        hands: list[ShownCards] = [
            sort_for_display(known[seat], table.contract)
            if seat in known
            else [None] * _hand_size(table, seat)
            for seat in range(NUM_SEATS)
        ]
        picked_up, pile = (
            (table.skat, table.discards) if _was_picked_up(table) else ((), table.skat or table.discards)
        )
        face_down = () if table.phase == "discard" else (None,) * SKAT_SIZE
        return cls(
            table, [printable(str(name)) for name in names], viewer, hands, pile or face_down, picked_up
        )

    @property
    def pile_name(self) -> str:
        return "Discards" if _was_picked_up(self.facts) else "Skat"

    @property
    def trick(self) -> Trick | None:
        """The cards in the middle. A full trick stays there until the next lead."""
        return tricks[-1] if (tricks := self.facts.tricks) else None

    @property
    def previous_trick(self) -> Trick | None:
        return tricks[-2] if len(tricks := self.facts.tricks) > 1 else None

    def role(self, seat: int) -> str:
        if self.facts.declarer is None:
            return POSITION_NAMES[(seat - self.facts.leader) % NUM_SEATS]
        return "declarer" if seat == self.facts.declarer else "defender"

    @property
    def calls(self) -> list[tuple[int, str]]:
        """Each call of the auction, with its seat."""
        words = {"bid": "bids {}", "hold": "holds {}", "pass": "passes"}
        return [(call.seat, words[call.action].format(call.value)) for call in self.facts.auction]

    @property
    def declaration(self) -> str | None:
        """The contract, with Hand and any announcement."""
        facts = self.facts
        if facts.contract is None:
            return "passed in" if facts.is_over else None
        extras = ("hand" if facts.is_hand else None, facts.announcement)
        return " ".join(word for word in (facts.contract, *extras) if word not in (None, "plain"))

    @property
    def heading(self) -> str:
        facts = self.facts
        number = f"{facts.round_index + 1} of {facts.max_rounds}"
        if not facts.ruleset.plays_lists:
            return f"Round {number}, match to {facts.target}" if facts.in_match else "Single round"
        deal = f"Deal {number}" if facts.in_match else "Single deal"
        return f"{deal}, bid {facts.bid}" if facts.bid else deal

    @property
    def status(self) -> str:
        """What happens next, or how the round ended."""
        facts = self.facts
        if (outcome := facts.outcome) is not None:
            return self._round_result(outcome) + self._match_result()
        assert facts.to_move is not None
        mover = self.names[facts.to_move]
        if facts.phase == "auction":
            return f"{mover} {_next_call(facts)}"
        if facts.phase in _TASKS:
            return f"{mover} {_TASKS[facts.phase]}"
        verb = "plays" if facts.current_trick else "leads"
        return f"Trick {len(facts.plays) // NUM_SEATS + 1} of {NUM_TRICKS}: {mover} {verb}"

    def _round_result(self, outcome: Outcome) -> str:
        if outcome.declarer is None:
            return "Passed in: nobody scores"
        result = f"{self.names[outcome.declarer]} {'wins' if outcome.declarer_won else 'loses'}"
        points = f"{outcome.declarer_points} to {outcome.defender_points}"
        if outcome.value is None:
            return f"{result} the round, {points}"
        if not outcome.matadors:
            return f"{result} the Null: value {outcome.value}"
        matadors = f"{'with' if outcome.matadors > 0 else 'without'} {abs(outcome.matadors)}"
        overbid = ", overbid" if outcome.is_overbid else ""
        return f"{result} the game, {points}, {matadors}{overbid}: value {outcome.value}"

    def _match_result(self) -> str:
        table = np.zeros(1, TABLE)  # The engine takes a table, but reads only its public part here.
        table["public"] = self.facts.struct["public"]
        winners = [self.names[seat] for seat in members_of(single.match_winners(table))]
        if not self.facts.in_match or not winners:
            return ""
        whole = "list" if self.facts.ruleset.plays_lists else "match"
        return f"; {' and '.join(winners)} {'wins' if len(winners) == 1 else 'share'} the {whole}"


def _next_call(facts: PublicFacts) -> str:
    if facts.auction and facts.auction[-1].action == "bid":
        return f"may hold {facts.bid}"
    return "must pass" if facts.next_bid is None else f"may bid {facts.next_bid} or more"


def _was_picked_up(facts: PublicFacts) -> bool:
    return facts.declarer is not None and facts.phase != "pickup" and not facts.is_hand


def _known_hands(view: SeatView) -> dict[int, tuple[int, ...]]:
    shown = {view.declarer: view.open_hand} if view.declarer is not None and view.open_hand else {}
    return shown | {view.seat: view.hand}


def _hand_size(facts: PublicFacts, seat: int) -> int:
    """As far as it is public: a defender does not see the first discard leave the declarer's hand."""
    holds_skat = facts.phase == "discard" and seat == facts.declarer
    return HAND_SIZE + SKAT_SIZE * holds_skat - sum(seat in trick.seats for trick in facts.tricks)
