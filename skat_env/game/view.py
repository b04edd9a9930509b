"""`SeatView`: all that one seat may know, and nothing else."""

from typing import NamedTuple

import numpy as np

from skat_env.engine import single
from skat_env.engine.bits import members_of
from skat_env.engine.cards import CARD_POINTS, GROUP_OF, TRUMP_GROUP
from skat_env.engine.state import (
    DECLARING,
    DISCARDING,
    FIRST_CONTRACT_ACTION,
    NO_CONTRACT,
    NO_TARGET,
    NOBODY,
    NUM_SEATS,
    ROUND_OVER,
    VIEW,
)
from skat_env.engine.types import Structs
from skat_env.errors import SkatError
from skat_env.game.outcome import Outcome
from skat_env.game.pickling import Restorable
from skat_env.game.rulesets import Ruleset, ruleset_of
from skat_env.notation import ACTION_NAMES, CONTRACT_NAMES, PHASE_NAMES, card_names, parse_action

GROUP_NAMES = (*CONTRACT_NAMES[:TRUMP_GROUP], "trumps")


class Trick(NamedTuple):
    """One to three cards in the order played. `winner` is `None` until all three lie."""

    leader: int
    cards: tuple[int, ...]
    winner: int | None

    @property
    def seats(self) -> tuple[int, ...]:
        """Who played each card."""
        return tuple((self.leader + place) % NUM_SEATS for place in range(len(self.cards)))

    @property
    def points(self) -> int:
        return sum(int(CARD_POINTS[card]) for card in self.cards)


class PublicFacts(Restorable):
    """What everyone at the table knows. Cards are ids, and seats are 0, 1 and 2."""

    struct: Structs
    """The engine's state, as an array of one struct."""

    def _number(self, field: str) -> int:
        return int(self.struct["public"][field][0])

    def _numbers(self, field: str) -> tuple[int, ...]:
        return tuple(self.struct["public"][field][0].tolist())

    @property
    def ruleset(self) -> Ruleset:
        return ruleset_of(self.struct)

    @property
    def outcome(self) -> Outcome | None:
        """`None` until the round is over."""
        return Outcome.of(self.struct) if self.is_over else None

    @property
    def goal(self) -> int:
        """The card points that the declarer must reach."""
        return single.goal(self.struct)

    @property
    def scores_before(self) -> tuple[int, ...]:
        """The match scores as they were when this round was dealt."""
        gains = self.trick_points if (outcome := self.outcome) is None else outcome.gains
        return tuple(score - gain for score, gain in zip(self.scores, gains, strict=True))

    @property
    def phase(self) -> str:
        """`discard`, `contract`, `play` or `over`."""
        return PHASE_NAMES[self._number("phase")]

    @property
    def is_over(self) -> bool:
        return self._number("phase") == ROUND_OVER

    @property
    def to_move(self) -> int | None:
        """`None` once the round is over."""
        seat = self._number("to_move")
        return None if seat == NOBODY else seat

    @property
    def declarer(self) -> int:
        return self._number("declarer")

    @property
    def leader(self) -> int:
        """Who leads the first trick."""
        return self._number("first_leader")

    @property
    def contract(self) -> str | None:
        contract = self._number("contract")
        return None if contract == NO_CONTRACT else CONTRACT_NAMES[contract]

    @property
    def plays(self) -> tuple[int, ...]:
        """The cards played so far, in order."""
        return self._numbers("plays")[: self._number("num_plays")]

    @property
    def tricks(self) -> tuple[Trick, ...]:
        """The tricks so far, an unfinished one included."""
        plays, played = self.plays, self._numbers("played")
        starts = range(0, len(plays), NUM_SEATS)
        leaders = [next(seat for seat in range(NUM_SEATS) if played[seat] >> plays[at] & 1) for at in starts]
        last_winner = None if len(plays) % NUM_SEATS else self._number("leader")
        return tuple(
            Trick(leader, plays[at : at + NUM_SEATS], winner)
            for at, leader, winner in zip(starts, leaders, [*leaders[1:], last_winner], strict=False)
        )

    @property
    def current_trick(self) -> tuple[int, ...]:
        """The cards of the unfinished trick."""
        plays = self.plays
        return plays[len(plays) - len(plays) % NUM_SEATS :]

    @property
    def trick_points(self) -> tuple[int, ...]:
        """The card points that each seat has taken in this round's tricks."""
        return self._numbers("trick_points")

    @property
    def scores(self) -> tuple[int, ...]:
        """Match scores: the tricks so far, and the discards of finished rounds."""
        return self._numbers("scores")

    @property
    def target(self) -> int | None:
        """`None` for a round that is played on its own."""
        target = self._number("target")
        return None if target == NO_TARGET else target

    @property
    def max_rounds(self) -> int:
        return self._number("max_rounds")

    @property
    def round_index(self) -> int:
        """How many rounds of the match came before this one."""
        return self._number("round_index")


class SeatView(PublicFacts):
    """A snapshot of what one seat knows. It holds no other seat's cards and no link to the game."""

    def __init__(self, record: Structs) -> None:
        if not isinstance(record, np.ndarray) or record.shape != (1,) or record.dtype != VIEW:
            raise SkatError("a SeatView wraps an array of one of the engine's views; use game.view(seat)")
        self.struct = record

    @property
    def seat(self) -> int:
        return int(self.struct["seat"][0])

    @property
    def hand(self) -> tuple[int, ...]:
        return tuple(members_of(self.struct["hand"][0]))

    @property
    def skat(self) -> tuple[int, ...]:
        """The two cards that the declarer picked up; empty for a defender."""
        return tuple(members_of(self.struct["skat"][0]))

    @property
    def discards(self) -> tuple[int, ...]:
        """Empty for a defender until the round is over."""
        return tuple(members_of(self.struct["discards"][0]))

    def legal_actions(self) -> list[int]:
        """Sorted action ids; none unless it is this seat's turn."""
        return members_of(single.viewer_actions(self.struct))

    def why_illegal(self, action: int | str) -> str | None:
        """The reason why this seat may not take an action; `None` if it may."""
        action = parse_action(action)
        legal, phase = self.legal_actions(), self._number("phase")
        if action in legal:
            return None
        if phase == ROUND_OVER:
            return "the round is over"
        if not legal:
            return f"it is seat {self.to_move}'s turn"
        if phase == DECLARING:
            return f"a contract must be named now: {', '.join(CONTRACT_NAMES)}"
        if action >= FIRST_CONTRACT_ACTION:
            return (
                "two cards must be discarded first"
                if phase == DISCARDING
                else "the contract is already named"
            )
        if action not in self.hand:
            return f"{ACTION_NAMES[action]} is not in seat {self.seat}'s hand"
        led = GROUP_NAMES[GROUP_OF[self._number("contract"), self.current_trick[0]]]
        return f"{led} were led and must be followed, with {' or '.join(card_names(legal))}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SeatView) and bool(self.struct[0] == other.struct[0])

    def __hash__(self) -> int:
        return hash((self.seat, self.hand, self.plays))

    def __repr__(self) -> str:
        hand, plays = (" ".join(card_names(cards)) for cards in (self.hand, self.plays))
        return f"<SeatView seat={self.seat} phase={self.phase} contract={self.contract} {hand=} {plays=}>"
