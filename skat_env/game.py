"""`Game` and `Match`: the checked, friendly face of the engine."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn, Self

import numpy as np

from skat_env.deal import Deal
from skat_env.engine import many, single
from skat_env.engine.bits import members_of
from skat_env.engine.chance import Streams
from skat_env.engine.record import Records
from skat_env.engine.scoring import POINTS_TO_WIN
from skat_env.engine.state import FIRST_CONTRACT_ACTION, NO_CONTRACT, NOBODY, TABLE, VIEW
from skat_env.errors import IllegalActionError, SkatError
from skat_env.notation import ACTION_NAMES, Cards, parse_action
from skat_env.seat_view import PublicFacts, SeatView
from skat_env.settings import (
    DEFAULT_MAX_ROUNDS,
    DEFAULT_TARGET,
    SINGLE_ROUND,
    MatchLength,
    Seed,
    check_seat,
    match_length,
    random_streams,
)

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
        self.record = np.zeros(1, TABLE)
        Deal.parse(hands, skat).lay_on(self.record)
        single.start_first_round(self.record, declarer, leader, *SINGLE_ROUND)

    @classmethod
    def deal(cls, seed: Seed = None, declarer: int | None = None) -> Self:
        """Start a round on random cards. The seed also picks the declarer, unless one is named."""
        return cls.from_record(_deal_table(random_streams(seed), declarer, SINGLE_ROUND))

    @classmethod
    def from_record(cls, record: Records | np.void) -> Self:
        """Wrap a copy of one of the engine's tables."""
        if not isinstance(record, np.ndarray | np.void) or record.size != 1 or record.dtype != TABLE:
            raise SkatError("from_record takes one of the engine's tables, such as tables.records[row]")
        game = cls.__new__(cls)
        game.record = np.zeros(1, TABLE)  # Not `empty`: the padding would carry stray memory into views.
        game.record[:] = record
        return game

    def copy(self) -> Self:
        game = type(self).__new__(type(self))
        # NumPy copies a record field by field, which is several times slower.
        game.record = np.frombuffer(bytearray(self.record.tobytes()), TABLE)
        return game

    __copy__ = copy

    def legal_actions(self) -> list[int]:
        """Sorted action ids; none once the round is over."""
        return members_of(single.legal_actions(self.record))

    def apply(self, action: int | str) -> None:
        """Take an action for the seat to move, or raise `IllegalActionError` and change nothing."""
        action = parse_action(action)
        if single.try_action(self.record, action) == single.REFUSED:
            self.refuse(action)

    def refuse(self, action: int) -> NoReturn:
        """Raise the error that explains why an action is illegal here."""
        reason = self.view(self.to_move or 0).why_illegal(action)
        raise IllegalActionError(f"{ACTION_NAMES[action]} (action {action}) is illegal: {reason}")

    def view(self, seat: int) -> SeatView:
        """All that this seat may know, and nothing else."""
        record = np.zeros(1, VIEW)
        single.write_seat_view(self.record, check_seat("seat", seat), record)
        return SeatView(record)

    @property
    def hands(self) -> tuple[tuple[int, ...], ...]:
        """The cards that each seat holds now. The declarer's include the skat."""
        return tuple(tuple(members_of(hand)) for hand in self.record["hands"][0])

    @property
    def skat(self) -> tuple[int, ...]:
        """The skat as it was dealt."""
        return tuple(members_of(self.record["skat"][0]))

    @property
    def discards(self) -> tuple[int, ...]:
        """The discards so far, in the order made."""
        first = self.record["first_discard"][0]
        return tuple(sorted(members_of(self.record["discards"][0]), key=lambda card: card != first))

    @property
    def dealt(self) -> Deal:
        """The cards as they were dealt."""
        hands = self.record["hands"][0] | self.record["public"]["played"][0]
        hands[self.declarer] = (hands[self.declarer] | self.record["discards"][0]) & ~self.record["skat"][0]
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
        return single.declarer_points(self.record)

    @property
    def declarer_won(self) -> bool | None:
        """`None` until the round is over."""
        return self.declarer_points >= POINTS_TO_WIN if self.is_over else None

    def __repr__(self) -> str:
        return f"<Game declarer={self.declarer} phase={self.phase} actions={len(self.actions)}>"


