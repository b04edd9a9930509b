"""`Game`: one round, as the checked and friendly face of the engine."""

from collections.abc import Iterable
from typing import NoReturn, Self

import numpy as np

from skat_env.engine import many, single
from skat_env.engine.bits import members_of
from skat_env.engine.chance import Streams
from skat_env.engine.state import FIRST_CONTRACT_ACTION, NO_CONTRACT, NOBODY, TABLE, VIEW
from skat_env.engine.types import Structs
from skat_env.errors import IllegalActionError, SkatError
from skat_env.game.deal import Deal
from skat_env.game.seeds import Seed, random_streams
from skat_env.game.settings import SINGLE_ROUND, MatchLength, check_seat
from skat_env.game.view import PublicFacts, SeatView
from skat_env.notation import ACTION_NAMES, Cards, parse_action

_ONLY_ROW = np.zeros(1, np.int64)


class Game(PublicFacts):
    """One round, with all cards known.

    >>> game = Game.deal(seed=7)
    >>> while not game.is_over:
    ...     game.apply(game.legal_actions()[0])
    >>> len(game.actions)
    33
    """

    def __init__(
        self, hands: Iterable[Cards], skat: Cards | None = None, declarer: int = 0, leader: int | None = None
    ) -> None:
        """Start a round on these cards. The declarer leads unless `leader` names another seat."""
        declarer = check_seat("declarer", declarer)
        leader = declarer if leader is None else check_seat("leader", leader)
        self.struct = np.zeros(1, TABLE)
        Deal.parse(hands, skat).lay_on(self.struct)
        single.start_first_round(self.struct, declarer, leader, *SINGLE_ROUND)

    @classmethod
    def deal(cls, seed: Seed = None, declarer: int | None = None) -> Self:
        """Start a round on random cards. The seed also picks the declarer, unless one is named."""
        return cls.from_struct(deal_table(random_streams(seed), declarer, SINGLE_ROUND))

    @classmethod
    def from_struct(cls, record: Structs | np.void) -> Self:
        """Wrap a copy of one of the engine's tables."""
        if not isinstance(record, np.ndarray | np.void) or record.size != 1 or record.dtype != TABLE:
            raise SkatError("from_struct takes one of the engine's tables, such as tables.structs[row]")
        game = cls.__new__(cls)
        game.struct = np.zeros(1, TABLE)  # Not `empty`: the padding would carry stray memory into views.
        game.struct[:] = record
        return game

    def copy(self) -> Self:
        game = type(self).__new__(type(self))
        # NumPy copies a struct field by field, which is several times slower.
        game.struct = np.frombuffer(bytearray(self.struct.tobytes()), TABLE)
        return game

    __copy__ = copy

    def legal_actions(self) -> list[int]:
        """Sorted action ids; none once the round is over."""
        return members_of(single.legal_actions(self.struct))

    def apply(self, action: int | str) -> None:
        """Take an action for the seat to move, or raise `IllegalActionError` and change nothing."""
        action = parse_action(action)
        if single.try_action(self.struct, action) == single.REFUSED:
            self.refuse(action)

    def refuse(self, action: int) -> NoReturn:
        """Raise the error that explains why an action is illegal here."""
        reason = self.view(self.to_move or 0).why_illegal(action)
        raise IllegalActionError(f"{ACTION_NAMES[action]} (action {action}) is illegal: {reason}")

    def view(self, seat: int) -> SeatView:
        """All that this seat may know, and nothing else."""
        view = np.zeros(1, VIEW)
        single.write_seat_view(self.struct, check_seat("seat", seat), view)
        return SeatView(view)

    @property
    def hands(self) -> tuple[tuple[int, ...], ...]:
        """The cards that each seat holds now. The declarer's include the skat."""
        return tuple(tuple(members_of(hand)) for hand in self.struct["hands"][0])

    @property
    def skat(self) -> tuple[int, ...]:
        """The skat as it was dealt."""
        return tuple(members_of(self.struct["skat"][0]))

    @property
    def discards(self) -> tuple[int, ...]:
        """The discards so far, in the order made."""
        first = self.struct["first_discard"][0]
        return tuple(sorted(members_of(self.struct["discards"][0]), key=lambda card: card != first))

    @property
    def dealt(self) -> Deal:
        """The cards as they were dealt."""
        hands = self.struct["hands"][0] | self.struct["public"]["played"][0]
        hands[self.declarer] = (hands[self.declarer] | self.struct["discards"][0]) & ~self.struct["skat"][0]
        return Deal(tuple(tuple(members_of(hand)) for hand in hands), self.skat)

    @property
    def actions(self) -> tuple[int, ...]:
        """Every action so far, in order."""
        contract = self._number("contract")
        declared = () if contract == NO_CONTRACT else (FIRST_CONTRACT_ACTION + contract,)
        return (*self.discards, *declared, *self.plays)

    @property
    def declarer_points(self) -> int:
        """The declarer's card points so far, discards included."""
        return single.declarer_points(self.struct)

    @property
    def declarer_won(self) -> bool | None:
        """`None` until the round is over."""
        return None if (outcome := self.outcome) is None else outcome.declarer_won

    def __repr__(self) -> str:
        return f"<Game declarer={self.declarer} phase={self.phase} actions={len(self.actions)}>"


def deal_table(stream: Streams, declarer: int | None, length: MatchLength) -> Structs:
    declarers = np.array([NOBODY if declarer is None else check_seat("declarer", declarer)])
    table = np.zeros(1, TABLE)
    many.deal_matches(table, stream, _ONLY_ROW, declarers, *length)
    return table