class Match:
    """Rounds until a seat reaches the target. When a round ends, the next is dealt at once."""

    game: Game
    """The current round, or the last one. It is for reading: actions go through the match."""
    rounds: list[Game]
    """The finished rounds."""

    def __init__(
        self,
        seed: Seed = None,
        target: int = DEFAULT_TARGET,
        max_rounds: int = DEFAULT_MAX_ROUNDS,
        declarer: int | None = None,
        deals: Iterable[Mapping[str, Any] | Deal] = (),
    ) -> None:
        """`deals` fixes the cards of the first rounds. The seed decides the rest, and who deals first."""
        self._start(random_streams(seed), match_length("match", target, max_rounds), declarer, deals)

    @classmethod
    def from_stream(
        cls, stream: Streams, length: MatchLength, declarer: int | None = None, deals: Any = ()
    ) -> Self:
        """Start a match that deals from the caller's stream, and advances it."""
        match = cls.__new__(cls)
        match._start(stream, length, declarer, deals)
        return match

    def _start(self, stream: Streams, length: MatchLength, declarer: int | None, deals: Any) -> None:
        self._deals = Deal.parse_all(deals)
        if len(self._deals) > length.max_rounds:
            raise SkatError(f"{len(self._deals)} deals are given, but only {length.max_rounds} can be played")
        self._stream = stream
        self.rounds = []
        self.game = Game.__new__(Game)  # The table is new, so `from_record` would copy it for nothing.
        self.game.record = _deal_table(stream, declarer, length)
        if self._deals:
            self._deals[0].lay_on(self.game.record)
            single.start_first_round(self.game.record, self.game.declarer, self.game.declarer, *length)

    def copy(self) -> Self:
        return copy.deepcopy(self)

    __copy__ = copy

    @property
    def to_move(self) -> int | None:
        return self.game.to_move

    @property
    def scores(self) -> tuple[int, ...]:
        return self.game.scores

    @property
    def is_over(self) -> bool:
        return bool(self.winners)

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats that have won: more than one after a tie at the round limit, none before the end."""
        return tuple(members_of(single.match_winners(self.game.record)))

    def legal_actions(self) -> list[int]:
        return self.game.legal_actions()

    def view(self, seat: int) -> SeatView:
        return self.game.view(seat)

    def apply(self, action: int | str) -> None:
        """Take an action for the seat to move, or raise `IllegalActionError` and change nothing."""
        if self.is_over:
            raise IllegalActionError("the match is over")
        self.game.apply(action)
        if self.game.is_over:
            self.finish_round()

    def finish_round(self) -> None:
        """File the round that has just ended and, unless the match is over, deal the next."""
        if not self.game.is_over or len(self.rounds) > self.game.round_index:
            raise SkatError("no round has just ended")
        self.rounds.append(self.game)
        if self.is_over:
            return
        self.game = self.game.copy()
        single.lay_random_cards(self.game.record, self._stream)
        if len(self.rounds) < len(self._deals):
            self._deals[len(self.rounds)].lay_on(self.game.record)
        single.start_next_round(self.game.record)

    def __repr__(self) -> str:
        return f"<Match rounds={len(self.rounds)} scores={self.scores} winners={self.winners}>"


def _deal_table(stream: Streams, declarer: int | None, length: MatchLength) -> Records:
    declarers = np.array([NOBODY if declarer is None else check_seat("declarer", declarer)])
    record = np.zeros(1, TABLE)
    many.deal_matches(record, stream, _ONLY_ROW, declarers, *length)
    return record
